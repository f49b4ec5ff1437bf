import { z } from "zod";
import { AgentFunction, type Args, type FunctionClass, stop } from "../engine/function.js";
import { type LoopOptions, type LoopResult, runLoop } from "../engine/loop.js";
import type { Equip } from "../engine/register.js";
import { createRegistry } from "../engine/registry.js";
import type { Judge } from "../engine/verification.js";
import { UsageError } from "../errors.js";
import { getOwnSettings, loadSettings, type Settings } from "../settings/load.js";
import { findDeclaration } from "../settings/ownSettings.js";
import { createScrubber } from "../settings/scrub.js";
import { readText } from "../utils/readPrompt.js";
import { createState } from "./functionState.js";

export type TaskOptions = Pick<LoopOptions, "brain" | "adaptation" | "signal" | "onEvent"> & {
  /** `Stop` is added, unless one of them has that name. */
  functions: readonly FunctionClass[];
  task: string;
  /** Default: a few lines on working toward an answer. */
  system?: string | undefined;
  /** For all attempts together. Defaults: 30 steps, 200,000 tokens, 600 seconds. */
  budget?: Partial<LoopOptions["budget"]> | undefined;
  judge?: Judge | undefined;
  /** How often the judge may be asked. Default: 3. */
  attempts?: number | undefined;
  /** Its fields, a `signal` and the wall clock as `now` are the second argument of each Function's `call`. */
  context?: object | undefined;
  /** For Functions that declare settings, and for the secrets to remove. Default: `loadSettings()`, if one does. */
  settings?: Settings | undefined;
};

/** The parts of a Function's context that only an agent on a chain can give. */
const AGENT_PARTS = ["chain", "wallet", "markets", "forecasts", "research", "memory"] as const;

type PartsUsedBy<Class> = Class extends new () => {
  call(args: never, context: infer used): unknown;
}
  ? [used] extends [never]
    ? never
    : string extends keyof used
      ? never
      : Extract<keyof used, (typeof AGENT_PARTS)[number]>
  : never;

/** Fails to compile, naming the parts, unless there are none. */
type AssertGiven<parts> = [parts] extends [never]
  ? unknown
  : { "A Function needs an agent on a chain. Use createAgent, or give these in context": parts };

class Stop extends AgentFunction {
  description = "End the task and give the answer.";
  parameters = z.object({ answer: z.string().optional() });

  call({ answer }: Args<this>) {
    return stop(answer);
  }
}

/**
 * Runs one task on the engine alone: no chain, no store, and no guard on spending.
 *
 * @example
 * const { outcome, answer } = await runTask({ brain, functions: [Sum], task: "Add 2 and 3." });
 */
export async function runTask<Class extends FunctionClass, given extends object = object>(
  options: TaskOptions & { functions: readonly Class[]; context?: given | undefined } & AssertGiven<
      Exclude<PartsUsedBy<Class>, keyof given>
    >,
): Promise<LoopResult> {
  const { functions, task, system, budget, judge, attempts, context, settings, ...rest } = options;
  const { steps = 30, tokens = 200_000, seconds = 600 } = budget ?? {};
  for (const [name, value] of Object.entries({ steps, tokens, seconds, attempts }))
    if (value !== undefined && !(value > 0))
      throw new UsageError(`The task's ${name} must be a number above 0, not ${value}.`);
  const all = functions.some(({ name }) => name === "Stop") ? functions : [...functions, Stop];
  const now = async () => new Date();
  const registry = createRegistry(all, {
    context: ({ signal }) => withAgentParts({ now, ...context, signal }),
    notice: rest.onEvent && ((text) => rest.onEvent?.({ type: "notice", text })),
    ...equipForTask({ functions, settings }, { now, ...context }),
  });
  return runLoop({
    ...rest,
    registry,
    system: () => system ?? readText("protocols/task"),
    briefing: task,
    budget: { steps, tokens, seconds },
    verify: judge && { judge, attempts },
  });
}

/** What the caller has `given` under the name `settings` or `state` is left as it is. */
function equipForTask(
  { functions, settings }: Pick<TaskOptions, "functions" | "settings">,
  given: object,
) {
  let scrubber = settings && createScrubber(settings);
  const scrub = (text: string) => scrubber?.(text) ?? text;

  function readSettings(instance: AgentFunction): unknown {
    const schema = findDeclaration(instance);
    if (!schema) return {};
    settings ??= loadSettings({ functions });
    scrubber ??= createScrubber(settings);
    const { values, problems } = getOwnSettings(settings).read(schema);
    if (problems.length > 0) throw new UsageError(scrub(problems.join(" ")));
    return values;
  }

  const equip: Equip = (_, instance) => {
    const requires: unknown = Reflect.get(instance, "requires");
    const missing = AGENT_PARTS.find(
      (part) => Array.isArray(requires) && requires.includes(part) && !(part in given),
    );
    if (missing) throw needsAgent(missing);
    const parts = {
      ...("settings" in given ? {} : { settings: readSettings(instance) }),
      ...("state" in given ? {} : { state: createState(scrub) }),
    };
    return { parts, problems: [] };
  };
  return { equip, scrub };
}

/** So that untyped code which reaches for a missing part is told why it is missing. */
function withAgentParts(context: object): object {
  for (const part of AGENT_PARTS.filter((name) => !(name in context)))
    Object.defineProperty(context, part, {
      get() {
        throw needsAgent(part);
      },
    });
  return context;
}

function needsAgent(part: string): UsageError {
  return new UsageError(
    `It needs context.${part}, and runTask has no chain or store. Run it with createAgent or createTestAgent, or give ${part} in context.`,
  );
}
