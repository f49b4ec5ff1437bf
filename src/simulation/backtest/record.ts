import type { Address } from "viem";
import { createState } from "../../authoring/functionState.js";
import { describeError } from "../../errors.js";
import { BASE_RATE } from "../../forecasting/baseRate.js";
import {
  type Forecaster,
  type ForecasterContext,
  toPrediction,
} from "../../forecasting/forecaster.js";
import { compareBrier } from "../../forecasting/forecasts.js";
import { RECORD_LENGTH, startOfLastDays } from "../../forecasting/recent.js";
import {
  finalAt,
  HINDSIGHT,
  inOrderOfAnswers,
  isAwaited,
  type ReplayedMarket,
  scoreReplayed,
} from "../../forecasting/replay.js";
import {
  learnTrust,
  type PricedForecast,
  type Scepticism,
  type Scored,
} from "../../forecasting/trust.js";
import { edgeOf, type Opinion, type PanelTrust, withOpenEdge } from "../../trading/belief.js";

/** One that `judges` each question by itself is staked as a model is, and not as a pattern. */
export type Replayable = Forecaster & Scepticism & { judges?: boolean };

export type RecordSummary = {
  name: string;
  forecasts: number;
  /** How many of its calls failed, and what the first failure was. */
  failures: number;
  failure: string | undefined;
  brier: number | undefined;
  marketBrier: number | undefined;
  /** Whether it was so seldom wrong that it may have seen the answers. */
  isUncanny: boolean;
  /** What it said, by market. */
  said: ReadonlyMap<Address, PricedForecast>;
};

/** A forecaster's record in a replay, as the agent would have kept it. */
type ReplayRecord = {
  name: string;
  ask(
    market: ReplayedMarket,
    context: Omit<ForecasterContext, "settings" | "state">,
  ): Promise<void>;
  /** Scores the forecasts whose answers are final by `time`. */
  score(time: number): void;
  getOpinion(market: { address: Address }): Opinion | undefined;
  summary(): RecordSummary;
};

/** Right this often on each side of the price, and wrong in under this share of all. */
const UNCANNY = { right: 15, wrong: 0.02 };

export function keepRecord(forecaster: Replayable): ReplayRecord {
  const { name, judges } = forecaster;
  const own = { settings: {}, state: createState(String) };
  const said = new Map<Address, PricedForecast>();
  const scored: Scored[] = [];
  const failed = { failures: 0, failure: undefined as string | undefined };
  let open: (PricedForecast & ReplayedMarket)[] = [];
  /** All that trust may read, so that a waking takes no longer as the replay goes on. */
  const recent: Scored[] = [];
  /** Worked out when it is first needed after a waking. */
  let trust: PanelTrust | undefined;
  let now = 0;

  function getTrust(): PanelTrust {
    // The agent has its record of `base-rate` from a replay of the last weeks.
    const since = name === BASE_RATE ? now - HINDSIGHT : 0;
    const record = recent.filter(({ at }) => at >= since);
    const awaited = open.filter((it) => isAwaited(it.market, now));
    return withOpenEdge(learnTrust(record, forecaster), awaited);
  }

  return {
    name,
    async ask(replayed, context) {
      const { question, market } = replayed;
      try {
        const prediction = toPrediction(await forecaster.predict(question, { ...context, ...own }));
        if (!prediction) return;
        const forecast = { probability: prediction.probability, price: question.price };
        said.set(market.address, forecast);
        open.push({ ...replayed, ...forecast });
        if (trust) trust.openEdge += edgeOf(forecast, trust);
      } catch (error) {
        context.signal.throwIfAborted();
        failed.failures++;
        failed.failure ??= `${JSON.stringify(question.question)}. ${describeError(error)}`;
      }
    },
    score(time) {
      for (const it of inOrderOfAnswers(open, time)) {
        const forecast = scoreReplayed(it, it.probability) as Scored;
        scored.push(forecast);
        recent.push(forecast);
      }
      open = open.filter((it) => finalAt(it) > time);
      const since = startOfLastDays(recent.slice(-1));
      while (recent.length > RECORD_LENGTH && (recent[0]?.closesAt ?? 0) < since) recent.shift();
      [trust, now] = [undefined, time];
    },
    getOpinion({ address }) {
      const forecast = said.get(address);
      if (!forecast) return undefined;
      trust ??= getTrust();
      return { ...trust, forecast, isPattern: !judges };
    },
    summary() {
      const { brier, marketBrier } = compareBrier(scored);
      const figures = { forecasts: scored.length, brier, marketBrier };
      return { name, ...failed, ...figures, isUncanny: isUncanny(scored), said };
    },
  };
}

function isUncanny(scored: readonly Scored[]): boolean {
  const tally = (side: number, went: number) =>
    scored.filter(
      ({ probability, price, payout }) =>
        Math.sign(probability - price) === side && Math.sign(payout - 0.5) === went,
    ).length;
  const [yes, no, wrong] = [tally(1, 1), tally(-1, -1), tally(1, -1) + tally(-1, 1)];
  return Math.min(yes, no) >= UNCANNY.right && wrong < UNCANNY.wrong * (yes + no + wrong);
}
