import type { WalletSnapshot } from "../../chain/snapshot.js";
import type { Step } from "../../engine/events.js";
import { takeStep } from "../../engine/takeStep.js";
import type { Tier } from "../../ledger/runway.js";
import type { LiveMarket } from "../../markets/venue.js";
import { listOpenMarkets } from "../../store/catalogue.js";
import { defineState } from "../../store/state.js";
import { getLeads } from "../../trading/opinions.js";
import { openPanel } from "../../trading/panel.js";
import { recordPasses } from "../../trading/recordPasses.js";
import { listPaid, surveyMarkets } from "../../trading/survey.js";
import { isStopped } from "../../wallet/stops.js";
import { grantInSession } from "../context/createContext.js";
import { asReflex, betByReflex } from "./betByReflex.js";
import { stepsFor } from "./chooseBrains.js";
import {
  openMeter,
  readOpenMarkets,
  traceSteps,
  type WakingState,
  whileThinking,
} from "./waking.js";

/** As of the last survey that left nothing to do: the open markets, their newest block, and the paid forecasters' trust. */
const surveyed = defineState<{ count: number; block: number; trust?: number }>("surveyed");

const FORECAST = "PredictProbabilityForQuestion";
const THINKING_CAP = "MAX_DAILY_THINKING_XDAI";

/**
 * Buys the forecasts that can pay their way, each as a step, and places what paid forecasts have
 * earned. Under `ifNeeded` it reads the chain only when there is something new, or work left over.
 */
export async function betOnPaidForecasts(
  waking: WakingState,
  { snapshot, tier }: { snapshot: WalletSnapshot; tier: Tier },
): Promise<void> {
  const { settings, store, extensions, marketClient } = waking;
  const { head, sdaiRate } = snapshot;
  const caller = asReflex(waking);
  const panel = await openPanel(waking, { extensions, now: head.time });
  const paid = listPaid({ panel, caller });
  if (paid.length === 0 || (await isStopped(store))) return;

  const open = await listOpenMarkets(store, { now: head.time });
  const block = open.reduce((newest, it) => Math.max(newest, it.block), 0);
  let trust = 0;
  for (const { name } of paid) trust += (await panel.getTrust(name)).weight;
  const last = await surveyed.get(store);
  // Discovery reads the newest blocks first, so an old market can be new to us. Trust that has
  // grown can earn a stake on a forecast made earlier.
  const isNew =
    !last || block > last.block || open.length > last.count || trust > (last.trust ?? 0);
  if (open.length === 0 || (waking.ifNeeded && !isNew)) return;

  const markets = await readOpenMarkets(waking, head);
  if (!markets) return;
  const meter = openMeter(waking, caller, sdaiRate);
  const wanted = await surveyMarkets(waking, { caller, meter, panel, markets, snapshot });
  const { length } = waking.steps;
  await surveyed.set(store, undefined);
  await betByReflex(waking, {
    registry: waking.registry,
    snapshot,
    getWaking: async () => waking,
    async ask() {
      const registry = grantInSession(waking, waking.registry, { caller, meter });
      await buyForecasts({ ...waking, registry }, wanted.slice(0, stepsFor(settings, tier)));
      // What the free forecasters earn alone has been placed already.
      return getLeads(store, { markets, caller, panel, isPattern: false });
    },
  });
  const steps = waking.steps.slice(length);
  const made = steps.filter((step) => step.function === FORECAST).length;
  if (made === wanted.length && steps.every(({ ok }) => ok) && !marketClient.signal?.aborted)
    await surveyed.set(store, { count: open.length, block, trust });
}

async function buyForecasts(waking: WakingState, markets: readonly LiveMarket[]): Promise<void> {
  const { registry, marketClient } = waking;
  if (!registry.functions.some(({ name }) => name === FORECAST)) return;
  const step = { text: undefined, tracer: traceSteps(waking), signal: marketClient.signal };
  let failures = 0;
  for (const [index, { handle, now }] of markets.entries()) {
    const call = { name: FORECAST, args: { market: handle } };
    const result = await whileThinking(waking, () => takeStep(registry, call, step));
    if (result.ok) continue;

    const isCapped = result.output.includes(THINKING_CAP);
    const name = isCapped ? THINKING_CAP : "a failed forecast";
    const pass = { reason: "no-view", name, detail: result.output } as const;
    const unasked = markets.slice(index, isCapped ? undefined : index + 1);
    await recordPasses(waking, { passes: unasked.map((it) => [it, pass]), now });
    // One question can defeat a model, but a refusal or a second failure will come again.
    if (result.failure === "refused" || ++failures > 1) return;
  }
}

/** Why no forecast among `steps` could be made, unless that is for the agent's own limits. */
export function findForecastFailure(steps: readonly Step[]): string | undefined {
  const forecasts = steps.filter((step) => step.function === FORECAST);
  if (forecasts.some(({ ok }) => ok)) return undefined;
  return forecasts.find((step) => step.failure !== "refused")?.output;
}
