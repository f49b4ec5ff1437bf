import type { Address } from "viem";
import { profitOf } from "../../ledger/books.js";
import type { Tier } from "../../ledger/runway.js";
import { formatAdvice, selectAgent } from "../../settings/formatCommand.js";
import type { Settings } from "../../settings/load.js";
import { getActiveAlerts } from "../../store/alerts.js";
import { showXdai } from "../../utils/amounts.js";
import { getStops, paused, type Stop, windingDown } from "../../wallet/stops.js";
import { findConcerns } from "../alerts/concerns.js";
import { getLastStatus, type LastStatus } from "./lastStatus.js";
import type { Subject } from "./openReports.js";
import { pageWakings } from "./wakings.js";

/** One agent at a glance. Money is in wei. What it has yet to measure is `undefined`. */
export type Summary = {
  name: string;
  network: string;
  address: Address;
  /** When it last looked at the chain, which is what its figures date from. */
  seenAt: Date | undefined;
  alive: boolean | undefined;
  awake: boolean;
  paused: boolean;
  stops: Stop[];
  tier: Tier | undefined;
  runwayDays: number | undefined;
  netWorth: bigint | undefined;
  /** After gas and thinking. */
  profit: bigint | undefined;
  lastWokeAt: Date | undefined;
  /** What needs the operator now. */
  alerts: string[];
};

export async function summarise(store: Subject): Promise<Summary> {
  const { name, network, address } = store;
  const seen = await getLastStatus(store);
  const [last] = (await pageWakings(store, { page: 1, size: 1 })).rows;
  const stops = await getStops(store);
  return {
    name,
    network,
    address,
    seenAt: seen?.seenAt,
    alive: seen?.alive,
    awake: last?.state === "running",
    paused: stops.some(({ name }) => name === "pause"),
    stops,
    tier: seen?.tier,
    runwayDays: seen?.runwayDays,
    netWorth: seen?.netWorth,
    profit: seen && profitOf(seen),
    lastWokeAt: last && new Date(last.startedAt),
    alerts: await listNeeds(store, seen),
  };
}

/** The same, with the commands in its alerts as they have to be typed for that agent. */
export async function reportSummary(store: Subject, settings: Settings): Promise<Summary> {
  const summary = await summarise(store);
  const alerts = summary.alerts.map((it) => formatAdvice(settings, it, selectAgent(store)));
  return { ...summary, alerts };
}

async function listNeeds(store: Subject, seen: LastStatus | undefined): Promise<string[]> {
  const active = await getActiveAlerts(store);
  // A pause raises no alert on funds, so after one there is none until the next waking.
  const isLow =
    seen?.tier === "hibernating" &&
    !active.some(({ key }) => ["dear-gas", "no-gas", "low-funds"].includes(key)) &&
    !(await paused.get(store)) &&
    !(await windingDown.get(store));
  const alerts = active.map(({ text }) => text);
  if (isLow)
    alerts.push(
      `It is low on funds, with ${showXdai(seen.xdai)} xDAI, and hibernates until a top-up or a win.`,
    );
  return [...alerts, ...(await findConcerns(store, store.network))];
}
