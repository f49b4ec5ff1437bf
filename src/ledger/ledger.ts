import type { Address, Hash } from "viem";
import { onMarket } from "../store/onMarket.js";
import { readAll } from "../store/page.js";
import type { Tables } from "../store/schema.js";
import { defineState } from "../store/state.js";
import { appendRow, type Store, selectRows } from "../store/store.js";
import { max } from "../utils/amounts.js";
import { updateClaim } from "./claims.js";
import { updateHeldToken } from "./holdings.js";
import { movePosition } from "./positions.js";

/** How one event changed what the wallet holds. Inflows are positive. */
export const NO_MOVEMENT = {
  /** Native xDAI, gas included. */
  xdai: 0n,
  wxdai: 0n,
  /** In shares: the wallet's own, and those in its Safe. Then what both were worth at the time. */
  sdai: 0n,
  safeSdai: 0n,
  sdaiValue: 0n,
  /** How often the Safe has been drawn on. */
  safeDraws: 0n,
  gas: 0n,
  /** Outcome shares in the entry's market, and the change in what the position has cost. */
  yes: 0n,
  no: 0n,
  yesCost: 0n,
  noCost: 0n,
  /** The entry's token, in its own units, and the change in what that holding has cost. */
  tokens: 0n,
  tokenCost: 0n,
  /** The change in what the entry's claim has cost. It rises as money is locked, and falls to 0 at the end. */
  claimCost: 0n,
  /**
   * Value that moved with no cash of this entry's own: the cost of shares or tokens that left without
   * a trade, what shares that came unasked have paid, or a part of what another entry brought.
   */
  inKind: 0n,
};
type Movement = typeof NO_MOVEMENT;
const MOVEMENT_KEYS = Object.keys(NO_MOVEMENT) as (keyof Movement)[];

const EMPTY_ACCOUNTS = {
  deposit: 0n,
  withdrawal: 0n,
  trading: 0n,
  /** What Functions have earned, and all that goes into their claims and comes out of them. */
  income: 0n,
  /** Moves value between the wallet's own assets. */
  transfer: 0n,
  /** Pays for thinking. */
  bill: 0n,
  unexplained: 0n,
};

export type Entry = Movement & {
  account: keyof typeof EMPTY_ACCOUNTS;
  at: number;
  block: number;
  blockHash: Hash;
  /** The wallet's next nonce, once this entry has happened. */
  nonce: number;
  hash: Hash | null;
  market: Address | null;
  /** A holding that a Function declares. */
  token?: Address | null;
  /** The Function whose claim or income it is, and its id for the claim. */
  source?: string | null;
  claim?: string | null;
  /** Someone else's transaction, whose payment it moves from the deposits to income. */
  paidIn?: Hash | null;
  /** The books begin to follow this Safe, or stop if they did. So the same entry also undoes that. */
  safeAddress?: Address | null;
};

type BookedEntry = Entry & { id: number };

/** The sum of the whole ledger, kept running. Accounts are signed as flows into the wallet. */
export type Totals = Movement &
  Record<Entry["account"], bigint> & {
    /** The Safe whose savings the books hold. */
    safeAddress?: Address | undefined;
  };

const totals = defineState<Totals>("totals");

export async function getTotals(store: Store): Promise<Totals> {
  return { ...NO_MOVEMENT, ...EMPTY_ACCOUNTS, ...(await totals.get(store)) };
}

/** What an entry adds to its account, in xDAI. Gas has an account of its own. */
export function amountOf(entry: Movement): bigint {
  return entry.xdai + entry.gas + entry.wxdai + entry.sdaiValue + entry.inKind;
}

export function addEntry(before: Totals, entry: Entry): Totals {
  const after = { ...before, [entry.account]: before[entry.account] + amountOf(entry) };
  for (const key of MOVEMENT_KEYS) after[key] += entry[key];
  if (entry.safeAddress)
    after.safeAddress = entry.safeAddress === before.safeAddress ? undefined : entry.safeAddress;
  return after;
}

export async function book(store: Store, entry: Entry): Promise<void> {
  await store.transaction(async (store) => {
    await appendRow(store, "ledger", { ...entry, ...mapMovement(entry, String) });
    await apply(store, entry, 1n);
  });
}

/** Takes back an entry: its block has left the chain, or it is booked anew. */
export async function unbook(store: Store, entry: BookedEntry): Promise<void> {
  await store.transaction(async (store) => {
    const own = store.db.deleteFrom("ledger").where("agent", "=", store.agent);
    await own.where("id", "=", entry.id).execute();
    await apply(store, negate(entry), -1n);
  });
}

export function negate(entry: Entry): Entry {
  return { ...entry, ...mapMovement(entry, (it) => -it) };
}

/** Newest first. */
export function getEntriesAfter(store: Store, { id }: { id: number }): Promise<BookedEntry[]> {
  return list(selectEntries(store).where("id", ">", id).orderBy("id", "desc"));
}

/** Those of the chain times after `after`, up to and with `until`. Oldest first. */
export function getEntriesBetween(
  store: Store,
  { after, until }: { after: number; until: number },
): Promise<Entry[]> {
  return list(selectEntries(store).where("at", ">", after).where("at", "<=", until).orderBy("id"));
}

/** Those that count a payment of someone else's transaction as income. */
export function getIncomeIn(store: Store, { hash }: { hash: Hash }): Promise<Entry[]> {
  return list(selectEntries(store).where("account", "=", "income").where("paidIn", "=", hash));
}

/** Newest first. */
export function getLatestEntries(store: Store, limit: number): Promise<BookedEntry[]> {
  return list(selectEntries(store).orderBy("id", "desc").limit(limit));
}

/** The latest that moved sDAI, newest first. */
export function getSavingsEntries(store: Store, limit: number): Promise<Entry[]> {
  const moves = selectEntries(store).where("sdaiValue", "!=", "0");
  return list(moves.orderBy("id", "desc").limit(limit));
}

/** The chain time at which the books begin. */
export async function findFirstEntryTime(store: Store): Promise<number | undefined> {
  return (await selectEntries(store).orderBy("id").limit(1).executeTakeFirst())?.at;
}

/** The transactions that are booked in `block` or later. */
export async function getHashesSince(store: Store, { block }: { block: number }): Promise<Hash[]> {
  const query = selectRows(store, "ledger").select("hash").where("block", ">=", block);
  return (await query.execute()).flatMap(({ hash }) => hash ?? []);
}

/** The transactions that moved Yes shares. */
export async function listHashesOnYes(store: Store): Promise<Set<Hash | null>> {
  const rows = await selectRows(store, "ledger").select("hash").where("yes", "!=", "0").execute();
  return new Set(rows.map(({ hash }) => hash));
}

/** By market, all the shares that have come in, of either side. */
export async function sumSharesBought(store: Store): Promise<Map<Address | null, bigint>> {
  const rows = await selectRows(store, "ledger")
    .select(["market", "yes", "no"])
    .where((row) => row.or([row("yes", "!=", "0"), row("no", "!=", "0")]))
    .execute();
  const shares = new Map<Address | null, bigint>();
  for (const { market, yes, no } of rows)
    shares.set(market, (shares.get(market) ?? 0n) + max(0n, BigInt(yes)) + max(0n, BigInt(no)));
  return shares;
}

/** Oldest first, each with its market's title. */
export async function* readEntries(store: Store): AsyncGenerator<Entry & { title: string | null }> {
  const query = selectEntries(store).leftJoin("markets", onMarket("ledger")).select("title");
  for await (const row of readAll((after) => query.where("id", ">", after).orderBy("id")))
    yield { ...toEntry(row), title: row.title };
}

function selectEntries(store: Store) {
  return selectRows(store, "ledger").selectAll("ledger");
}

async function list(query: ReturnType<typeof selectEntries>): Promise<BookedEntry[]> {
  return (await query.execute()).map(toEntry);
}

function toEntry({ agent: _, ...row }: Tables["ledger"]): BookedEntry {
  const movement = mapMovement(row, (it) => BigInt(it ?? 0));
  return { ...row, ...movement, account: row.account as Entry["account"] };
}

/** `direction` is -1 when `entry` is the negation of one that is being taken back. */
async function apply(store: Store, entry: Entry, direction: 1n | -1n): Promise<void> {
  await totals.set(store, addEntry(await getTotals(store), entry));
  const { market, token, source, claim: id } = entry;
  if (source && id) {
    await updateClaim(store, { function: source, id }, ({ cost }) => ({
      cost: cost + entry.claimCost,
    }));
  }
  if (token) {
    await updateHeldToken(store, token, ({ amount, cost }) => ({
      amount: amount + entry.tokens,
      cost: cost + entry.tokenCost,
    }));
  }
  if (!market || (entry.yes === 0n && entry.no === 0n)) return;
  const returned = entry.account === "trading" ? amountOf(entry) : 0n;
  await movePosition(store, { ...entry, market, returned, direction });
}

function mapMovement<from, to>(
  movement: Record<keyof Movement, from>,
  map: (value: from) => to,
): Record<keyof Movement, to> {
  const entries = MOVEMENT_KEYS.map((key) => [key, map(movement[key])]);
  return Object.fromEntries(entries) as Record<keyof Movement, to>;
}
