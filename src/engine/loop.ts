import { describeError, RefusalError } from "../errors.js";
import { startDeadline, untilAborted } from "../utils/deadline.js";
import { type AdaptationOptions, startAdaptation } from "./adaptation.js";
import { addUsage, type Brain, type Decide, NO_USAGE, type Usage, type View } from "./brain.js";
import { BAD_REPLY, type LoopEvent, type Step, type Tracer } from "./events.js";
import type { FunctionCall } from "./parseCall.js";
import { watchProgress } from "./progress.js";
import type { Registry, Result } from "./registry.js";
import { prepareRetry, type Retry, type VerifyOptions } from "./verification.js";

export type LoopOutcome = "stopped" | "answered" | "budget" | "stuck" | "failed";

export type LoopOptions = {
  brain: Brain;
  /** Finishes the waking when `brain` is down or unaffordable. */
  fallback?: Brain | undefined;
  registry: Registry;
  /** Read again before every decision, so that a rewritten prompt is in force at once. */
  system: () => string | Promise<string>;
  briefing: string;
  /** For all attempts and the judge together. */
  budget: { steps: number; tokens: number; seconds: number };
  adaptation?: AdaptationOptions | undefined;
  /** Has the work judged when the brain stops or answers. */
  verify?: VerifyOptions | undefined;
  /** Ends the waking as `failed`, once a spend in flight has finished. */
  signal?: AbortSignal | undefined;
  /** Awaited. If it throws the waking fails, because nothing may happen off the record. */
  onEvent?: ((event: LoopEvent) => unknown) | undefined;
};

export type LoopResult = {
  outcome: LoopOutcome;
  /** Never one that a judge was asked about and rejected. */
  answer: string | undefined;
  /** Why it ended, unless the brain chose to. */
  reason: string | undefined;
  /** Whether the judge passed the work. `undefined` without a judge. */
  verified: boolean | undefined;
  /** Present when the judge agreed that the task cannot be done. The `answer` says why. */
  impossible?: true;
  /** The brain that had the last word. */
  brain: string;
  steps: Step[];
  usage: Usage;
};

type Ending = Pick<LoopResult, "outcome"> &
  Partial<Pick<LoopResult, "answer" | "reason" | "impossible">>;
/** What came of one decision: a result for each call that ran, and the end if it came to one. */
type Turn = { results: View["results"]; ending?: Ending | undefined };
type ThinkingBudget = Pick<View, "tokensLeft" | "signal" | "addUsage">;
type Down = { type: "down"; error: unknown };

/** Time for an aborted brain to book the cost of the request that it dropped. */
const BRAIN_GRACE_MS = 2000;
const HALTED = "The calls after this one were not run.";

/** One waking: the brain picks calls until it stops, answers, runs out of budget or is stuck. */
export async function runLoop(options: LoopOptions): Promise<LoopResult> {
  const { registry, briefing, budget, onEvent } = options;
  const { functions, scrub } = registry;
  const { signal, release } = startDeadline(budget.seconds, options.signal);
  const endsAt = performance.now() + budget.seconds * 1000;
  const adaptation = startAdaptation(registry, options.adaptation);
  const steps: Step[] = [];
  let findRut = watchProgress();
  let usage: Usage = { ...NO_USAGE };
  let brain = options.brain;
  let retry: Retry | undefined;
  /** The steps that the brain picked. Those of its code have a bound of their own. */
  let taken = 0;
  const tracer: Tracer = {
    refuse: (call) => retry?.refuse(call),
    onEvent(event) {
      if (event.type === "step") steps.push(event.step);
      return onEvent?.(event);
    },
  };

  function checkBudget(): Ending | undefined {
    if (options.signal?.aborted) return failed("The waking was interrupted.");
    // The clock too: work that never yields to the event loop keeps the timer from firing.
    if (signal.aborted || performance.now() >= endsAt) return spent(`${budget.seconds} seconds`);
    return taken >= budget.steps ? spent(`${budget.steps} steps`) : undefined;
  }

  /** Asks the brain or the judge, and books what that used even if it fails. */
  async function consult<T>(
    { name, model }: Pick<Brain, "name" | "model">,
    ask: (allowance: ThinkingBudget) => Promise<T>,
  ): Promise<T | Down> {
    let used: Usage = NO_USAGE;
    const asking = async () =>
      ask({
        tokensLeft: budget.tokens - usage.inputTokens - usage.outputTokens,
        signal,
        addUsage: (more) => {
          used = addUsage(used, more);
        },
      });
    const reply = await untilAborted(asking(), signal, BRAIN_GRACE_MS).catch(
      (error: unknown): Down => ({ type: "down", error }),
    );
    usage = addUsage(usage, used);
    if (used.llmCalls > 0) await onEvent?.({ type: "thought", brain: name, model, usage: used });
    return reply;
  }

  async function record(seen: Omit<Step, "error" | "precision">, key?: string) {
    const step = adaptation.observe(seen);
    steps.push(step);
    taken++;
    await onEvent?.({ type: "step", step });
    if (step.stop) return finished(step.stop.answer);
    const reason = findRut(step, key) ?? adaptation.findCollapse();
    return reason ? ({ outcome: "stuck", reason } satisfies Ending) : undefined;
  }

  async function act(calls: readonly FunctionCall[], text?: string): Promise<Turn> {
    const ran = new Map<string, { result: Result; isSpend: boolean }>();
    const results: Result[] = [];
    for (const call of calls) {
      const { args, key } = registry.inspect(call);
      const earlier = ran.get(key)?.result;
      if (earlier) {
        results.push({ ...earlier, output: "Same call as above. It ran only once." });
        continue;
      }
      const overrun = checkBudget();
      if (overrun) return { results, ending: overrun };
      const named = { function: scrub(call.name), args };
      await onEvent?.({ type: "call", ...named });
      const startedAt = performance.now();
      const result = retry?.refuse(call) ?? (await registry.call(call, { signal, tracer }));
      const ms = Math.round(performance.now() - startedAt);
      const step = { ...named, ...result, text: results.length ? undefined : text, ms };
      const effect = functions.find(({ name }) => name === call.name)?.effect;
      const isSpend = effect === "spend";
      // After a change the same call may mean something else, but one reply never pays twice.
      if (result.ok && effect !== "read")
        for (const [key, it] of ran) if (!it.isSpend) ran.delete(key);
      ran.set(key, { result, isSpend });
      // The calls after a spend were written in the belief that it would go through.
      const halts = isSpend && !result.ok && results.length + 1 < calls.length;
      results.push(halts ? { ...result, output: `${result.output}\n${HALTED}` } : result);
      const ending = await record(step, key);
      if (ending || halts) return { results, ending };
    }
    return { results };
  }

  async function explore(calls: readonly FunctionCall[], text?: string): Promise<Turn> {
    const event = adaptation.choose(calls);
    await onEvent?.(event);
    const { chosen } = event;
    const { results, ending } = await act(calls.slice(chosen, chosen + 1), text);
    return { results: calls.map((_, i) => (i === chosen ? results[0] : undefined)), ending };
  }

  async function takeTurn(decide: Decide, news: Pick<View, "results" | "feedback">) {
    // A model that could not write one call is not helped by being asked for several.
    const canAdapt = brain.offersCandidates && steps.at(-1)?.function !== BAD_REPLY;
    const advice = canAdapt ? adaptation.advise() : undefined;
    const view = { system: await options.system(), briefing, functions, advice, ...news };
    const thought = await consult(brain, (allowance) => decide({ ...view, ...allowance }));
    const end = (ending?: Ending): Turn => ({ results: [], ending });
    if (thought.type === "down") return thought;
    if (thought.type === "done") return end(finished(thought.answer && scrub(thought.answer)));
    if (thought.type === "exhausted") return end(spent(`${budget.tokens} tokens`));
    const text = thought.text ? scrub(thought.text) : undefined;
    if (thought.type === "calls" && thought.calls.length > 0)
      return (advice ? explore : act)(thought.calls, text);
    const output = scrub(thought.type === "invalid" ? thought.problem : "The reply holds no call.");
    const result = { ok: false, output, data: null, failure: "invalid" } as const;
    return end(await record({ function: BAD_REPLY, args: {}, ...result, text, ms: 0 }));
  }

  /** The ending that stands, or none if the brain is to try again. */
  async function review(ending: Ending, attempt: number, { judge, attempts = 3 }: VerifyOptions) {
    const verdict = await consult({ name: "judge" }, async (allowance) => {
      const { answer } = ending;
      const { passed, critique, impossible } = await judge({ answer, steps, ...allowance });
      const third = !passed && impossible && answer ? { impossible } : {};
      return { type: "verdict", attempt, passed, critique: scrub(critique), ...third } as const;
    });
    if (verdict.type === "down")
      return failed(`The work could not be verified. ${scrub(describeError(verdict.error))}`);
    await onEvent?.(verdict);
    if (verdict.passed) return ending;
    if (verdict.impossible) {
      const reason = `The judge agrees that the task cannot be done. ${verdict.critique}`;
      return { ...failed(reason), answer: ending.answer, impossible: true as const };
    }
    if (attempt >= attempts)
      return failed(`The judge failed attempt ${attempt} of ${attempts}. ${verdict.critique}`);
    retry = prepareRetry(verdict, { steps, functions });
    // Doing the work again is what was asked for, and no rut.
    findRut = watchProgress();
    return undefined;
  }

  async function drive({ fallback, verify }: Partial<LoopOptions> = {}): Promise<Ending> {
    const decide = brain.start();
    let news: Pick<View, "results" | "feedback"> = { results: [] };
    for (let attempt = 1; ; ) {
      const overrun = checkBudget();
      if (overrun) return overrun;
      const turn = await takeTurn(decide, news);
      if ("error" in turn) return checkBudget() ?? handOver(turn.error, fallback);
      const { results, ending } = turn;
      const stands =
        ending && verify && isFinished(ending) ? await review(ending, attempt++, verify) : ending;
      if (stands) return stands;
      news = { results, feedback: ending && retry?.feedback };
    }
  }

  async function handOver(error: unknown, fallback?: Brain): Promise<Ending> {
    const outcome = error instanceof RefusalError ? "budget" : "failed";
    const reason = scrub(describeError(error));
    if (!fallback) return { outcome, reason };
    await onEvent?.({ type: "notice", text: `${reason} The ${fallback.name} brain takes over.` });
    brain = fallback;
    adaptation.forgive();
    const rest = await drive();
    return rest.outcome === "failed"
      ? failed(`${reason} Then: ${rest.reason}`)
      : { outcome, reason };
  }

  const ending = await drive(options)
    .catch((error) => failed(scrub(describeError(error))))
    .finally(release);
  const verified = options.verify && isFinished(ending);
  const { answer, reason } = ending;
  return { ...ending, answer, reason, verified, brain: brain.name, steps, usage };
}

function finished(answer: string | undefined): Ending {
  return answer ? { outcome: "answered", answer } : { outcome: "stopped" };
}

/** Whether the brain chose to end. */
function isFinished({ outcome }: Ending): boolean {
  return outcome === "answered" || outcome === "stopped";
}

function spent(limit: string): Ending {
  return { outcome: "budget", reason: `The budget of ${limit} is spent.` };
}

function failed(reason: string): Ending {
  return { outcome: "failed", reason };
}
