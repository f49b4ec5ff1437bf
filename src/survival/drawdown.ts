import type { WalletSnapshot } from "../chain/snapshot.js";
import type { BalanceSheet } from "../ledger/balanceSheet.js";
import { getBalanceSheet } from "../ledger/balanceSheet.js";
import { defineState } from "../store/state.js";
import type { Store } from "../store/store.js";
import { max, scale } from "../utils/amounts.js";

/** Net worth counts open positions at cost here, so that a stranger's trade cannot stop the agent. */
export type Watermark = {
  peak: bigint;
  worth: bigint;
  /** The ledger's totals when this was last moved. */
  deposits: bigint;
  withdrawals: bigint;
  /** Stays set until the operator resumes. */
  isStopped: boolean;
};

const watermark = defineState<Watermark>("watermark");

/** A deposit lifts the peak by its sum, and a withdrawal lowers it in proportion: neither is a result. */
export function moveWatermark(
  last: Watermark | undefined,
  now: Pick<Watermark, "worth" | "deposits" | "withdrawals"> & { limit: number },
): Watermark {
  const { worth, deposits, withdrawals, limit } = now;
  const deposited = last ? deposits - last.deposits : 0n;
  let peak = last ? last.peak + max(0n, deposited) : worth;
  // While a store is being mended, what has left stands as a negative deposit.
  const withdrawn = (last ? withdrawals - last.withdrawals : 0n) + max(0n, -deposited);
  if (withdrawn > 0n) peak = worth > 0n ? (peak * worth) / (worth + withdrawn) : 0n;
  if (withdrawn < 0n) peak -= withdrawn;
  peak = max(peak, worth);
  const isPast = limit < 1 && peak > 0n && peak - worth > scale(peak, limit);
  return { peak, worth, deposits, withdrawals, isStopped: (last?.isStopped ?? false) || isPast };
}

/** Where the watermark would stand on that balance sheet. Stores nothing. */
export async function previewDrawdown(
  store: Store,
  { sheet: { netWorthAtCost, totals }, limit }: { sheet: BalanceSheet; limit: number },
): Promise<Watermark> {
  return moveWatermark(await watermark.get(store), {
    worth: netWorthAtCost,
    limit,
    deposits: totals.deposit,
    withdrawals: -totals.withdrawal,
  });
}

/** Moves the watermark to a reconciled `snapshot`. */
export async function watchDrawdown(
  store: Store,
  { snapshot, limit }: { snapshot: WalletSnapshot; limit: number },
): Promise<Watermark> {
  return store.transaction(async (store) => {
    const sheet = await getBalanceSheet(store, { snapshot });
    const next = await previewDrawdown(store, { sheet, limit });
    await watermark.set(store, next);
    return next;
  });
}

export async function isDrawnDown(store: Store): Promise<boolean> {
  return (await watermark.get(store))?.isStopped ?? false;
}

/** Stops new bets until `resume`, wherever net worth stands. */
export async function keepStopped(store: Store): Promise<void> {
  const blank = { peak: 0n, worth: 0n, deposits: 0n, withdrawals: 0n };
  await watermark.set(store, { ...blank, ...(await watermark.get(store)), isStopped: true });
}

/** Lifts a stop, and measures the next fall from here. A peak that has stopped nothing stays. */
export async function forgiveDrawdown(store: Store): Promise<void> {
  if (await isDrawnDown(store)) await watermark.set(store, undefined);
}

/** The net worth that a fall is measured from. 0 until there is one. */
export async function getPeak(store: Store): Promise<bigint> {
  return (await watermark.get(store))?.peak ?? 0n;
}
