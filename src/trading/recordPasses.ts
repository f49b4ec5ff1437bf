import { listOpenPositions } from "../ledger/positions.js";
import type { MarketClient } from "../markets/client.js";
import { readMarkets } from "../markets/venue.js";
import type { Runtime } from "../runtime.js";
import { listOpenMarkets, type Market } from "../store/catalogue.js";
import { getOpenPasses, savePasses } from "../store/passes.js";
import { groupBy } from "../utils/groupBy.js";
import type { Caller } from "../wallet/payment.js";
import { getStops, isStopped, type Stop } from "../wallet/stops.js";
import { edgeOf } from "./belief.js";
import { getOpinions } from "./opinions.js";
import { openPanel, type PanelSources } from "./panel.js";
import { explainNoEdge, explainVetting, type Pass } from "./passes.js";
import { listPaid } from "./survey.js";

const STOP_NAMES: Record<Stop["name"], string> = {
  drawdown: "MAX_DRAWDOWN",
  pause: "a pause",
  theft: "suspected theft",
  "wind-down": "winding down",
};

/** Keeps why markets got no bet, as of the chain time `now`. */
export async function recordPasses(
  { store, scrub }: Pick<Runtime, "store" | "scrub">,
  { passes, now }: { passes: Iterable<readonly [Market, Pass]>; now: number },
): Promise<void> {
  const [stop] = await getStops(store);
  const rows = [...passes].map(([{ address, closesAt }, { reason, name = null, detail }]) => ({
    ...{ market: address, closesAt, reason },
    // A broker says only that it may not bet.
    name: name === "a stop" && stop ? STOP_NAMES[stop.name] : name,
    detail: detail ? scrub(detail).slice(0, 500) : null,
  }));
  return savePasses(store, { passes: rows, now });
}

/**
 * Gives a reason to each open market that was never weighed for a bet. It reads the chain once for
 * each, and runs last, so that no bet waits for it.
 */
export async function explainUnweighed(
  runtime: Runtime,
  options: { marketClient: MarketClient; extensions: PanelSources; caller: Caller; now: number },
): Promise<void> {
  const { store, settings } = runtime;
  const { marketClient, extensions, caller, now } = options;
  const known = await getOpenPasses(store, { now });
  const held = new Set((await listOpenPositions(store)).map(({ market }) => market));
  const open = (await listOpenMarkets(store, { now })).filter(({ address }) => !held.has(address));
  const panel = await openPanel(runtime, { extensions, now });
  const stakers = panel.getStakers(caller);
  const free = panel.members.filter(({ name, isFree }) => isFree && stakers.includes(name));
  const stop = (await isStopped(store)) ? "a stop" : undefined;
  // No forecast is bought during a stop.
  const isUnasked = stop && listPaid({ panel, caller }).length > 0;

  const passes = new Map<Market["address"], [Market, Pass]>();
  const unknown = open.filter(({ address }) => !known.has(address));
  for (const market of await readMarkets(marketClient, { markets: unknown })) {
    const isLate = free.some(({ covers }) => covers?.(market, now) === false);
    const pass = explainVetting(market, settings) ?? { reason: isLate ? "too-late" : "no-view" };
    passes.set(market.address, [market, pass]);
  }
  // A brain buys forecasts of its own accord, and nothing weighs those for it.
  const markets = open.map(({ address }) => ({ address, now }));
  const all = await getOpinions(store, { markets, caller, panel });
  const opinions = groupBy(all, ({ forecast }) => forecast.market);
  for (const market of open) {
    const views = opinions.get(market.address) ?? [];
    const hasEdge = views.some((it) => !it.isPattern && edgeOf(it.forecast, it) > 0);
    const pass: Pass = hasEdge
      ? { reason: stop ? "limit" : "declined", name: stop }
      : explainNoEdge(views);
    const last = passes.get(market.address)?.[1] ?? known.get(market.address);
    if (pass.reason !== "no-view") passes.set(market.address, [market, pass]);
    else if (isUnasked && last?.reason === "no-view")
      passes.set(market.address, [market, { ...pass, name: stop }]);
  }
  await recordPasses(runtime, { passes: passes.values(), now });
}
