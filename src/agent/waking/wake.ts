import { UsageError } from "../../errors.js";
import { hasModel } from "../../llm/models.js";
import type { Settings } from "../../settings/load.js";
import { startDeadline } from "../../utils/deadline.js";
import { describeStop, paused, windingDown } from "../../wallet/stops.js";
import { registerFunctions } from "../context/createContext.js";
import { type AgentRuntime, openSession, using } from "../session/session.js";
import { checkPrices, usualBrain } from "./chooseBrains.js";
import { reconcile } from "./stages/reconcile.js";
import { failWith, record } from "./stages/record.js";
import { review } from "./stages/review.js";
import { think } from "./stages/think.js";
import { runTimers } from "./stages/timers.js";
import { notePassedOver, trade } from "./stages/trade.js";
import { upkeep } from "./stages/upkeep.js";
import {
  begin,
  type WakeOptions,
  type Waking,
  type WakingEnding,
  type WakingState,
} from "./waking.js";

/** One waking, under the wallet's lease. It is recorded however it ends, and throws only if it could not begin. */
export async function wake(
  runtime: AgentRuntime,
  options: WakeOptions & Pick<WakingState, "turns">,
): Promise<Waking> {
  const { settings, extensions } = runtime;
  const registry = registerFunctions(runtime, await extensions.getFunctions());
  const task = options.task && runtime.scrub(options.task);
  await checkPrices(settings, extensions);
  assertVerifiable(settings, options);

  const overrun = new AbortController();
  const opening = openSession(runtime, { purpose: "wake", signal: overrun.signal });
  return using(opening, async (session) => {
    const brain = usualBrain(settings, extensions);
    const waking = await begin(session, { ...options, task, registry, brain });
    // The clock starts once the chain is open: starting a local one is no part of the budget.
    const deadline = startDeadline(settings.MAX_SECONDS, options.signal);
    if (deadline.signal.aborted) overrun.abort();
    deadline.signal.addEventListener("abort", () => overrun.abort());
    const ending = await live(waking).catch((error) => failWith(runtime, error));
    return record(waking, ending).finally(deadline.release);
  });
}

async function live(waking: WakingState): Promise<WakingEnding> {
  const { found, early } = await reconcile(waking);
  if (await paused.get(waking.store))
    return { outcome: "paused", reason: describeStop("pause"), portfolio: found };

  const portfolio = await upkeep(waking, found);
  const { hasWholeHistory } = await review(waking, { portfolio, early });
  if (await windingDown.get(waking.store))
    return { outcome: "idle", reason: describeStop("wind-down"), portfolio };

  const traded = await trade(waking, { portfolio, hasWholeHistory });
  const ending = await think(waking, await runTimers(waking, traded));
  await notePassedOver(waking, portfolio);
  return ending;
}

function assertVerifiable(settings: Settings, { verify, task }: WakeOptions): void {
  if (verify && !task) throw new UsageError("There is nothing to verify. Give a task with --task.");
  if (verify === true && !hasModel(settings)) {
    throw new UsageError(
      "A model has to judge the task. Set OPENAI_API_KEY or OPENAI_BASE_URL, or leave out --verify.",
    );
  }
}
