import type { Hash } from "viem";
import { BLOCK_SECONDS } from "../../../chain/gnosis.js";
import type { Head } from "../../../chain/rpc.js";
import { DAY } from "../../../utils/time.js";
import type { FoundTransaction, LedgerGap, Stretch } from "../../../wallet/transactions/gap.js";
import type { MarketClient } from "../client.js";

/** The books of a new store wait for a search of this many idle days, or `LOOKBACK_DAYS`. */
const MIN_IDLE_DAYS = 90;

/** `reach` is how many blocks a search goes back from the oldest transaction that it knows. */
export type Bounds = { gap: LedgerGap; reach: number };

export type GapProgress = Bounds & { head: Head /** In the ledger, or found. */; known: Set<Hash> };

/** The `reach` of a search that the books wait for. */
export function idleBlocks({ LOOKBACK_DAYS }: MarketClient["rules"]): number {
  return Math.ceil((Math.max(MIN_IDLE_DAYS, LOOKBACK_DAYS) * DAY) / BLOCK_SECONDS);
}

/** How many blocks' logs are still to be read, at most. */
export function countUnread(bounds: Bounds): number {
  const unread = bounds.gap.stretches.map((it) => it.nextBlock - floorOf(it, bounds) + 1);
  return unread.reduce((total, blocks) => total + Math.max(0, blocks), 0);
}

export function isUnread(stretch: Stretch, bounds: Bounds): boolean {
  return stretch.nextBlock >= floorOf(stretch, bounds);
}

function floorOf({ from, to }: Stretch, { gap, reach }: Bounds): number {
  if (from > 0 || gap.afterId > 0) return from;
  const oldest = gap.found.reduce((block, it) => Math.min(block, it.block), to);
  return Math.max(0, oldest - reach);
}

export function addFound({ gap, known }: GapProgress, found: FoundTransaction): void {
  known.add(found.hash);
  gap.found.push(found);
  const { counterparty: pool, block, wxdai, sdai } = found;
  if (pool && wxdai + sdai !== 0n) gap.pools[pool] = Math.min(gap.pools[pool] ?? block, block);
}
