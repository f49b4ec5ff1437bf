import type { Address, Hash } from "viem";
import { countSpanning } from "../../../chain/depth.js";
import { contracts } from "../../../chain/gnosis.js";
import type { Head } from "../../../chain/rpc.js";
import { DAY } from "../../../utils/time.js";
import type { FoundTransaction, LedgerGap, Stretch } from "../../../wallet/transactions/gap.js";
import type { MarketClient } from "../../client.js";

/** The books of a new store wait for a search of this many idle days, or `LOOKBACK_DAYS`. */
const MIN_IDLE_DAYS = 90;

/** `reach` is how many blocks a search goes back from the oldest transaction that it knows. */
export type Bounds = { gap: LedgerGap; reach: number };

export type GapProgress = Bounds & {
  head: Head;
  /** In the ledger, or found. */
  known: Set<Hash>;
};

/** The `reach` of a search that the books wait for: by the pace of today, or before the oldest found. */
export async function idleBlocks(
  { rpc, rules }: MarketClient,
  { gap, head }: Pick<GapProgress, "gap" | "head">,
): Promise<number> {
  const seconds = Math.max(MIN_IDLE_DAYS, rules.LOOKBACK_DAYS) * DAY;
  const oldest = gap.found.toSorted((a, b) => a.block - b.block).slice(0, 1);
  const ends = [head, ...oldest.map(({ block, at }) => ({ number: block, time: at }))];
  return Math.max(
    ...(await Promise.all(ends.map((head) => countSpanning(rpc, { head, seconds })))),
  );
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

export async function addFound(
  { rpc }: MarketClient,
  { gap, head, known }: GapProgress,
  found: FoundTransaction,
): Promise<void> {
  for (const address of listPartners(found)) {
    // The factory makes clones of one contract. Nothing else is worth a search of its logs.
    const isPool =
      address in gap.pools ||
      (await rpc.client.getCode({ address, blockNumber: BigInt(head.number) }))?.includes(
        contracts.marketImplementation.slice(2).toLowerCase(),
      );
    if (isPool) gap.pools[address] = Math.min(gap.pools[address] ?? found.block, found.block);
  }
  known.add(found.hash);
  gap.found.push(found);
}

/** Whom a transaction traded with or approved. */
export function listPartners(found: FoundTransaction): Address[] {
  const { counterparty, wxdai, sdai, payees = [] } = found;
  const spenders = payees.flatMap(({ to, isApproval }) => (isApproval ? to : []));
  return counterparty && wxdai + sdai !== 0n ? [counterparty, ...spenders] : spenders;
}
