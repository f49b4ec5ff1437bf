import type { Address } from "viem";
import type { Outcome } from "../../context.js";
import { listOpenPositions, toHolding } from "../../ledger/positions.js";
import { defineState } from "../../store/state.js";
import type { Store } from "../../store/store.js";
import { isEmpty, liquidityOf, type Pool, priceOf } from "../pool.js";
import type { LiveMarket } from "./readMarkets.js";

/**
 * A pool as it is on the chain, and as it would be if the agent's paper trades had been real. That
 * depends on where they stood in their blocks, so `paper` has the lowest and the highest price.
 */
export type PaperPool = { real: Pool; paper: Pool[] };

export type PaperPoolAt = PaperPool & { block: number };

/** As of the block of the agent's last order in each market. */
const traded = defineState<Record<Address, PaperPoolAt & { closesAt: number }>>("paperPools", {});

export async function findPaperPool(
  store: Store,
  market: Address,
): Promise<PaperPoolAt | undefined> {
  return (await traded.get(store))[market];
}

/** Also forgets the pools of markets that have closed and been settled. */
export async function savePaperPool(
  store: Store,
  { address, closesAt, now }: LiveMarket,
  { real, paper, block }: PaperPoolAt,
): Promise<void> {
  const held = new Set<string>((await listOpenPositions(store)).map(({ market }) => market));
  const kept = Object.entries(await traded.get(store)).filter(
    ([market, it]) => it.closesAt > now || held.has(market),
  );
  const byPrice = paper.toSorted((a, b) => priceOf(a, "yes") - priceOf(b, "yes"));
  const ends = byPrice.filter((_, index) => index === 0 || index === byPrice.length - 1);
  const pool = { real, paper: ends, block, closesAt };
  await traded.set(store, { ...Object.fromEntries(kept), [address]: pool });
}

/** `markets` as a paper agent has left them: with its shares, and with the prices that it has moved. */
export async function withPaperTrades(
  store: Store,
  markets: readonly LiveMarket[],
): Promise<LiveMarket[]> {
  const pools = await traded.get(store);
  const positions = new Map((await listOpenPositions(store)).map((it) => [it.market, it]));
  return markets.map((market) => {
    const { yes, no } = toHolding(positions.get(market.address));
    const saved = pools[market.address];
    // Its shares are worth least in the pool that it has moved least.
    const moved = (pool: Pool) => Math.abs(priceOf(pool, "yes") - priceOf(market.pool, "yes"));
    const [pool = market.pool] = saved
      ? follow(saved, market.pool).paper.toSorted((a, b) => moved(a) - moved(b))
      : [];
    return { ...market, pool, held: { yes, no } };
  });
}

/**
 * Does to the paper pools what took the real one to `real`. A trade in one outcome adds its amount
 * to the other's reserve, or takes it out, whatever the price: that reserve is `paidInto`. Where it
 * is not known, the change is taken for one purchase. Liquidity comes and goes in proportion.
 */
export function follow(last: PaperPool, real: Pool, paidInto?: Outcome): PaperPool {
  if (isSamePool(last.real, real)) return last;
  const side = paidInto ?? (real.yes * last.real.no > real.no * last.real.yes ? "yes" : "no");
  const paper = last.paper.map((pool) => {
    if (isEmpty(real) || isEmpty(last.real) || isSamePool(pool, last.real)) return real;
    const gap = ((pool[side] - last.real[side]) * liquidityOf(real)) / liquidityOf(last.real);
    const reserve = real[side] + gap;
    // A sale of more than the paper pool holds would have failed there.
    if (reserve <= 0n) return pool;
    const opposite = (real.yes * real.no) / reserve;
    return { ...real, yes: opposite, no: opposite, [side]: reserve };
  });
  return { real, paper };
}

export function isSamePool(a: Pool, b: Pool): boolean {
  return a.yes === b.yes && a.no === b.no;
}
