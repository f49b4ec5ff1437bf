import { offerSavedFunctions } from "../../../authoring/savedFunctions.js";
import type { Step } from "../../../engine/events.js";
import { parseCall } from "../../../engine/parseCall.js";
import { takeStep } from "../../../engine/takeStep.js";
import type { Portfolio } from "../../../markets/finances.js";
import {
  listDue,
  listRepeats,
  noteRun,
  putOff,
  TIMER,
  type Timer,
} from "../../../memory/timers.js";
import { watch, watchAll } from "../../../operator/alerts/alerts.js";
import { toLine } from "../../../research/searchService.js";
import { getActiveAlerts } from "../../../store/alerts.js";
import { startDeadline } from "../../../utils/deadline.js";
import { count } from "../../../utils/pluralise.js";
import { grantInSession } from "../../context/createContext.js";
import { whyNotRepeat } from "../../context/skillsContext.js";
import { reconcileAll } from "../../session/upkeep.js";
import { openMeter, secondsLeft, traceSteps, type WakingState, whileThinking } from "../waking.js";

/** Of the waking's time that is left, for all of the model's timers. Those that it leaves out go first next time. */
const SHARE = 0.25;

/**
 * Makes the calls that are due: those of Functions with `every`, then the model's own. They come
 * after the chores and the earned bets, and so can hold up neither. Returns the portfolio after.
 */
export async function runTimers(waking: WakingState, portfolio: Portfolio): Promise<Portfolio> {
  const { store, registry } = waking;
  const { signal } = waking.marketClient;
  const { length } = waking.steps;
  const now = portfolio.snapshot.head.time;
  await offerSavedFunctions(waking, registry);
  await runDeclared(waking, now);

  const timers = registry.reserved.has("Repeat") ? await listRepeats(store) : [];
  const share = startDeadline(SHARE * secondsLeft(waking), signal);
  try {
    for (const timer of await listDue(store, { timers, now })) {
      if (share.signal.aborted) break;
      const steps = await run(waking, { timer, now, signal: share.signal, isScript: true });
      await noteRun(store, timer, summarise(steps, waking));
    }
  } finally {
    share.release();
  }
  return waking.steps.length > length ? reconcileAll(waking) : portfolio;
}

/** Runs the Functions with `every`. No model reads their results, so the operator hears of a fault. */
async function runDeclared(waking: WakingState, now: number): Promise<void> {
  const { store, registry } = waking;
  const { signal } = waking.marketClient;
  const timers = registry.functions.flatMap(({ name, example: call, every: hours }) =>
    hours ? { name, call, hours } : [],
  );
  const keys = timers.map(({ name }) => `timer:${name}`);
  const standing = (await getActiveAlerts(store)).filter(({ key }) => keys.includes(key));
  await watchAll(waking, "timer:", standing);

  for (const timer of await listDue(store, { timers, now })) {
    if (signal?.aborted) return;
    const steps = await run(waking, { timer, now, signal, isScript: false });
    const { failure, output = "" } = steps.at(-1) ?? {};
    const isFaulty = failure !== undefined && failure !== "refused" && !signal?.aborted;
    const text = `${timer.name} failed on its timer, and is tried again in ${count(timer.hours, "hour")}: ${JSON.stringify(toLine(output, 200))}`;
    await watch(waking, `timer:${timer.name}`, isFaulty && text);
  }
}

/** Gives the steps that it took, of which the timer's own is the last. */
async function run(
  waking: WakingState,
  options: { timer: Timer; now: number; signal: AbortSignal | undefined; isScript: boolean },
): Promise<Step[]> {
  const { timer, now, signal, isScript } = options;
  const { recorder, steps } = waking;
  const { length } = steps;
  const caller = { role: "brain", name: TIMER, waking: recorder.id, isScript } as const;
  const access = { caller, meter: openMeter(waking, caller), isConfined: isScript };
  const registry = grantInSession(waking, waking.registry, access);
  const refusal = isScript ? await whyNotRepeat(waking, registry, timer.name) : undefined;
  await putOff(waking.store, timer, now);
  const step = { text: "On a timer.", tracer: traceSteps(waking), signal, refusal };
  await whileThinking(waking, () => takeStep(registry, parseCall(timer.call), step));
  return steps.slice(length);
}

function summarise(steps: readonly Step[], { registry }: WakingState) {
  const { ok = false, output = "" } = steps.at(-1) ?? {};
  const changes = steps.slice(0, -1).filter(({ function: name, ok }) => {
    const { effect, isSaved } = registry.functions.find((it) => it.name === name) ?? {};
    return ok && !isSaved && effect !== "read";
  });
  return { ok, summary: toLine(output, 200), did: changes.map((step) => step.function) };
}
