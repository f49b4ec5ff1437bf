import { describeError, RefusalError } from "../errors.js";
import { addUsage, type Brain, type Decide, type Decision, NO_USAGE, type Usage } from "./brain.js";
import { startDeadline, untilAborted } from "./deadline.js";
import type { LoopEvent, Step } from "./events.js";
import { watchProgress } from "./progress.js";
import type { Call, Registry, Result } from "./registry.js";

export type LoopOutcome = "stopped" | "answered" | "budget" | "stuck" | "failed";

export type LoopOptions = {
  brain: Brain;
  /** Finishes the waking when `brain` is down or unaffordable. */
  fallback?: Brain | undefined;
  registry: Registry;
  /** Read again before every decision, so that a rewritten prompt is in force at once. */
  system: () => string | Promise<string>;
  briefing: string;
  budget: { steps: number; tokens: number; seconds: number };
  /** Ends the waking as `failed`, once a spend in flight has finished. */
  signal?: AbortSignal | undefined;
  /** Awaited. If it throws the waking fails, because nothing may happen off the record. */
  onEvent?: ((event: LoopEvent) => unknown) | undefined;
};

export type LoopResult = {
  outcome: LoopOutcome;
  answer: string | undefined;
  /** Why it ended, unless the brain chose to. */
  reason: string | undefined;
  /** The brain that had the last word. */
  brain: string;
  steps: Step[];
  usage: Usage;
};

type Ending = { outcome: LoopOutcome; answer?: string | undefined; reason?: string | undefined };
type Thought = Decision | { type: "down"; error: unknown };

/** Time for an aborted brain to book the cost of the request that it dropped. */
const BRAIN_GRACE_MS = 2000;

/** One waking: the brain picks calls until it stops, answers, runs out of budget or is stuck. */
export async function runLoop(options: LoopOptions): Promise<LoopResult> {
  const { registry, briefing, budget, onEvent } = options;
  const { signal, release } = startDeadline(budget.seconds, options.signal);
  const endsAt = performance.now() + budget.seconds * 1000;
  const findRut = watchProgress();
  const steps: Step[] = [];
  let usage: Usage = { ...NO_USAGE };
  let brain = options.brain;

  function checkBudget(): Ending | undefined {
    if (options.signal?.aborted)
      return { outcome: "failed", reason: "The waking was interrupted." };
    // The clock too: work that never yields to the event loop keeps the timer from firing.
    if (signal.aborted || performance.now() >= endsAt) return spent(`${budget.seconds} seconds`);
    return steps.length >= budget.steps ? spent(`${budget.steps} steps`) : undefined;
  }

  async function think(decide: Decide, results: Result[]): Promise<Thought> {
    const system = await options.system();
    let used: Usage = NO_USAGE;
    const deciding = decide({
      system,
      briefing,
      functions: registry.functions,
      results,
      tokensLeft: budget.tokens - usage.inputTokens - usage.outputTokens,
      signal,
      addUsage: (more) => {
        used = addUsage(used, more);
      },
    });
    const thought = await untilAborted(deciding, signal, BRAIN_GRACE_MS).catch(
      (error: unknown): Thought => ({ type: "down", error }),
    );
    usage = addUsage(usage, used);
    if (used.llmCalls > 0)
      await onEvent?.({ type: "thought", brain: brain.name, model: brain.model, usage: used });
    return thought;
  }

  async function record(step: Step, key?: string): Promise<Ending | undefined> {
    steps.push(step);
    await onEvent?.({ type: "step", step });
    if (step.stop) return finished(step.stop.answer);
    const reason = findRut(step, key);
    return reason ? { outcome: "stuck", reason } : undefined;
  }

  async function act(calls: readonly Call[], text?: string): Promise<Result[] | Ending> {
    const ran = new Map<string, Result>();
    const results: Result[] = [];
    for (const call of calls) {
      const { args, key } = registry.inspect(call);
      const earlier = ran.get(key);
      if (earlier) {
        results.push({ ...earlier, output: "Same call as above. It ran only once." });
        continue;
      }
      const overrun = checkBudget();
      if (overrun) return overrun;
      const named = { function: registry.scrub(call.name), args };
      await onEvent?.({ type: "call", ...named });
      const startedAt = performance.now();
      const result = await registry.call(call, { signal });
      const ms = Math.round(performance.now() - startedAt);
      const ending = await record(
        { ...named, ...result, text: ran.size ? undefined : text, ms },
        key,
      );
      if (ending) return ending;
      ran.set(key, result);
      results.push(result);
    }
    return results;
  }

  async function drive(fallback?: Brain): Promise<Ending> {
    const decide = brain.start();
    let last: Result[] | Ending = [];
    while (Array.isArray(last)) {
      const overrun = checkBudget();
      if (overrun) return overrun;
      const thought = await think(decide, last);
      if (thought.type === "done")
        return finished(thought.answer && registry.scrub(thought.answer));
      if (thought.type === "exhausted") return spent(`${budget.tokens} tokens`);
      if (thought.type === "down") return checkBudget() ?? handOver(thought.error, fallback);
      const text = thought.text ? registry.scrub(thought.text) : undefined;
      if (thought.type === "calls" && thought.calls.length > 0)
        last = await act(thought.calls, text);
      else {
        const problem = thought.type === "invalid" ? thought.problem : "The reply holds no call.";
        last = (await record(badReply(registry.scrub(problem), text))) ?? [];
      }
    }
    return last;
  }

  async function handOver(error: unknown, fallback?: Brain): Promise<Ending> {
    const outcome = error instanceof RefusalError ? "budget" : "failed";
    const reason = registry.scrub(describeError(error));
    if (!fallback) return { outcome, reason };
    await onEvent?.({ type: "notice", text: `${reason} The ${fallback.name} brain takes over.` });
    brain = fallback;
    const rest = await drive();
    if (rest.outcome !== "failed") return { outcome, reason };
    return { outcome: "failed", reason: `${reason} Then: ${rest.reason}` };
  }

  const { outcome, answer, reason } = await drive(options.fallback)
    .catch((error): Ending => ({ outcome: "failed", reason: registry.scrub(describeError(error)) }))
    .finally(release);
  return { outcome, answer, reason, brain: brain.name, steps, usage };
}

function finished(answer: string | undefined): Ending {
  return answer ? { outcome: "answered", answer } : { outcome: "stopped" };
}

function spent(limit: string): Ending {
  return { outcome: "budget", reason: `The budget of ${limit} is spent.` };
}

function badReply(output: string, text: string | undefined): Step {
  const result = { ok: false, output, data: null, failure: "invalid" } as const;
  return { function: "(reply)", args: {}, ...result, text, ms: 0 };
}
