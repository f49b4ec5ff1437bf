import { once } from "../utils/once.js";
import { logit, sigmoid } from "../utils/probability.js";
import { type Dated, designEffect, toSample } from "./designEffect.js";
import { pickRecent, RECORD_LENGTH } from "./recent.js";

/** A probability of Yes, and the price when it was given. */
export type PricedForecast = { probability: number; price: number };

/** A forecast whose market has resolved. `payout` is what a Yes share paid. */
export type Scored = PricedForecast & Dated & { payout: number };

/** What a Yes share pays. An invalid question is no refund: it pays a half on either side. */
export const PAYOUTS = { yes: 1, no: 0, invalid: 0.5 } as const;

/**
 * How far a forecaster should move us from the market: the `w` in
 * `logit p = logit price + w · (logit forecast − logit price)`. Zero is "not at all".
 */
export type Trust = {
  /** The cautious end of the estimate, which stakes are sized by. */
  weight: number;
  /** The chance that the forecaster adds anything worth having. */
  hope: number;
  /** The share of its questions that turned out invalid. */
  invalidShare: number;
};

export type Scepticism = {
  /** How many were tried to find this one. They share one chance of skill. Default 1. */
  tried?: number | undefined;
};

const WEIGHTS = Array.from({ length: 21 }, (_, index) => index / 20);
/** Most forecasters add nothing to a price, so the rest of the prior sits on exactly zero. */
const CHANCE_OF_SKILL = 0.5;
/** The chance, at each independent outcome, that the forecaster's skill has changed and is unknown again. */
const CHANGE = 1 / 200;
/** The true weight is below the one acted on with this chance. */
const CAUTION = 0.2;
/** A record worth this many independent outcomes counts by half: trust is looked at daily, and a short one is soon lucky. */
const SHORT_RECORD = 40;
const WORTHWHILE = 0.15;
/** In log-odds. No single forecast, however loud, counts as more than this. */
const MAX_DISAGREEMENT = 3;

/**
 * A Bayesian filter over the weight, oldest forecast first. Allowing for a change at every step
 * caps how sure it can become, so trust that took long to earn still fades within a few dozen misses.
 * Outcomes that go together share the weight of one.
 */
export function learnTrust(record: readonly Scored[], scepticism: Scepticism = {}): Trust {
  const recent = pickRecent(record);
  const share = shareOfEvidence(recent);
  const invalid = recent.filter(({ payout }) => payout === PAYOUTS.invalid).length;
  return {
    ...toTrust(update(toPrior(scepticism), recent, share), recent.length * share),
    invalidShare: invalid / Math.max(1, recent.length),
  };
}

/**
 * About how many more resolved forecasts like these would earn trust: 0 if it has some, and
 * `undefined` if no number would.
 */
export function countUntilTrusted(
  record: readonly Scored[],
  scepticism: Scepticism = {},
): number | undefined {
  const recent = pickRecent(record);
  if (recent.length === 0) return undefined;
  if (learnTrust(recent, scepticism).weight > 0) return 0;
  // An average forecast, so that the answer does not hang on the order of lucky ones.
  const logLikelihoods = WEIGHTS.map(
    (_, index) =>
      recent.reduce((sum, it) => sum + (logLikelihoodsOf(it)[index] ?? 0), 0) / recent.length,
  );
  const [prior, share] = [toPrior(scepticism), shareOfEvidence(recent)];
  const belief = update(prior, recent, share);
  for (let more = 1; more <= 4 * RECORD_LENGTH; more++) {
    observe(belief, { logLikelihoods, prior, share });
    if (toTrust(belief, (recent.length + more) * share).weight > 0) return more;
  }
  return undefined;
}

/**
 * How much of an independent outcome each of these is. It goes by whether the forecaster was right,
 * not by the answer, so a question and its negation go together too.
 */
function shareOfEvidence(record: readonly Scored[]): number {
  const observations = record.map((it) => {
    const pull = disagreement(it);
    return toSample(it, Math.sign(pull) * (it.payout - it.price), Math.abs(pull));
  });
  return 1 / designEffect(observations);
}

/** Of what happened, under each weight. It is highest where the belief is the mean payout. */
const logLikelihoodsOf = once((scored: Scored): number[] =>
  WEIGHTS.map((weight) => {
    const yes = blend(scored, { weight, from: scored.price });
    return scored.payout * Math.log(yes) + (1 - scored.payout) * Math.log(1 - yes);
  }),
);

function toPrior({ tried = 1 }: Scepticism): number[] {
  const skill = CHANCE_OF_SKILL / Math.max(1, tried);
  return WEIGHTS.map((weight) => (weight === 0 ? 1 - skill : skill / (WEIGHTS.length - 1)));
}

function update(prior: readonly number[], record: readonly Scored[], share: number): number[] {
  const belief = [...prior];
  for (const scored of record)
    observe(belief, { logLikelihoods: logLikelihoodsOf(scored), prior, share });
  return belief;
}

type Evidence = Record<"logLikelihoods" | "prior", readonly number[]> & { share: number };

function observe(belief: number[], { logLikelihoods, prior, share }: Evidence): void {
  const change = CHANGE * share;
  let total = 0;
  for (let index = 0; index < belief.length; index++) {
    const before = (1 - change) * (belief[index] ?? 0) + change * (prior[index] ?? 0);
    belief[index] = before * Math.exp(share * (logLikelihoods[index] ?? 0));
    total += belief[index] ?? 0;
  }
  for (let index = 0; index < belief.length; index++) belief[index] = (belief[index] ?? 0) / total;
}

function toTrust(belief: readonly number[], evidence: number): Omit<Trust, "invalidShare"> {
  const chanceUpTo = (limit: number) =>
    WEIGHTS.reduce((sum, weight, index) => (weight <= limit ? sum + (belief[index] ?? 0) : sum), 0);
  const cautious = WEIGHTS.find((weight) => chanceUpTo(weight) >= CAUTION) ?? 0;
  const maturity = evidence ** 2 / (evidence ** 2 + SHORT_RECORD ** 2);
  return {
    weight: Math.floor(100 * cautious * maturity) / 100,
    hope: 1 - chanceUpTo(WORTHWHILE),
  };
}

/** The probability of Yes, after moving `from` a price by `weight` of the forecast's disagreement. */
export function blend(
  forecast: PricedForecast,
  { weight, from }: { weight: number; from: number },
): number {
  return sigmoid(logit(from) + weight * disagreement(forecast));
}

function disagreement({ probability, price }: PricedForecast): number {
  return Math.max(-MAX_DISAGREEMENT, Math.min(MAX_DISAGREEMENT, logit(probability) - logit(price)));
}

/**
 * The share of markets that a paid forecaster is asked about. It never falls to nothing, or one
 * that improved could not show it.
 */
export function askingRate({ hope }: Pick<Trust, "hope">): number {
  return Math.min(1, Math.max(0.15, hope / 0.35));
}
