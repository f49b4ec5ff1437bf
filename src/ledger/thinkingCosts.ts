import { ThinkingCapError } from "../errors.js";
import { readAll } from "../store/page.js";
import type { Tables } from "../store/schema.js";
import { appendRow, type Store, selectRows } from "../store/store.js";
import { formatXdai, showXdai, sum } from "../utils/amounts.js";
import { DAY } from "../utils/time.js";

/** The source of a negative charge, by which the operator takes a debt off the books. */
export const FORGIVEN = "(forgiven)";
/** How far the clocks of two machines on one store may differ. */
const CLOCK_SKEW_MS = 10 * 60_000;

type Charge = {
  /** A model's name, or a search service's. */
  source: string;
  cost: bigint;
  waking?: number | undefined;
  inputTokens?: number;
  cachedTokens?: number;
  outputTokens?: number;
};

export async function chargeThinking(
  store: Store,
  { source, cost, waking, inputTokens = 0, cachedTokens = 0, outputTokens = 0 }: Charge,
): Promise<void> {
  const usage = { source, waking: waking ?? null, inputTokens, cachedTokens, outputTokens };
  await store.transaction(async (store) => {
    const total = `${(await getTotalThinkingCost(store)) + cost}`;
    await appendRow(store, "costs", { ...usage, at: Date.now(), cost: `${cost}`, total });
  });
}

/** All that thinking has ever cost, paid or not. */
export async function getTotalThinkingCost(store: Store): Promise<bigint> {
  const last = selectRows(store, "costs").select("total").orderBy("id", "desc").limit(1);
  return BigInt((await last.executeTakeFirst())?.total ?? 0);
}

/** What the operator has written off since a time of the wall clock. */
export async function getForgiven(store: Store, { since }: { since: number }): Promise<bigint> {
  const query = selectRows(store, "costs").select("cost").where("source", "=", FORGIVEN);
  const rows = await query.where("at", ">", since).execute();
  return -sum(rows.map(({ cost }) => BigInt(cost)));
}

/** What it cost in the last 24 hours of the wall clock: a model's bill is real even in a simulation. */
export async function getThinkingCostToday(store: Store): Promise<bigint> {
  const charges = await selectToday(store).where("cost", "!=", "0").execute();
  return sum(charges.map(({ cost }) => BigInt(cost)));
}

/** A charge from the future was booked by a wrong clock, and would count until that day came. */
function selectToday(store: Store) {
  return selectRows(store, "costs")
    .select("cost")
    .where("at", ">", Date.now() - DAY * 1000)
    .where("at", "<=", Date.now() + CLOCK_SKEW_MS)
    .where("source", "!=", FORGIVEN);
}

/** Refuses a request that could, at its worst, pass the daily cap. */
export async function assertCanThink(
  store: Store,
  { cost, cap }: { cost: bigint; cap: bigint },
): Promise<void> {
  const spent = await getThinkingCostToday(store);
  if (spent + cost <= cap) return;
  throw new ThinkingCapError(
    `Thinking has cost ${showXdai(spent)} xDAI in 24 hours, and the next request could cost ${showXdai(cost)}, which is over MAX_DAILY_THINKING_XDAI (${formatXdai(cap)}).`,
  );
}

/** What `source` was last charged, if that was in the last 24 hours. */
export async function getLastCharge(store: Store, source: string): Promise<bigint> {
  const last = selectToday(store).where("source", "=", source).orderBy("at", "desc").limit(1);
  return BigInt((await last.executeTakeFirst())?.cost ?? 0);
}

/** The models that have been asked. Nothing else is charged by the token. */
export async function listModels(store: Store): Promise<string[]> {
  const query = selectRows(store, "costs").select("source").distinct();
  return (await query.where("inputTokens", ">", 0).execute()).map(({ source }) => source);
}

/** Oldest first. */
export function readCharges(store: Store): AsyncGenerator<Tables["costs"]> {
  const query = selectRows(store, "costs").selectAll().orderBy("id");
  return readAll((after) => query.where("id", ">", after));
}
