import type { Settings } from "../settings/load.js";
import type { Store } from "../store/store.js";
import { max, min, showXdai } from "../utils/amounts.js";
import type { BalanceSheet } from "./balanceSheet.js";
import { getRoom, previewDrawdown } from "./drawdown.js";

/** What the settings let be lost from here if every bet loses, in wei, with open bets, holdings and claims at cost. */
export type WorstCase = {
  /** The open bets, a day's stakes, and a day's gas and thinking. */
  inADay: bigint;
  /** The fall at which `MAX_DRAWDOWN` stops new bets. */
  beforeStop: bigint;
  /** All that bets can lose. It is more than `beforeStop` only where more than that is open. */
  afterStop: bigint;
};

export function measureWorstCase(
  settings: Settings,
  now: { sheet: Pick<BalanceSheet, "netWorthAtCost" | "atRisk">; peak: bigint; isStopped: boolean },
): WorstCase {
  const { peak, isStopped } = now;
  const { netWorthAtCost, atRisk } = now.sheet;
  const worth = max(0n, netWorthAtCost);
  const costs = settings.MAX_DAILY_GAS_XDAI + settings.MAX_DAILY_THINKING_XDAI;
  const room = getRoom({ peak, worth, atRisk: 0n, limit: settings.MAX_DRAWDOWN });
  const beforeStop = isStopped ? 0n : max(0n, room);
  const afterStop = min(worth, max(atRisk, beforeStop));
  // Claims have no daily cap: one that is lost makes room for the next.
  const staked = settings.MAX_CLAIM_XDAI > 0n ? afterStop : atRisk + settings.MAX_DAILY_XDAI;
  return { inADay: min(worth, min(afterStop, staked) + costs), beforeStop, afterStop };
}

export async function getWorstCase(
  { settings, store }: { settings: Settings; store: Store },
  sheet: BalanceSheet,
): Promise<WorstCase> {
  const watermark = await previewDrawdown(store, { sheet, limit: settings.MAX_DRAWDOWN });
  return measureWorstCase(settings, { sheet, ...watermark });
}

export function describeWorstCase({ inADay, afterStop }: WorstCase): string {
  return `${showXdai(inADay)} xDAI can be lost in a day, gas and thinking included. Bets can lose ${showXdai(afterStop)} in all, the open ones included.`;
}
