import { followsChain } from "../../chain/gnosis.js";
import { listWakings } from "../../memory/history/wakings.js";
import { getActiveAlerts } from "../../store/alerts.js";
import { isLeased, walletName } from "../../store/lease.js";
import type { Store } from "../../store/store.js";
import { DAY } from "../../utils/time.js";
import { ALL_OUT_ALERT, paused } from "../../wallet/stops.js";

const SILENT_DAYS = 2;

/** What every view lists with the alerts, though no waking could raise it: a stopped schedule, for one. */
export async function findConcerns(store: Store, network: string): Promise<string[]> {
  // Asked first, so that a waking which ends meanwhile is not taken for cut short.
  const isRunning = await isLeased(store, walletName(network, store));
  const [last] = await listWakings(store, { limit: 1 });
  const isAllOut = (await getActiveAlerts(store)).some(({ key }) => key === ALL_OUT_ALERT);
  // Of an agent that is paused or emptied, the operator expects nothing for now.
  if (!last || isAllOut || (await paused.get(store))) return [];
  const { id, outcome, reason, startedAt } = last;
  const days = Math.floor((Date.now() - startedAt) / 1000 / DAY);
  if (followsChain(network) && days >= SILENT_DAYS)
    return [`It has not woken for ${days} days. Check that its schedule is running.`];
  if (outcome === null && !isRunning)
    return [`Waking ${id} was cut short. The next one settles whatever it left in flight.`];
  return outcome === "failed"
    ? [`Its last waking, number ${id}, failed. ${reason ?? ""}`.trim()]
    : [];
}
