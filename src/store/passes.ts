import type { Address } from "viem";
import { inChunks } from "../utils/inChunks.js";
import { DAY } from "../utils/time.js";
import type { Tables } from "./schema.js";
import { type Store, selectRows } from "./store.js";

type Reasoned = { reason: (typeof REASONS)[number] };
export type StoredPass = Omit<Tables["passes"], "agent"> & Reasoned;

/** How long after its market's close a reason is kept. */
export const PASS_DAYS = 30;

/** In the order of how near a market came to a bet. */
const REASONS = [
  "filter",
  "too-late",
  "no-view",
  "no-trust",
  "declined",
  "too-little-edge",
  "limit",
  "failed",
] as const;

export function findPass(store: Store, market: Address): Promise<StoredPass | undefined> {
  return selectPasses(store).where("market", "=", market).executeTakeFirst();
}

/** Of the markets that are open at the chain time `now`. */
export async function getOpenPasses(
  store: Store,
  { now }: { now: number },
): Promise<Map<Address, StoredPass>> {
  const rows = await selectPasses(store).where("closesAt", ">", now).execute();
  return new Map(rows.map((row) => [row.market, row]));
}

/** Those noted after the chain time `since`, of markets that got no bet later. The commonest first. */
export async function countPasses(
  store: Store,
  { since }: { since: number },
): Promise<(Pick<StoredPass, "reason" | "name"> & { markets: number })[]> {
  const rows = await selectRows(store, "passes")
    .leftJoin("positions", (join) =>
      join
        .onRef("positions.agent", "=", "passes.agent")
        .onRef("positions.market", "=", "passes.market"),
    )
    .select(({ fn }) => ["reason", "name", fn.countAll().as("markets")])
    .where("at", ">", since)
    .where("positions.market", "is", null)
    .groupBy(["reason", "name"])
    .orderBy("markets", "desc")
    .orderBy("reason")
    .$narrowType<Reasoned>()
    .execute();
  return rows.map((row) => ({ ...row, markets: Number(row.markets) }));
}

/**
 * A market keeps the reason that came nearest to a bet: that one forecaster is silent or untrusted
 * does not explain why another's bet was not placed.
 */
export async function savePasses(
  store: Store,
  { passes, now }: { passes: readonly Omit<StoredPass, "at">[]; now: number },
): Promise<void> {
  if (passes.length === 0) return;
  const known = await getOpenPasses(store, { now });
  const news = passes.filter(({ market, reason, name }) => {
    const last = known.get(market);
    if (reason === last?.reason) return name !== null && name !== last.name;
    return !last || REASONS.indexOf(reason) > REASONS.indexOf(last.reason);
  });
  if (news.length === 0) return;
  await store.transaction(async ({ db, agent }) => {
    const own = db.deleteFrom("passes").where("agent", "=", agent);
    await own.where("closesAt", "<", now - PASS_DAYS * DAY).execute();
    for (const chunk of inChunks(news, 500)) {
      const markets = chunk.map(({ market }) => market);
      await own.where("market", "in", markets).execute();
      const rows = chunk.map((pass) => ({ ...pass, agent, at: now }));
      await db.insertInto("passes").values(rows).execute();
    }
  });
}

function selectPasses(store: Store) {
  return selectRows(store, "passes").selectAll().$narrowType<Reasoned>();
}
