import type { WalletSnapshot } from "../chain/snapshot.js";
import { defineState } from "../store/state.js";
import type { Store } from "../store/store.js";
import { max, min, ONE, ratio, scale } from "../utils/amounts.js";
import { type BalanceSheet, getBalanceSheet } from "./balanceSheet.js";

/** Net worth counts open positions at cost here, so that a stranger's trade cannot move it. */
export type Watermark = {
  peak: bigint;
  worth: bigint;
  /** The ledger's totals when this was last moved. */
  deposits: bigint;
  withdrawals: bigint;
  /** Stays set until the operator lifts it. */
  isStopped: boolean;
};

/** `atRisk` is the part of `worth` that is in open bets, holdings and claims. `limit` is a share of the peak. */
type AtStake = { worth: bigint; atRisk: bigint; limit: number };

const watermark = defineState<Watermark>("watermark");
/** How far below its peak the wallet's last store left it, as a share, until the watermark has taken that in. */
const carriedFall = defineState<number>("carriedFall", 0);

/** Less room than this buys no bet that is worth its gas. */
const LEAST_ROOM = ONE / 20n;

/** What may still be staked, such that losing it and all that is open keeps within `limit` of the peak. */
export function getRoom({ peak, worth, atRisk, limit }: AtStake & { peak: bigint }): bigint {
  return worth - atRisk - (peak - scale(peak, limit));
}

/**
 * A deposit lifts the peak by its sum, and a withdrawal lowers it in proportion: neither is a result.
 * `fall` is the least share that `worth` is below the peak.
 */
export function moveWatermark(
  last: Watermark | undefined,
  now: AtStake & Pick<Watermark, "deposits" | "withdrawals"> & { fall?: number },
): Watermark {
  const { worth, atRisk, deposits, withdrawals, limit, fall = 0 } = now;
  const deposited = last ? deposits - last.deposits : 0n;
  let peak = last ? last.peak + max(0n, deposited) : worth;
  // While the books are being recovered, what has left stands as a negative deposit.
  const withdrawn = (last ? withdrawals - last.withdrawals : 0n) + max(0n, -deposited);
  if (withdrawn > 0n) peak = worth > 0n ? (peak * worth) / (worth + withdrawn) : 0n;
  if (withdrawn < 0n) peak -= withdrawn;
  peak = max(peak, fall > 0 && fall < 1 ? scale(worth, 1 / (1 - fall)) : worth);

  // While something is open, it may yet win the room back.
  const least = atRisk > 0n ? 0n : min(LEAST_ROOM, scale(peak, limit) / 4n);
  const isPast = limit < 1 && peak > 0n && getRoom({ peak, worth, atRisk: 0n, limit }) < least;
  return { peak, worth, deposits, withdrawals, isStopped: (last?.isStopped ?? false) || isPast };
}

/** Where the watermark would stand on that balance sheet. Stores nothing. */
export async function previewDrawdown(
  store: Store,
  { sheet, limit }: { sheet: BalanceSheet; limit: number },
): Promise<Watermark> {
  return moveWatermark(await watermark.get(store), {
    worth: sheet.netWorthAtCost,
    atRisk: sheet.atRisk,
    limit,
    fall: await carriedFall.get(store),
    deposits: sheet.totals.deposit,
    withdrawals: -sheet.totals.withdrawal,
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
    await carriedFall.set(store, undefined);
    return next;
  });
}

/**
 * Takes a deposit that turns out to be income out of the peak. The peak stays at `highest`, the most
 * that the agent has been worth since the payment, so that naming it late hides no fall.
 */
export async function takeBackDeposit(
  store: Store,
  { amount, highest }: { amount: bigint; highest: bigint },
): Promise<void> {
  const last = await watermark.get(store);
  if (!last) return;
  const peak = max(last.peak - amount, min(last.peak, highest));
  await watermark.set(store, { ...last, peak, deposits: last.deposits - amount });
}

export async function isDrawnDown(store: Store): Promise<boolean> {
  return (await watermark.get(store))?.isStopped ?? false;
}

/** How far net worth last stood below its peak, as a share. */
export async function getFall(store: Store): Promise<number> {
  const { peak = 0n, worth = 0n } = (await watermark.get(store)) ?? {};
  return Math.max(peak > 0n ? 1 - ratio(worth, peak) : 0, await carriedFall.get(store));
}

/** Takes on another store's fall, so that a restore or a move makes no room for bets. */
export async function keepFall(store: Store, fall: number): Promise<void> {
  if (fall > (await getFall(store))) await carriedFall.set(store, fall);
}

/** Stops new bets wherever net worth stands. */
export async function keepStopped(store: Store): Promise<void> {
  const blank = { peak: 0n, worth: 0n, deposits: 0n, withdrawals: 0n };
  await watermark.set(store, { ...blank, ...(await watermark.get(store)), isStopped: true });
}

/** Lifts a stop, and measures the next fall from here. A peak that has stopped nothing stays. */
export async function forgiveDrawdown(store: Store): Promise<void> {
  if (!(await isDrawnDown(store))) return;
  await watermark.set(store, undefined);
  await carriedFall.set(store, undefined);
}
