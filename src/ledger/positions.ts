import type { Address } from "viem";
import type { Market } from "../store/catalogue.js";
import { onMarket } from "../store/onMarket.js";
import { type Page, type Paging, readPage } from "../store/page.js";
import type { Tables } from "../store/schema.js";
import { type Store, selectRows } from "../store/store.js";
import { max } from "../utils/amounts.js";

/** Fewer shares than this are what rounding leaves behind: a billionth of an xDAI. */
export const DUST = 10n ** 9n;

type StoredPosition = Tables["positions"];

/** A position beside what never changes about its market. */
export type PositionRow = StoredPosition & Market;

/** The shares that the ledger has in one market, and what they cost. */
export type Holding = Record<"yes" | "no" | "yesCost" | "noCost", bigint>;

/** All that the ledger has of one market, if it has ever held shares there. */
export function findPosition(store: Store, market: Address): Promise<StoredPosition | undefined> {
  return selectRows(store, "positions").selectAll().where("market", "=", market).executeTakeFirst();
}

export async function getHolding(store: Store, market: Address): Promise<Holding> {
  return toHolding(await findPosition(store, market));
}

export function toHolding(row: Record<keyof Holding, string> | undefined): Holding {
  const read = (key: keyof Holding) => BigInt(row?.[key] ?? 0);
  return { yes: read("yes"), no: read("no"), yesCost: read("yesCost"), noCost: read("noCost") };
}

export function addHolding(a: Holding, b: Holding): Holding {
  return {
    yes: a.yes + b.yes,
    no: a.no + b.no,
    yesCost: a.yesCost + b.yesCost,
    noCost: a.noCost + b.noCost,
  };
}

/** Moves shares in or out of a holding. Those that come cost `paid`; those that go, their share. */
export function moveShares(
  holding: Holding,
  change: { yes: bigint; no: bigint; paid: bigint },
): Holding {
  const gained = max(change.yes, 0n) + max(change.no, 0n);
  const move = (held: bigint, cost: bigint, shares: bigint): [bigint, bigint] => {
    if (shares === 0n) return [0n, 0n];
    if (shares > 0n) return [shares, (change.paid * shares) / gained];
    return held + shares > DUST ? [shares, (cost * shares) / held] : [max(shares, -held), -cost];
  };
  const [yes, yesCost] = move(holding.yes, holding.yesCost, change.yes);
  const [no, noCost] = move(holding.no, holding.noCost, change.no);
  return { yes, no, yesCost, noCost };
}

/** Adds a ledger entry to its position. With a `direction` of -1, it is one being taken back. */
export async function movePosition(
  store: Store,
  entry: Holding & { market: Address; at: number; returned: bigint; direction: 1n | -1n },
): Promise<void> {
  const { db, agent } = store;
  const { market, direction } = entry;
  const row = await findPosition(store, market);
  const plus = (stored: string | undefined, change: bigint) => `${BigInt(stored ?? 0) + change}`;
  const inflow = (amount: bigint) => (amount * direction > 0n ? amount : 0n);
  const yes = plus(row?.yes, entry.yes);
  const no = plus(row?.no, entry.no);
  const position = {
    yes,
    no,
    yesCost: plus(row?.yesCost, entry.yesCost),
    noCost: plus(row?.noCost, entry.noCost),
    yesStaked: plus(row?.yesStaked, inflow(entry.yesCost)),
    noStaked: plus(row?.noStaked, inflow(entry.noCost)),
    returned: plus(row?.returned, inflow(entry.returned)),
    open: BigInt(yes) > DUST || BigInt(no) > DUST ? (1 as const) : (0 as const),
    changedAt: entry.at,
  };
  await db
    .insertInto("positions")
    .values({ ...position, agent, market, result: null, openedAt: entry.at })
    .onConflict((conflict) => conflict.columns(["agent", "market"]).doUpdateSet(position))
    .execute();
}

/** Has the next audit look at a market in which the chain says that we hold shares. */
export async function watchPosition(
  { db, agent }: Store,
  { market, at }: { market: Address; at: number },
): Promise<void> {
  const held = { yes: "0", no: "0", yesCost: "0", noCost: "0" };
  const traded = { yesStaked: "0", noStaked: "0", returned: "0" };
  await db
    .insertInto("positions")
    .values({ ...held, ...traded, agent, market, open: 1, openedAt: at, changedAt: at })
    .onConflict((conflict) => conflict.columns(["agent", "market"]).doUpdateSet({ open: 1 }))
    .execute();
}

export async function updatePosition(
  { db, agent }: Store,
  { market, ...changes }: { market: Address; open?: 0; result?: PositionRow["result"] },
): Promise<void> {
  const update = db.updateTable("positions").set(changes);
  await update.where("agent", "=", agent).where("market", "=", market).execute();
}

export async function countOpenPositions(store: Store): Promise<number> {
  const open = selectRows(store, "positions").select("market").where("open", "=", 1);
  return (await open.execute()).length;
}

/** Soonest to close first. */
export function listOpenPositions(store: Store): Promise<PositionRow[]> {
  const open = selectPositions(store).where("open", "=", 1);
  return open.orderBy("closesAt").orderBy("address").execute();
}

const SUMS = [
  "market",
  "collateral",
  "yesStaked",
  "noStaked",
  "returned",
  "result",
  "open",
  "openedAt",
  "changedAt",
] as const;

export type StakedSums = Pick<PositionRow, (typeof SUMS)[number]>;

type StakedFilter = { isOpen?: boolean; since?: number; market?: Address | undefined };

/** The positions that money was staked on, and that changed at or after `since`. Newest first. */
export function listStakedPositions(store: Store, filter: StakedFilter): Promise<PositionRow[]> {
  return selectStaked(store, filter).execute();
}

/** Only their sums, which take a fraction of the time, for the totals of a whole life. */
export function listStakedSums(store: Store, filter: StakedFilter): Promise<StakedSums[]> {
  return selectStaked(store, filter).clearSelect().clearOrderBy().select(SUMS).execute();
}

export function pageStakedPositions(
  store: Store,
  options: StakedFilter & Paging,
): Promise<Page<PositionRow>> {
  return readPage(selectStaked(store, options).orderBy("market"), options);
}

function selectStaked(store: Store, { isOpen, since = 0, market }: StakedFilter) {
  const query = selectPositions(store)
    // Naming both values lets the index on `open` and `changedAt` serve.
    .where("open", "in", isOpen === undefined ? [0, 1] : [isOpen ? 1 : 0])
    .where("changedAt", ">=", since)
    // Shares that came unasked were no bet.
    .where((row) => row.or([row("yesStaked", "!=", "0"), row("noStaked", "!=", "0")]))
    .orderBy("changedAt", "desc");
  return market ? query.where("market", "=", market) : query;
}

function selectPositions(store: Store) {
  return selectRows(store, "positions")
    .innerJoin("markets", onMarket("positions"))
    .selectAll(["markets", "positions"]);
}
