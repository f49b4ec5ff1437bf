import type { Head } from "../../chain/rpc.js";
import { getTotals } from "../../ledger/ledger.js";
import { fillHistory } from "../../markets/history.js";
import { openPanel } from "../../trading/panel.js";
import { showXdai } from "../../utils/amounts.js";
import { hasUnfinishedApprovals, revokeApprovals } from "../../wallet/approvals.js";
import { holdFloat, isFloatShort, noteFloat, planFloat, releaseFloat } from "../../wallet/float.js";
import { type AgentRuntime, openSession, using } from "../session/session.js";
import type { WatcherTurn } from "./betEarly.js";

/** No market is looked for meanwhile, so a long history is left to the wakings. */
const HISTORY_SECONDS = 3;

/**
 * Does beforehand what a bet would have to wait for: reads the newest outcomes, works out each free
 * forecaster's trust, and wraps xDAI. It also takes back the approval of a buy that failed. Returns
 * why no bet can be earned, if none can. It `isQuiet` if the last bet was a while ago.
 */
export async function getReady(
  runtime: AgentRuntime,
  { marketClient, ...turn }: WatcherTurn,
  { head, isQuiet }: { head: Head; isQuiet: boolean },
): Promise<string | undefined> {
  const { settings, store, extensions } = runtime;
  await fillHistory(marketClient, { head, seconds: HISTORY_SECONDS });
  const panel = await openPanel(runtime, { extensions, now: head.time });
  const stakers = panel.getStakers({ role: "upkeep" });
  const free = panel.members.filter(({ name, isFree }) => isFree && stakers.includes(name));
  let isTrusted = false;
  for (const { name } of free) if ((await panel.getTrust(name)).weight > 0) isTrusted = true;
  if (!isTrusted) {
    await releaseFloat(store);
    return free.length === 0
      ? "FORECASTERS names no free forecaster, so the watcher places no bets. Add base-rate to it."
      : "No free forecaster has earned trust yet, so the watcher places no bets. `tardigrade forecasters` shows their records.";
  }

  await panel.getHistory();
  await holdFloat(store, settings);
  const isShort = isFloatShort(await getTotals(store), { limits: settings, isQuiet });
  if (!isShort && !(await hasUnfinishedApprovals(store))) return undefined;
  const opening = openSession(runtime, { ...turn, rpc: marketClient.rpc, purpose: "spend" });
  await using(opening, async ({ wallet, upkeep }) => {
    await revokeApprovals({ wallet, rpc: marketClient.rpc, store }, upkeep);
    if (!isShort) return;
    const entries = await wallet.pay(upkeep, async (snapshot) => {
      await noteFloat(store, snapshot, settings);
      return planFloat(snapshot, settings);
    });
    const entry = entries.at(-1);
    if (!entry) return;
    const text = `Wrapped ${showXdai(entry.wxdai)} xDAI, to have it at hand for the next bets.`;
    runtime.emit({ type: "upkeep", text });
  });
  return undefined;
}
