import { isScriptable, listActiveFunctions } from "../../authoring/savedFunctions.js";
import type { ResolvedMarket } from "../../context.js";
import { type Effect, strongest } from "../../engine/function.js";
import type { Registry } from "../../engine/registry.js";
import { takeStep } from "../../engine/takeStep.js";
import { isRecord } from "../../engine/values.js";
import { TardigradeError } from "../../errors.js";
import { searchPast } from "../../forecasting/searchPast.js";
import type { CodeHost } from "../../research/runCode.js";
import type { Store } from "../../store/store.js";
import type { CallScope } from "./scope.js";

/** How deep in code a call is, and what all the code under one step or timer has `used`. */
export type Nesting = { depth: number; used: { calls: number; searches: number } };

type CodeHostOptions = CallScope & {
  /** The strongest that the code may call. */
  effect: Effect;
  /** The Functions as the code reaches them. */
  grant(nesting: Nesting): Registry;
};

const MAX_DEPTH = 3;
const MAX_CALLS = 50;
const MAX_SEARCHES = 2000;

/** What the model's code reaches: other Functions, each as a step, and the past. */
export function createCodeHost(store: Store, options: CodeHostOptions): CodeHost {
  const { effect, signal, track, tracer } = options;
  const { depth, used } = options.nesting ?? { depth: 0, used: { calls: 0, searches: 0 } };
  if (depth >= MAX_DEPTH) throw new TardigradeError(`Code may be nested only ${MAX_DEPTH} deep.`);
  const registry = options.grant({ depth: depth + 1, used });
  let history: Promise<readonly ResolvedMarket[]> | undefined;
  return {
    names: registry.functions.map(({ name }) => name),
    async call(name, given) {
      // One object names the arguments, even where the first of them is an object too.
      const args = given.length === 1 && isRecord(given[0]) ? given[0] : given;
      if (++used.calls > MAX_CALLS)
        throw new TardigradeError(`Code may make only ${MAX_CALLS} calls in all.`);
      const refusal = await whyNotScript(store, { registry, name, effect });
      const step = { text: `Called by ${options.name}.`, tracer, signal, refusal };
      // So that the outer call is not given up while this one may be paying.
      const { ok, data, output } = await track(() => takeStep(registry, { name, args }, step));
      return ok ? { data } : { error: output };
    },
    async past(words, limit) {
      if (++used.searches > MAX_SEARCHES)
        throw new TardigradeError(`Code may call past only ${MAX_SEARCHES} times.`);
      history ??= options.getHistory();
      return searchPast(await history)(words, limit);
    },
  };
}

/** Why code or a timer that may have this `effect` cannot call a Function, if it cannot. */
export async function whyNotScript(
  store: Store,
  { registry, name, effect }: { registry: Registry; name: string; effect: Effect },
): Promise<string | undefined> {
  const spec = registry.functions.find((it) => it.name === name);
  if (!spec) return undefined;
  if (!isScriptable(spec)) return `Code and timers cannot call ${name}. Call it yourself.`;
  if (strongest([spec.effect, effect]) !== effect)
    return `${name} has the effect ${spec.effect}, and this code may only ${effect}.`;
  // What was written to call the agent's own Function must not call another in its place.
  if (!spec.isSaved && (await listActiveFunctions(store)).some((it) => it.name === name))
    return `Another Function has taken the name of your ${name}. Retire yours, and save it under a new name.`;
  return undefined;
}
