import type { Tables } from "../store/schema.js";
import { appendRow, nextId, type Store, selectRows } from "../store/store.js";
import { max } from "../utils/amounts.js";

/** `at` is chain time, in seconds. Money is in wei. */
export type WorthPoint = {
  id: number;
  at: number;
  netWorth: bigint;
  profit: bigint;
  /** A point of an earlier format may lack these. */
  sdaiRate: bigint | undefined;
  costs: bigint | undefined;
};

const POINTS = 240;

/** Net worth `from` a point on, thinned to evenly spaced rows that include the first and last. */
export async function sampleWorth(
  store: Store,
  { from = 1 }: { from?: number | undefined } = {},
): Promise<WorthPoint[]> {
  // Ids count up from 1 without gaps, so the sample is a few look-ups however long the life.
  const span = (await nextId(store, "worth")) - 1 - from;
  const ids = Array.from(
    { length: POINTS },
    (_, n) => from + Math.round((n * span) / (POINTS - 1)),
  );
  return (await selectPoints(store).where("id", "in", ids).execute()).map(toPoint);
}

/** The first point at or after the chain time `since`. */
export async function findWorth(store: Store, since: number): Promise<WorthPoint | undefined> {
  return (await selectPoints(store).where("at", ">=", since).limit(1).execute()).map(toPoint)[0];
}

/** The point from which the time since `since` is measured. `undefined` if that is the whole life. */
export async function findPeriodStart(
  store: Store,
  since: number,
): Promise<WorthPoint | undefined> {
  if ((await findWorth(store, since))?.id === 1) return undefined;
  const query = selectPoints(store).where("at", ">=", since).where("costs", "is not", null);
  return (await query.limit(1).execute()).map(toPoint)[0];
}

/** The highest net worth seen at or after the chain time `since`, or 0. */
export async function findHighestWorth(store: Store, since: number): Promise<bigint> {
  const points = await selectPoints(store).where("at", ">=", since).execute();
  return points.reduce((highest, { netWorth }) => max(highest, BigInt(netWorth)), 0n);
}

/** The chain times of the look that ended a waking, and of the look before it. */
export async function findSpan(
  store: Store,
  { waking }: { waking: number },
): Promise<{ after: number; until: number } | undefined> {
  const points = selectPoints(store);
  const last = await points.where("waking", "=", waking).executeTakeFirst();
  const before = last && (await points.where("id", "=", last.id - 1).executeTakeFirst());
  return last && { after: before?.at ?? 0, until: last.at };
}

export async function recordWorth(
  store: Store,
  seen: Record<"netWorth" | "profit" | "sdaiRate" | "costs", bigint> & {
    at: number;
    waking: number | undefined;
  },
): Promise<void> {
  const { at, waking = null, netWorth, profit, sdaiRate, costs } = seen;
  const point = { at, waking, netWorth: `${netWorth}`, profit: `${profit}` };
  await appendRow(store, "worth", { ...point, sdaiRate: `${sdaiRate}`, costs: `${costs}` });
}

function selectPoints(store: Store) {
  return selectRows(store, "worth").selectAll().orderBy("id");
}

function toPoint({ id, at, netWorth, profit, sdaiRate, costs }: Tables["worth"]): WorthPoint {
  return {
    ...{ id, at, netWorth: BigInt(netWorth), profit: BigInt(profit) },
    sdaiRate: sdaiRate ? BigInt(sdaiRate) : undefined,
    costs: costs ? BigInt(costs) : undefined,
  };
}
