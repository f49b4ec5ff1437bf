import { offerSavedFunctions } from "../authoring/savedFunctions.js";
import type { Tracer } from "../engine/events.js";
import { parseCall } from "../engine/parseCall.js";
import type { Result } from "../engine/registry.js";
import { takeStep } from "../engine/takeStep.js";
import { createMeter } from "../llm/meter.js";
import { beginWaking } from "../memory/history/recorder.js";
import { getPrompt } from "../memory/prompt.js";
import { type Caller, OPERATOR } from "../wallet/payment.js";
import { grant, registerFunctions } from "./context/createContext.js";
import { tidy } from "./session/ending.js";
import { openOnDemand } from "./session/openOnDemand.js";
import type { Abortable, AgentRuntime } from "./session/session.js";

/** Runs one Function for the operator. One that the agent wrote is a brain's still, and makes a waking. */
export async function callByHand(
  runtime: AgentRuntime,
  { text, signal }: Abortable & { text: string },
): Promise<Result> {
  const { store, extensions } = runtime;
  const registry = registerFunctions(runtime, await extensions.getFunctions());
  await offerSavedFunctions(runtime, registry);
  const call = parseCall(text);
  const isSaved = registry.functions.some((it) => it.isSaved && it.name === call.name);
  const start = { brain: "by hand", task: undefined };
  const recorder = isSaved
    ? await beginWaking(store, { ...start, promptVersion: (await getPrompt(store)).version })
    : undefined;
  const caller: Caller = recorder
    ? { role: "brain", name: start.brain, waking: recorder.id }
    : OPERATOR;
  const meter = createMeter(runtime, { caller });
  const { close, ...chain } = openOnDemand(runtime, { signal, caller });
  const granted = grant(runtime, registry, { ...chain, caller, meter });
  // A call that has paid must not look failed for want of its record.
  const note = (write: () => Promise<void> | undefined) =>
    tidy(runtime, "A call could not be recorded.", async () => write());
  const tracer: Tracer = {
    onEvent: (event) => event.type === "step" && note(() => recorder?.step(event.step)),
  };
  const result = await takeStep(granted, call, { text: undefined, tracer, signal });
  await note(() =>
    recorder?.end({ ...start, outcome: "stopped", answer: undefined, reason: undefined }),
  );
  // A wallet that is busy or wrongly set up is the command's failure, not the Function's: this throws it.
  await close();
  return result;
}
