import type { ResolvedMarket } from "../context.js";
import { type PastMarket, priceAt } from "../markets/pastMarket.js";
import { getNextSlot } from "../utils/cron.js";
import { DAY, HOUR, toDate } from "../utils/time.js";
import type { Hindsight, InvalidMarket, Question } from "./forecaster.js";
import { PAYOUTS, type Scored } from "./trust.js";

/** When an agent first looks at a market that was created at a chain time. */
export type Timing = (createdAt: number) => number;

/** A past market as the agent would have met it, at the chain time `at`. */
export type ReplayedMarket = { market: PastMarket; question: Question; at: number };

/** A waking reads and scores before it bets, so it comes no sooner than this to a market of its own slot. */
const WAKING_DELAY = 15;
/** How far back a forecaster's `history` goes. */
export const HINDSIGHT = 45 * DAY;

export function afterDelay(seconds: number): Timing {
  return (createdAt) => createdAt + seconds;
}

export function atNextSlot(schedule: string): Timing {
  const toSlot = roundUpToSlot(schedule);
  return (createdAt) => Math.max(toSlot(createdAt), createdAt + WAKING_DELAY);
}

/** Gives the first slot of `schedule` at or after a chain time. */
export function roundUpToSlot(schedule: string): Timing {
  let last = { from: Infinity, slot: 0 };
  return (time) => {
    // Times come in order, and many share a slot.
    if (time < last.from || time > last.slot)
      last = { from: time, slot: getNextSlot(schedule, time * 1000 - 1) / 1000 };
    return last.slot;
  };
}

/** The markets that were still open when the agent would have come, in that order. */
export function replayMarkets(markets: readonly PastMarket[], timing: Timing): ReplayedMarket[] {
  const met = markets.flatMap((market) => {
    const { address, category, creator, createdAt, closesAt } = market;
    const at = timing(createdAt);
    const price = priceAt(market, at - createdAt);
    if (price === undefined || at >= closesAt) return [];
    const question: Question = {
      market: address,
      question: market.question,
      category,
      creator,
      price,
      createdAt: toDate(createdAt),
      closesAt: toDate(closesAt),
      now: toDate(at),
    };
    return { market, at, question };
  });
  return met.sort((a, b) => a.at - b.at);
}

/**
 * Gives what was known at a chain time: the one way that an outcome reaches a forecaster. It goes
 * by the start of the hour, so that the markets of one night share one list and one study of it.
 */
export function createHindsight(met: readonly ReplayedMarket[]): (time: number) => Hindsight {
  const resolved = inOrderOfAnswers(met);
  const times = resolved.map(finalAt);
  let known = { start: 0, end: 0, markets: [] as (ResolvedMarket | InvalidMarket)[] };
  let hindsight: Hindsight = { history: [], invalid: [] };
  return (time) => {
    const end = countUpTo(times, time - (time % HOUR));
    if (end !== known.end) {
      const start = countUpTo(times, (times[end - 1] ?? 0) - HINDSIGHT);
      // What a forecaster has worked out about a market lasts as long as its object: while it is in view.
      const markets = resolved
        .slice(start, end)
        .map((it, index) => known.markets[start + index - known.start] ?? toResolved(it));
      known = { start, end, markets };
      hindsight = {
        history: Object.freeze(markets.filter((it) => it.outcome !== "invalid")),
        invalid: Object.freeze(markets.filter((it) => it.outcome === "invalid")),
      };
    }
    return hindsight;
  };
}

/** Those whose answers are final by a chain time, or ever, the first to be so first. */
export function inOrderOfAnswers<replayed extends ReplayedMarket>(
  met: readonly replayed[],
  time = Number.MAX_SAFE_INTEGER,
): replayed[] {
  return met.filter((it) => finalAt(it) <= time).sort((a, b) => finalAt(a) - finalAt(b));
}

export function finalAt({ market }: ReplayedMarket): number {
  return market.final?.at ?? Infinity;
}

function toResolved({
  market,
  question: { now: _, ...question },
}: ReplayedMarket): ResolvedMarket | InvalidMarket {
  const { outcome, at } = market.final as NonNullable<PastMarket["final"]>;
  return Object.freeze({ ...question, outcome, resolvedAt: toDate(at) });
}

/** A forecast for a past market, beside what came of it. `undefined` until its answer is final. */
export function scoreReplayed(
  { market: { final, closesAt }, question: { price }, at }: ReplayedMarket,
  probability: number,
): Scored | undefined {
  return final && { probability, price, at, closesAt, payout: PAYOUTS[final.outcome] };
}

function countUpTo(sorted: readonly number[], limit: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle] ?? Infinity) <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Whether a market's answer is still expected. One that is long overdue may never come. */
export function isAwaited({ closesAt }: { closesAt: number }, now: number): boolean {
  return now < closesAt + 3 * DAY;
}
