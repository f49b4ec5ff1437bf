import type { Address } from "viem";
import { inChunks } from "../utils/inChunks.js";
import type { Tables } from "./schema.js";
import { type Store, selectRows } from "./store.js";

/** What never changes about a market. Only the chain's own logs put one in the catalogue. */
export type Market = Tables["markets"];

function selectMarkets(store: Store) {
  return selectRows(store, "markets").selectAll();
}

/** By its address or its handle. */
export function findInCatalogue(
  store: Store,
  key: { address: Address } | { handle: string },
): Promise<Market | undefined> {
  return selectMarkets(store)
    .where((row) => row.and(key))
    .executeTakeFirst();
}

/** A market that is known to be in the catalogue. */
export function getMarket(store: Store, address: Address): Promise<Market> {
  return selectMarkets(store).where("address", "=", address).executeTakeFirstOrThrow();
}

/** Those of `addresses` that the catalogue holds. */
export async function getMarkets(store: Store, addresses: readonly Address[]): Promise<Market[]> {
  const chunks = inChunks(addresses, 500).map((chunk) =>
    selectMarkets(store).where("address", "in", chunk).execute(),
  );
  return (await Promise.all(chunks)).flat();
}

/** Those of `markets` that it does not. */
export async function findUnknown<market extends { address: Address }>(
  store: Store,
  markets: readonly market[],
): Promise<market[]> {
  const addresses = markets.map(({ address }) => address);
  const known = new Set((await getMarkets(store, addresses)).map(({ address }) => address));
  return markets.filter(({ address }) => !known.has(address));
}

/** The sound markets that close after the chain time `now`, soonest first. */
export function listOpenMarkets(store: Store, { now }: { now: number }): Promise<Market[]> {
  return selectMarkets(store)
    .where("closesAt", ">", now)
    .where("flaw", "is", null)
    .orderBy("closesAt")
    .orderBy("address")
    .execute();
}

/** The sound markets, created at or after `since`, that the history does not have. */
export function listUnrecorded(
  store: Store,
  { since }: { since: number },
): Promise<Pick<Market, "address" | "block" | "collateral">[]> {
  return selectRows(store, "markets")
    .select(["address", "block", "collateral"])
    .leftJoin("pastMarkets", (join) =>
      join.onRef("pastMarkets.agent", "=", "markets.agent").onRef("market", "=", "address"),
    )
    .where("createdAt", ">=", since)
    .where("flaw", "is", null)
    .where("market", "is", null)
    .execute();
}

/** Returns whether the market went in without a flaw. */
export async function addMarket(
  store: Store,
  found: Omit<Market, "agent" | "handle">,
): Promise<boolean> {
  return store.transaction(async (store) => {
    const find = (column: "handle" | "yesId", value: string) =>
      selectMarkets(store).where(column, "=", value).executeTakeFirst();
    let digits = 6;
    const handle = () => `m${found.address.slice(2, 2 + digits).toLowerCase()}`;
    while (digits < 40 && (await find("handle", handle()))) digits += 2;
    // Two pools on one condition trade the same tokens, and would count one holding twice.
    const twin = found.flaw ? undefined : await find("yesId", found.yesId);
    const market =
      twin && twin.address !== found.address
        ? { ...found, yesId: "", noId: "", flaw: `it repeats the market ${twin.handle}` }
        : found;
    await store.db
      .insertInto("markets")
      .values({ ...market, agent: store.agent, handle: handle() })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
    return !market.flaw;
  });
}
