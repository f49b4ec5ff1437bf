import type { TrackRecord } from "../../context.js";
import { BASE_RATE } from "../../forecasting/baseRate.js";
import type { ForecastRecord } from "../../forecasting/forecasts.js";
import { getRecord, listForecasters, toTrackRecord } from "../../forecasting/forecasts.js";
import { readPast } from "../../forecasting/readPast.js";
import { pickRecent } from "../../forecasting/recent.js";
import {
  countTried,
  forecasterOf,
  isRule,
  listActiveRules,
} from "../../forecasting/rules/rules.js";
import { getTiming } from "../../forecasting/timing.js";
import { countUntilTrusted, learnTrust, type Scored } from "../../forecasting/trust.js";
import type { Settings } from "../../settings/load.js";
import type { Store } from "../../store/store.js";
import { count } from "../../utils/pluralise.js";
import { getLastKnownTime } from "./lastStatus.js";

/** Of `count` forecasts that gave Yes a mean chance of `said`, the share `happened` came true. */
export type Bin = { said: number; happened: number; count: number };

/** One forecaster beside the market's prices, on the same resolved questions. */
export type ForecasterReport = Omit<TrackRecord, "forecaster"> & {
  name: string;
  /** About how many more resolved forecasts at this rate would earn trust. `undefined` if none would. */
  untilTrusted: number | undefined;
  /** For `base-rate`: its trust at the prices of seconds after creation, which `--watch` gets. */
  trustWhenWatching?: number;
  bins: { ours: Bin[]; market: Bin[] };
};

/** A record shorter than this says nothing, however good or bad it looks. */
export const FEW_FORECASTS = 20;

/** Every record but a retired rule's, the longest first. That of `base-rate` is a replay of the history. */
export async function reportForecasters(
  store: Store,
  { SCHEDULE }: Pick<Settings, "SCHEDULE">,
  /** Whether to work out `trustWhenWatching`, which takes a second replay. */
  { withWatching = false } = {},
): Promise<ForecasterReport[]> {
  const now = await getLastKnownTime(store);
  async function replay({ isWatching }: { isWatching: boolean }) {
    const timing = await getTiming(store, { schedule: SCHEDULE, isWatching });
    return (await readPast(store, { timing, now })).replayBaseRate();
  }
  const baseRate = toReport(BASE_RATE, await replay({ isWatching: false }));
  if (withWatching)
    baseRate.trustWhenWatching = learnTrust((await replay({ isWatching: true })).scored).weight;
  const reports = [baseRate];
  const rules = (await listActiveRules(store)).map(forecasterOf);
  const tried = await countTried(store, { now });
  for (const name of rules)
    reports.push(toReport(name, { ...(await getRecord(store, name)), tried }));
  for (const name of await listForecasters(store))
    if (name !== BASE_RATE && !isRule(name))
      reports.push(toReport(name, await getRecord(store, name)));
  return reports.sort((a, b) => b.resolved - a.resolved);
}

function toReport(name: string, record: ForecastRecord): ForecasterReport {
  const { forecaster: _, ...scores } = toTrackRecord(name, record);
  const scored = pickRecent(record.scored);
  const bins = { ours: toBins(scored, "probability"), market: toBins(scored, "price") };
  return { name, ...scores, untilTrusted: countUntilTrusted(scored, record), bins };
}

/** What it would take to earn trust, in words. */
export function describeProspect({
  resolved,
  untilTrusted,
}: Omit<ForecasterReport, "bins">): string {
  if (untilTrusted === 0) return "earned";
  if (resolved === 0) return "no resolved forecast yet";
  if (resolved < FEW_FORECASTS) return "too few to tell";
  return untilTrusted
    ? `in about ${count(untilTrusted, "more resolved forecast")}`
    : "never, at this rate";
}

/** By what was forecast, or by the price. */
export function toBins(scored: readonly Scored[], by: "probability" | "price"): Bin[] {
  const record = scored.map((it) => ({ said: it[by], payout: it.payout }));
  // A short record in ten bins would show nothing but noise.
  const bins = Math.min(10, Math.ceil(Math.sqrt(record.length)));
  return Array.from({ length: bins }, (_, bin) =>
    record.filter(({ said }) => Math.min(bins - 1, Math.floor(said * bins)) === bin),
  )
    .filter((members) => members.length > 0)
    .map((members) => ({
      count: members.length,
      said: members.reduce((total, { said }) => total + said, 0) / members.length,
      happened: members.reduce((total, { payout }) => total + payout, 0) / members.length,
    }));
}
