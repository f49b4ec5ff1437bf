import type { Address } from "viem";
import type { ResolvedMarket } from "../context.js";
import { once } from "../utils/once.js";
import { logit, sigmoid } from "../utils/probability.js";
import { DAY } from "../utils/time.js";
import type { Hindsight, Prediction, Question } from "./forecaster.js";
import { type Group, getPhraseReader, groupByPhrase, phrasesOf } from "./phrases.js";
import { PAYOUTS } from "./trust.js";

export const BASE_RATE = "base-rate";

/** An outcome counts half as much after this many days. */
const HALF_LIFE_DAYS = 7;
/** Older outcomes count for too little to be worth reading. */
const MEMORY_DAYS = 4 * HALF_LIFE_DAYS;
/** The price counts as this many independent outcomes, so a few of them give next to no view. */
const PRICE_WEIGHT = 10;

/** `asOf` is the time of the latest outcome, in milliseconds. */
type Lesson = { groups: Group[]; asOf: number };

const lessonsOf = once((_: readonly ResolvedMarket[]) => new Map<Address, Lesson>());

/**
 * The recent share of Yes among the creator's questions, or among those with the same telling
 * phrase. An invalid one is half a Yes, as it pays. It reads nothing but `hindsight`, so a replay
 * of the past is a fair test of it.
 */
export function predictByBaseRate(
  { question, creator, price, now }: Question,
  hindsight: Hindsight,
): Prediction | undefined {
  const { groups, asOf } = study(hindsight, creator);
  const held = groups.length > 1 ? phrasesOf(question) : [];
  const group = groups.find(({ phrase }) => !phrase || held.includes(phrase));
  if (!group || group.total < 1) return undefined;

  const [share, usualPrice] = [group.yes / group.total, group.price / group.total];
  const weight = group.evidence * fade(now.getTime() - asOf);
  const shrink = (toward: number) =>
    (weight * share + PRICE_WEIGHT * toward) / (weight + PRICE_WEIGHT);
  // A price may know something of its own question. So go from it toward the share, but no
  // further than such prices have been wrong.
  const corrected = sigmoid(logit(price) + logit(shrink(usualPrice)) - logit(usualPrice));
  const [, probability = price] = [price, shrink(price), corrected].sort((a, b) => a - b);
  const which = group.phrase ? ` with "${group.phrase}"` : groups.length > 1 ? " like it" : "";
  return {
    probability,
    baseRate: share,
    reasoning: `Lately ${Math.round(100 * share)}% of this creator's questions${which} resolved Yes, at prices around ${usualPrice.toFixed(2)}.`,
  };
}

function study({ history, invalid }: Hindsight, creator: Address): Lesson {
  const known = lessonsOf(history);
  let lesson = known.get(creator);
  if (lesson) return lesson;
  const own = [...history, ...invalid].filter((market) => market.creator === creator);
  const asOf = own.reduce((latest, { resolvedAt }) => Math.max(latest, resolvedAt.getTime()), 0);
  const phrasesIn = getPhraseReader();
  const examples = own
    .filter(({ resolvedAt }) => asOf - resolvedAt.getTime() < MEMORY_DAYS * DAY * 1000)
    .map((market) => ({
      phrases: phrasesIn(market),
      weight: fade(asOf - market.resolvedAt.getTime()),
      payout: PAYOUTS[market.outcome],
      at: market.createdAt.getTime() / 1000,
      closesAt: market.closesAt.getTime() / 1000,
      price: market.price,
    }));
  lesson = { groups: groupByPhrase(examples), asOf };
  known.set(creator, lesson);
  return lesson;
}

function fade(ms: number): number {
  return 0.5 ** (ms / 1000 / DAY / HALF_LIFE_DAYS);
}
