import type { Address, Hash } from "viem";
import { onMarket } from "../store/onMarket.js";
import type { Tables } from "../store/schema.js";
import { type Store, selectRows } from "../store/store.js";
import { ONE } from "../utils/amounts.js";
import { inChunks } from "../utils/inChunks.js";
import { type PricePath, UNOPENED } from "./omen/pricePath.js";
import { categoryOf } from "./omen/question.js";
import type { PastMarket } from "./pastMarket.js";

/** How far a market's history has come. It is listed from `open` on. */
export const STAGES = { unread: 0, open: 1, closed: 2, final: 3 } as const;

type PastRow = Tables["pastMarkets"];

/** A market whose price path is still being read. */
export type FollowedMarket = Pick<PastRow, "market" | "stage" | "path" | "settledPath"> &
  Record<"readTo" | "createdAt" | "closesAt" | "yesIndex", number>;

function selectPast(store: Store) {
  return selectRows(store, "pastMarkets").innerJoin("markets", onMarket("pastMarkets"));
}

/**
 * The markets created at or after the chain time `since` whose prices are known, oldest first. Those
 * that were final before `finalSince` are left out.
 */
export async function listHistory(
  store: Store,
  { since, finalSince = 0 }: { since: number; finalSince?: number },
): Promise<PastMarket[]> {
  const rows = await selectPast(store)
    .select(["address", "title", "question", "creator", "createdAt", "closesAt", "fee"])
    .select(["path", "rate", "outcome", "finalAt"])
    // Given a range of stages, SQLite would go by their index, and so read every market.
    .where("stage", "!=", STAGES.unread)
    .where("createdAt", ">=", Math.ceil(Math.max(0, since)))
    .where((row) => row.or([row("finalAt", "is", null), row("finalAt", ">=", finalSince)]))
    .orderBy("createdAt")
    .orderBy("block")
    .orderBy("address")
    .$narrowType<{ createdAt: number }>()
    .execute();
  return rows.map(({ title, question, fee, path, rate, outcome, finalAt, ...market }) => {
    const { prices, liquidity, emptyFrom }: PricePath = JSON.parse(path);
    return {
      ...market,
      question: title,
      category: categoryOf({ question }),
      liquidity: (BigInt(liquidity) * BigInt(rate)) / ONE,
      fee: BigInt(fee),
      prices,
      emptyFrom,
      final: outcome && finalAt ? { outcome, at: finalAt } : undefined,
    };
  });
}

/** When the oldest of the newest `count` final markets was created. `since`, if that is later. */
export async function findLatestFinals(
  store: Store,
  { count, since }: { count: number; since: number },
): Promise<number> {
  const oldest = await selectPast(store)
    .select("createdAt")
    .where("createdAt", ">=", Math.ceil(since))
    .where("outcome", "is not", null)
    .orderBy("createdAt", "desc")
    .limit(1)
    .offset(count - 1)
    .executeTakeFirst();
  return oldest?.createdAt ?? since;
}

/** Changes whenever a market enters the history, closes or becomes final. */
export async function getHistoryVersion(store: Store): Promise<number> {
  const { version } = await selectRows(store, "pastMarkets")
    .select(({ fn }) => fn.sum("stage").as("version"))
    .executeTakeFirstOrThrow();
  return Number(version ?? 0);
}

/** `rate` is what a unit of its collateral is worth, in wei of xDAI. */
export async function addPastMarkets(
  { db, agent }: Store,
  markets: readonly { address: Address; block: number; rate: bigint }[],
): Promise<void> {
  const rows = markets.map(({ address, block, rate }) => ({
    agent,
    market: address,
    stage: STAGES.unread,
    readTo: block - 1,
    rate: `${rate}`,
    path: JSON.stringify(UNOPENED),
  }));
  for (const chunk of inChunks(rows, 500))
    await db
      .insertInto("pastMarkets")
      .values([...chunk])
      .onConflict((conflict) => conflict.doNothing())
      .execute();
}

/** Those that have been read furthest first. */
export function listFollowed(store: Store): Promise<FollowedMarket[]> {
  return selectPast(store)
    .select(["market", "stage", "path", "settledPath", "readTo"])
    .select(["createdAt", "closesAt", "yesIndex"])
    .where("readTo", "is not", null)
    .orderBy("readTo", "desc")
    .$narrowType<{ readTo: number; createdAt: number }>()
    .execute();
}

/** The markets that closed after `since` and have no final answer. */
export function listUnanswered(
  store: Store,
  { since }: { since: number },
): Promise<{ market: Address; questionId: Hash; yesIndex: number }[]> {
  return selectPast(store)
    .select(["market", "questionId", "yesIndex"])
    .where("stage", "=", STAGES.closed)
    .where("closesAt", ">=", since)
    .execute();
}

export async function updatePastMarkets(
  { db, agent }: Store,
  { markets, ...changes }: Partial<PastRow> & { markets: readonly Address[] },
): Promise<void> {
  for (const chunk of inChunks(markets, 500))
    await db
      .updateTable("pastMarkets")
      .set(changes)
      .where("agent", "=", agent)
      .where("market", "in", chunk)
      .execute();
}
