import { setImmediate } from "node:timers/promises";
import { getHistoryVersion, listHistory } from "../markets/history.js";
import { findLatestFinals } from "../markets/historyTable.js";
import type { Store } from "../store/store.js";
import { once } from "../utils/once.js";
import { DAY, HOUR } from "../utils/time.js";
import { predictByBaseRate } from "./baseRate.js";
import type { ForecastRecord } from "./forecasts.js";
import { RECORD_DAYS, RECORD_LENGTH } from "./recent.js";
import {
  createHindsight,
  HINDSIGHT,
  inOrderOfAnswers,
  type ReplayedMarket,
  replayMarkets,
  scoreReplayed,
  type Timing,
} from "./replay.js";

/** The market history, as an agent with that timing would have met it. */
export type Past = {
  knownAt: ReturnType<typeof createHindsight>;
  /** What `base-rate` would have said of the latest markets, knowing only what was final then. */
  replayBaseRate(): Promise<ForecastRecord>;
};

type Loaded = { key: string; past: Past; said: Map<string, number | undefined> };

/** Twice what trust reads, since some markets get no forecast. In a busy world it takes `RECORD_DAYS`. */
const REPLAYED = 2 * RECORD_LENGTH;

/** By database, timing and agent. It is asked for at every bet, and little changes in between. */
const loadedFrom = once((_: Store["db"]) => once((_: Timing) => new Map<string, Loaded>()));

export async function readPast(
  store: Store,
  { timing, now }: { timing: Timing; now: number },
): Promise<Past> {
  const loaded = loadedFrom(store.db)(timing);
  const last = loaded.get(store.agent);
  const hour = now - (now % HOUR);
  const key = `${await getHistoryVersion(store)} ${hour}`;
  if (last?.key === key) return last.past;

  const since = hour - 2 * HINDSIGHT;
  const from = Math.min(
    await findLatestFinals(store, { count: REPLAYED, since }),
    (await findLatestFinals(store, { count: 1, since })) - RECORD_DAYS * DAY,
  );
  const markets = await listHistory(store, { since, finalSince: from - HINDSIGHT });
  const met = replayMarkets(markets, timing);
  const knownAt = createHindsight(met);
  let record: Promise<ForecastRecord> | undefined;
  const said = last?.said;
  const next: Loaded = {
    key,
    said: said ?? new Map(),
    past: { knownAt, replayBaseRate: () => (record ??= replay()) },
  };

  async function replay(): Promise<ForecastRecord> {
    next.said = new Map();
    const forecasts: (ReplayedMarket & { probability: number })[] = [];
    for (const it of met) {
      const { market, question, at } = it;
      if (market.createdAt < from || at < hour - HINDSIGHT || at > hour + HOUR) continue;
      const known = knownAt(at);
      const id = `${market.address} ${question.price} ${known.history.length} ${known.invalid.length}`;
      let probability = said?.get(id);
      if (!said?.has(id)) {
        // Together these take seconds, in which a server has others to answer.
        await setImmediate();
        probability = predictByBaseRate(question, known)?.probability;
      }
      next.said.set(id, probability);
      if (probability !== undefined) forecasts.push({ ...it, probability });
    }
    return {
      scored: inOrderOfAnswers(forecasts).flatMap((it) => scoreReplayed(it, it.probability) ?? []),
      pending: forecasts
        .filter(({ market }) => !market.final)
        .map(({ market: { address, closesAt }, question: { price }, probability }) => ({
          market: address,
          probability,
          price,
          closesAt,
        })),
    };
  }
  loaded.set(store.agent, next);
  return next.past;
}
