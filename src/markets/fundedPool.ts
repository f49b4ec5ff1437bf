import type { Address } from "viem";
import { describeError } from "../errors.js";
import { DUST } from "../ledger/positions.js";
import { defineState } from "../store/state.js";
import type { Store } from "../store/store.js";
import { max, min, ONE } from "../utils/amounts.js";
import type { MarketClient } from "./client.js";
import { movePool, scanMoves } from "./omen/pricePath.js";
import type { LiveMarket } from "./omen/readMarkets.js";
import { liquidityOf, type Pool } from "./pool.js";

/**
 * A market's pool as it would be if no liquidity had been removed, as of `block`: at its greatest
 * depth, and at the last price that had liquidity behind it. `isDrained` once the real one has none.
 */
type FundedPool = { pool: Pool; block: number; isDrained: boolean };

export type FundedMarket = LiveMarket & { funded?: FundedPool | undefined };

const lastSeen = defineState<Record<Address, FundedPool>>("fundedPools");

/** Adds its funded pool to each of `markets`, read at `block`. Only a drain costs a look at the logs. */
export async function withFundedPools(
  client: MarketClient,
  { markets, block }: { markets: readonly LiveMarket[]; block: number },
): Promise<FundedMarket[]> {
  const seen = markets.length > 0 ? await lastSeen.get(client.store) : undefined;
  const funded: FundedMarket[] = [];
  for (const market of markets) {
    const last = seen?.[market.address];
    const found = await findFundedPool(client, { market, last, block }).catch((error) => {
      client.signal?.throwIfAborted();
      client.notice(
        `The last price of ${market.handle} could not be read: ${describeError(error)}`,
      );
    });
    funded.push({ ...market, funded: found ?? last });
  }
  return funded;
}

/** Keeps the funded pools of `markets`, and with `only` forgets all others. */
export async function saveFundedPools(
  store: Store,
  { markets, only = false }: { markets: readonly FundedMarket[]; only?: boolean },
): Promise<void> {
  const before = await lastSeen.get(store);
  if (!before && markets.length === 0) return;
  const seen = only ? {} : { ...before };
  for (const { address, funded } of markets) if (funded) seen[address] = funded;
  await lastSeen.set(store, seen);
}

/** `undefined` where it is not needed, or the logs do not tell. */
async function findFundedPool(
  client: MarketClient,
  { market, last, block }: { market: LiveMarket; last: FundedPool | undefined; block: number },
): Promise<FundedPool | undefined> {
  if (market.answer) return undefined;
  // A few cents move a shallower pool anywhere, so its price says nothing.
  const shallowest = (client.rules.MIN_LIQUIDITY_XDAI * ONE) / market.rate;
  const pools = [market.pool];
  const known = last ? liquidityOf(last.pool) : 0n;
  const hasPrice = (pool: Pool, depth: bigint) =>
    liquidityOf(pool) >= max(DUST, min(shallowest, depth));

  const isDrained = !hasPrice(market.pool, last ? known : shallowest);
  if (isDrained && last?.isDrained) return { ...last, block };
  if (isDrained) {
    const from = last ? last.block + 1 : market.block;
    const moves = await scanMoves(client, { markets: [market.address], from, to: block });
    let pool: Pool | undefined = market.pool;
    for (const { changes } of moves.reverse()) {
      const undone = changes.map((it) => -it);
      pool = movePool(pool, undone, market);
      if (!pool) return undefined;
      pools.push(pool);
    }
  }
  const depth = pools.reduce((deepest, pool) => max(deepest, liquidityOf(pool)), known);
  const priced = pools.find((pool) => hasPrice(pool, depth));
  if (!priced) return undefined;
  const deepen = (reserve: bigint) => (reserve * depth) / liquidityOf(priced);
  const pool = { ...priced, yes: deepen(priced.yes), no: deepen(priced.no) };
  return { pool, block, isDrained: priced !== market.pool };
}
