import {
  checkFunction,
  getEffect,
  isScriptable,
  listActiveFunctions,
  namesIn,
  offerSavedFunctions,
  retireFunction,
  saveFunction,
} from "../../authoring/savedFunctions.js";
import type { Context } from "../../context.js";
import type { Effect } from "../../engine/function.js";
import { formatCall, parseCall } from "../../engine/parseCall.js";
import type { Registry } from "../../engine/registry.js";
import { RefusalError } from "../../errors.js";
import { assertNotFrozen } from "../../memory/texts.js";
import { addRepeat, listRepeats, removeRepeats, setAlarm } from "../../memory/timers.js";
import { toFunctionView } from "../../operator/reports/savedFunctions.js";
import type { Runtime } from "../../runtime.js";
import { HOUR, toDate } from "../../utils/time.js";
import { whyNotScript } from "./codeHost.js";
import { toAuthorship } from "./memoryContext.js";
import type { CallScope } from "./scope.js";

/** The Functions and timers that the agent makes for itself. */
export function createSkillsContext(
  runtime: Runtime,
  { caller, need, getTime, registry, cannotSpend }: CallScope,
): Context["skills"] {
  const { store, scrub } = runtime;
  const { author: by, waking } = toAuthorship(caller);

  function allow(effect: Effect | undefined): void {
    if (cannotSpend && effect === "spend")
      throw new RefusalError("This would spend, which needs a server started with --allow-spend.");
  }

  /** In one form, however it was written. */
  function readCall(text: string) {
    const call = parseCall(scrub(text));
    const { args, problem } = registry().inspect(call);
    return { name: call.name, call: formatCall(call.name, Object(args)), problem };
  }

  return {
    list: async () => (await listActiveFunctions(store)).map(toFunctionView),
    async save({ name, description, code, example }) {
      need("write");
      const given = { name: scrub(name), description: scrub(description), example: scrub(example) };
      const texts = await checkFunction({ ...given, code: scrub(code) }, registry());
      const others = (await listActiveFunctions(store)).filter((it) => it.name !== texts.name);
      const effect = getEffect(texts, { active: others, registry: registry() });
      allow(effect);
      const { saved } = await saveFunction(store, texts, { by, waking, now: await getTime() });
      await offerSavedFunctions(runtime, registry());
      const named = namesIn(texts);
      const barred = registry().functions.filter((it) => !isScriptable(it) && named.has(it.name));
      const { version } = saved;
      return { name: saved.name, version, effect, barred: barred.map((it) => it.name) };
    },
    async retire(name) {
      need("write");
      await retireFunction(store, { name, by, now: await getTime() });
      await offerSavedFunctions(runtime, registry());
    },
    async repeat({ call: text, hours }) {
      need("write");
      const { problem, ...timer } = readCall(text);
      const refusal = problem ?? (await whyNotRepeat(runtime, registry(), timer.name));
      if (refusal) throw new RefusalError(refusal);
      allow(registry().functions.find(({ name }) => name === timer.name)?.effect);
      await addRepeat(store, { ...timer, hours, author: by });
      return { call: timer.call, hours };
    },
    async stopRepeating(text) {
      need("write");
      if (by === "agent") await assertNotFrozen(store, "timers");
      const { call } = readCall(text);
      const stopped = await removeRepeats(
        store,
        (it) => [call, text].includes(it.call) || it.name === text.trim(),
      );
      if (stopped.length > 0) return stopped.map((it) => it.call);
      const calls = (await listRepeats(store)).map((it) => JSON.stringify(it.call));
      throw new RefusalError(`That call does not repeat. These do: ${calls.join(", ") || "none"}.`);
    },
    async sleep({ hours, reason }) {
      need("write");
      const now = await getTime();
      await setAlarm(store, { hours, reason: scrub(reason), now });
      return toDate(now + hours * HOUR);
    },
  };
}

/** Why one of the model's timers cannot call a Function. It is asked again before each run. */
export async function whyNotRepeat(
  { settings, store }: Pick<Runtime, "settings" | "store">,
  registry: Registry,
  name: string,
): Promise<string | undefined> {
  const { NETWORK, TIMERS_SPEND = NETWORK === "gnosis" ? "off" : "on" } = settings;
  const { effect } = registry.functions.find((it) => it.name === name) ?? {};
  if (effect === "spend" && TIMERS_SPEND === "off")
    return `${name} may spend, and a timer may not until your operator sets TIMERS_SPEND=on.`;
  return whyNotScript(store, { registry, name, effect: "spend" });
}
