import { type Selectable, sql } from "kysely";
import type { Address } from "viem";
import type { Head } from "../chain/rpc.js";
import type { TrackRecord } from "../context.js";
import type { MarketClient } from "../markets/client.js";
import { priceOf } from "../markets/pool.js";
import { type LiveMarket, readMarkets } from "../markets/venue.js";
import { getMarkets } from "../store/catalogue.js";
import { onMarket } from "../store/onMarket.js";
import { type Page, type Paging, readPage } from "../store/page.js";
import type { Tables } from "../store/schema.js";
import { nextId, type Store, selectRows } from "../store/store.js";
import { studentT } from "../utils/probability.js";
import { designEffect, toSample } from "./designEffect.js";
import type { Prediction } from "./forecaster.js";
import { pickRecent, RECORD_LENGTH, startOfLastDays } from "./recent.js";
import { learnTrust, PAYOUTS, type Scepticism, type Scored } from "./trust.js";

export type StoredForecast = Selectable<Tables["forecasts"]>;

/** Ends the name of the record on which a caller's own probabilities go. */
export const OWN = " (own)";

/** `notesVersion` is of the forecast notes that its request held. Only the model's forecaster has any. */
export type NotedPrediction = Prediction & { notesVersion?: number | undefined };

/** Puts a forecast on the record. The first for a market stands, so that none can be taken back. */
export async function recordForecast(
  store: Store,
  options: NotedPrediction & { forecaster: string; market: LiveMarket; waking: number | undefined },
): Promise<StoredForecast> {
  const { forecaster, market, probability, baseRate, reasoning, waking, notesVersion } = options;
  return store.transaction(async (store) => {
    const [first] = await getForecasts(store, {
      forecasters: [forecaster],
      markets: [market.address],
    });
    if (first) return first;
    const forecast = {
      forecaster,
      probability,
      baseRate,
      reasoning,
      waking,
      notesVersion,
      agent: store.agent,
      id: await nextId(store, "forecasts"),
      market: market.address,
      price: priceOf(market.pool, "yes"),
      evidence: JSON.stringify(options.evidence ?? []),
      cost: `${options.cost ?? 0n}`,
      at: market.now,
      closesAt: market.closesAt,
    };
    const insert = store.db.insertInto("forecasts").values(forecast);
    return insert.returningAll().executeTakeFirstOrThrow();
  });
}

/** Oldest first. Without `forecasters`, everyone's. */
export async function getForecasts(
  store: Store,
  { forecasters, markets }: { forecasters?: readonly string[]; markets: readonly Address[] },
): Promise<StoredForecast[]> {
  if (forecasters?.length === 0 || markets.length === 0) return [];
  // Asked to filter by forecaster or to sort by id, SQLite would read the whole record.
  const forecasts = await selectForecasts(store).where("market", "in", markets).execute();
  return forecasts
    .filter(({ forecaster }) => forecasters?.includes(forecaster) ?? true)
    .sort((a, b) => a.id - b.id);
}

/** Those of `forecasts` whose markets have resolved, each with what a Yes share paid. */
export function toScored<forecast extends Pick<StoredForecast, "result">>(
  forecasts: readonly forecast[],
): (forecast & Pick<Scored, "payout">)[] {
  return forecasts.flatMap((it) => (it.result ? { ...it, payout: PAYOUTS[it.result] } : []));
}

/** Every forecast whose market has resolved, oldest first. Without `forecasters`, everyone's. */
export async function listScoredForecasts(
  store: Store,
  { forecasters }: { forecasters?: readonly string[] } = {},
): Promise<(Scored & Pick<StoredForecast, "id" | "waking" | "forecaster" | "market">)[]> {
  if (forecasters?.length === 0) return [];
  const all = selectRows(store, "forecasts")
    .select(["id", "waking", "forecaster", "market", "probability", "price", "result"])
    .select(["at", "closesAt"]);
  const rows = await (forecasters ? all.where("forecaster", "in", forecasters) : all).execute();
  return toScored(rows).sort((a, b) => a.id - b.id);
}

/** Of the resolved forecasts whose requests held each version of the notes. */
export async function scoreNotes(
  store: Store,
): Promise<Map<number | null, Record<"forecasts" | "brier" | "marketBrier", number>>> {
  const payout = sql`case result when 'yes' then 1 when 'no' then 0 else 0.5 end`;
  const score = (by: "probability" | "price") =>
    sql<number>`avg((${sql.ref(by)} - ${payout}) * (${sql.ref(by)} - ${payout}))`;
  const rows = await selectRows(store, "forecasts")
    .select(({ fn }) => ["notesVersion", fn.countAll<number>().as("forecasts")])
    .select([score("probability").as("brier"), score("price").as("marketBrier")])
    .where("notesVersion", ">", 0)
    .where("result", "is not", null)
    .groupBy("notesVersion")
    .execute();
  return new Map(rows.map(({ notesVersion, ...card }) => [notesVersion, card]));
}

/** The latest 500 that have resolved, or else that await their answer. Newest first. */
export function listLatestForecasts(
  store: Store,
  { forecaster, isResolved }: { forecaster?: string | undefined; isResolved: boolean },
): Promise<StoredForecast[]> {
  const all = selectForecasts(store).orderBy("scoredAt", "desc").orderBy("id", "desc");
  const own = forecaster === undefined ? all : all.where("forecaster", "=", forecaster);
  const wanted = isResolved ? own.where("scoredAt", ">", 0) : own.where("scoredAt", "is", null);
  return wanted.limit(RECORD_LENGTH).execute();
}

/** Newest first. */
export function pageForecasts(
  store: Store,
  paging: Paging,
): Promise<Page<StoredForecast & { title: string }>> {
  const query = selectRows(store, "forecasts")
    .innerJoin("markets", onMarket("forecasts"))
    .selectAll("forecasts")
    .select("title")
    .orderBy("id", "desc");
  return readPage(query, paging);
}

/** In order. Each is one look-up in the index, where `distinct` would read every forecast. */
export async function listForecasters(store: Store): Promise<string[]> {
  const query = selectRows(store, "forecasts").select("forecaster").orderBy("forecaster");
  const names: string[] = [];
  for (;;) {
    const [next] = await query
      .where("forecaster", ">", names.at(-1) ?? "")
      .limit(1)
      .execute();
    if (!next) return names;
    names.push(next.forecaster);
  }
}

export async function hasUnscoredForecasts(store: Store): Promise<boolean> {
  return (await selectForecasts(store).where("result", "is", null).limit(1).execute()).length > 0;
}

/** Scores the forecasts whose markets have a final answer, whether or not they were bet on. */
export async function scoreForecasts(marketClient: MarketClient, head: Head): Promise<void> {
  const { store } = marketClient;
  const due = await selectForecasts(store)
    .where("result", "is", null)
    .where("closesAt", "<=", head.time)
    .execute();
  const markets = await getMarkets(store, [...new Set(due.map(({ market }) => market))]);
  const closed = await readMarkets(marketClient, { markets, block: head.number });
  for (const { address, answer, isFinal } of closed) {
    if (!isFinal) continue;
    const result = answer === "yes" || answer === "no" ? answer : "invalid";
    await store.db
      .updateTable("forecasts")
      .set({ result, scoredAt: head.time })
      .where("agent", "=", store.agent)
      .where("market", "=", address)
      .execute();
  }
}

/** What is known of a forecaster. `scored` is in the order of the answers. */
export type ForecastRecord = Scepticism & {
  scored: Scored[];
  pending: Pick<StoredForecast, "market" | "probability" | "price" | "closesAt">[];
};

export async function getRecord(store: Store, forecaster: string): Promise<ForecastRecord> {
  const own = selectRecord(store, forecaster).orderBy("scoredAt", "desc").orderBy("id", "desc");
  let latest = await own.where("scoredAt", ">", 0).limit(RECORD_LENGTH).execute();
  // None is scored before its close, so this leaves out nothing of the last days.
  const since = Math.max(1, startOfLastDays(latest));
  if ((latest[RECORD_LENGTH - 1]?.scoredAt ?? 0) >= since)
    latest = await own.where("scoredAt", ">=", since).execute();
  const scored = toScored(pickRecent(latest.reverse()));
  return { scored, pending: await listPending(store, forecaster) };
}

export function listPending(store: Store, forecaster: string): Promise<ForecastRecord["pending"]> {
  return selectRecord(store, forecaster).where("scoredAt", "is", null).execute();
}

function selectRecord(store: Store, forecaster: string) {
  return selectRows(store, "forecasts")
    .select(["market", "probability", "price", "at", "closesAt", "result", "scoredAt"])
    .where("forecaster", "=", forecaster);
}

/** What each of a forecaster's forecasts cost, oldest first. */
export async function listForecastCosts(store: Store, forecaster: string): Promise<bigint[]> {
  const rows = await selectRows(store, "forecasts")
    .select(["id", "cost"])
    .where("forecaster", "=", forecaster)
    .execute();
  return rows.sort((a, b) => a.id - b.id).map(({ cost }) => BigInt(cost));
}

/** By forecaster, what was paid for the forecasts made after a chain time. */
export async function sumForecastCosts(
  store: Store,
  { after }: { after: number },
): Promise<Map<string, bigint>> {
  const query = selectRows(store, "forecasts").select(["forecaster", "cost"]);
  // SQLite takes a partial index only where it can read the condition.
  const paid = query.where("at", ">", after).where("cost", "<>", sql.lit("0"));
  const costs = new Map<string, bigint>();
  for (const row of await paid.execute())
    costs.set(row.forecaster, (costs.get(row.forecaster) ?? 0n) + BigInt(row.cost));
  return costs;
}

export function toTrackRecord(
  forecaster: string,
  { scored, pending, tried }: ForecastRecord,
): TrackRecord {
  const recent = pickRecent(scored);
  return {
    forecaster,
    resolved: recent.length,
    pending: pending.length,
    trust: learnTrust(recent, { tried }).weight,
    ...compareBrier(recent),
  };
}

/** Brier scores, and a 95% interval for how much higher, so worse, ours is than the market's. */
export function compareBrier(
  record: readonly Scored[],
): Pick<TrackRecord, "brier" | "marketBrier" | "interval"> {
  if (record.length === 0) return { brier: undefined, marketBrier: undefined, interval: undefined };
  const score = (by: "probability" | "price") =>
    record.reduce((sum, it) => sum + (it[by] - it.payout) ** 2, 0) / record.length;
  const scores = { brier: score("probability"), marketBrier: score("price") };
  const { mean, variance, evidence } = measureExcess(record);
  if (evidence < 3) return { ...scores, interval: [-1, 1] };
  const margin = studentT(evidence - 1) * Math.sqrt(variance);
  return { ...scores, interval: [Math.max(-1, mean - margin), Math.min(1, mean + margin)] };
}

/**
 * How much higher, so worse, the Brier score is than the price's, the variance of that mean, and
 * how many independent outcomes the record is worth.
 */
export function measureExcess(
  record: readonly Scored[],
): Record<"mean" | "variance" | "evidence", number> {
  const gaps = record.map((it) => toSample(it, excessOf(it), 1));
  const mean = gaps.reduce((sum, { residual }) => sum + residual, 0) / gaps.length;
  const squares = gaps.reduce((sum, { residual }) => sum + (residual - mean) ** 2, 0);
  const evidence = gaps.length / designEffect(gaps);
  return { mean, evidence, variance: squares / (gaps.length - 1) / evidence };
}

export function excessOf({ probability, price, payout }: Scored): number {
  return (probability - payout) ** 2 - (price - payout) ** 2;
}

function selectForecasts(store: Store) {
  return selectRows(store, "forecasts").selectAll();
}
