import { hasModel } from "../../llm/models.js";
import { forecastFailure, searchFailure } from "../../llm/outages.js";
import { getDiscoveryState } from "../../markets/venue.js";
import { listFullWakings, type WakingRecord } from "../../memory/history/wakings.js";
import { findSearch } from "../../research/search.js";
import type { Runtime } from "../../runtime.js";
import { getActiveAlerts } from "../../store/alerts.js";
import { defineOutage } from "../../store/outage.js";
import type { Store } from "../../store/store.js";
import { watch } from "./alerts.js";
import { findChatUser } from "./channels.js";

/** Trouble is worth an alert once it has lasted for this many wakings. */
const WAKINGS = 3;
/** While one of these alerts holds, the wallet is not tended, however well a waking ends. */
export const UNTENDED: readonly string[] = [
  "dear-gas",
  "no-gas",
  "stuck-transaction",
  "upkeep",
  "blind",
];

const discoveryFailure = defineOutage("discoveryOutage");
const discoveryLag = defineOutage("discoveryLag");

const OUTAGES = [
  ["search-down", searchFailure, "web search has failed, so forecasts have no news to go by."],
  ["model-down", forecastFailure, "the model has given no forecast."],
  ["blind", discoveryFailure, "the search for new markets has failed. Check RPC_URL."],
  [
    "behind",
    discoveryLag,
    "the search for markets has been behind, and may miss some. `tardigrade doctor` says how far.",
  ],
] as const;

/** Alerts on trouble that outlasts a waking. It is called once for each, after it is recorded. */
export async function checkHealth(runtime: Runtime): Promise<void> {
  const latest = await listFullWakings(runtime.store, { limit: WAKINGS });
  await watch(
    runtime,
    "failing",
    latest.length === WAKINGS &&
      latest.every(isFutile) &&
      `The last ${WAKINGS} wakings have failed. The latest: ${latest[0]?.reason}`,
  );
  if (!["paused", "failed"].includes(latest[0]?.outcome ?? "")) await noteDiscovery(runtime);
  if (!findSearch(runtime.settings)) await searchFailure.clear(runtime.store);
  if (!hasModel(runtime.settings)) await forecastFailure.clear(runtime.store);
  if (!findChatUser(runtime.settings)) await watch(runtime, "chat", false);
  for (const [key, outage, text] of OUTAGES) {
    const { wakings = 0, reason } = (await outage.tally(runtime.store)) ?? {};
    await watch(
      runtime,
      key,
      wakings >= WAKINGS && `For ${wakings} wakings, ${text} ${reason}`.trim(),
    );
  }
  await watch(runtime, "play-money", runtime.playMoneyWarning ?? false);
}

/** Whether the newest waking has earned a heartbeat. `isOverrun` means that its time ran out. */
export async function wasTended(
  store: Store,
  { isOverrun }: { isOverrun: boolean },
): Promise<boolean> {
  const [waking] = await listFullWakings(store, { limit: 1 });
  if (!waking || isFutile(waking) || (isOverrun && waking.steps === 0)) return false;
  return !(await getActiveAlerts(store)).some(
    ({ key }) => key === "play-money" || UNTENDED.includes(key),
  );
}

async function noteDiscovery({ settings, store, scrub }: Runtime): Promise<void> {
  const { isCaughtUp, failure } = await getDiscoveryState({ store, rules: settings });
  await (failure ? discoveryFailure.note(store, scrub(failure)) : discoveryFailure.clear(store));
  // With a subgraph, old logs need not be read.
  const isBehind = !isCaughtUp && !failure && !settings.SUBGRAPH_URL;
  await (isBehind ? discoveryLag.note(store, "") : discoveryLag.clear(store));
}

function isFutile({ outcome, steps }: WakingRecord): boolean {
  if (outcome === "budget") return steps === 0;
  return outcome === "failed" || outcome === "stuck" || outcome === null;
}
