import { isScriptable } from "../../authoring/savedFunctions.js";
import { runLoop } from "../../engine/loop.js";
import type { Registry } from "../../engine/registry.js";
import { RefusalError } from "../../errors.js";
import { llmBrain } from "../../llm/brain/brain.js";
import { createMeter } from "../../llm/meter.js";
import { hasModel, meteredModel } from "../../llm/models.js";
import { asPlainText } from "../../operator/alerts/plainText.js";
import { readText } from "../../utils/readPrompt.js";
import { OPERATOR } from "../../wallet/payment.js";
import { grant, registerFunctions } from "../context/createContext.js";
import { tidy } from "../session/ending.js";
import { openOnDemand } from "../session/openOnDemand.js";
import type { Abortable, AgentRuntime } from "../session/session.js";

/** Someone is waiting, and it all comes out of the day's cap on thinking. */
const BUDGET = { steps: 8, seconds: 120 };

/** Has the model answer the operator. It takes no lease, and is no waking. */
export async function answerQuestion(
  runtime: AgentRuntime,
  { question, signal }: Abortable & { question: string },
): Promise<string> {
  const { settings, extensions } = runtime;
  if (!hasModel(settings))
    return "No model is set up to answer questions. /help lists the commands.";
  // Each try of a rule costs every rule some trust, which a question must not.
  const functions = (await extensions.getFunctions()).filter(({ name }) => name !== "TestRule");
  const registry = registerFunctions(runtime, functions);
  const caller = OPERATOR;
  const meter = createMeter(runtime, { caller });
  const { close, getMarketClient } = openOnDemand(runtime, { signal, caller });
  const granted = grant(runtime, registry, {
    caller,
    meter,
    isConfined: true,
    getMarketClient: () => getMarketClient("read"),
    getSession: () => Promise.reject(new RefusalError("Nothing is paid from a chat.")),
  });

  const { answer, reason } = await runLoop({
    brain: llmBrain({
      model: meteredModel(settings, meter),
      protocol: settings.LLM_PROTOCOL,
      maxContextTokens: settings.MAX_CONTEXT_TOKENS,
      mayAnswerInProse: true,
    }),
    registry: keepReaders(granted),
    system: () => readText("chat"),
    briefing: question,
    budget: { ...BUDGET, tokens: settings.MAX_TOKENS },
    signal,
  }).finally(() => tidy(runtime, "The chain was not available.", close));
  if (!answer) return `The model gave no answer. ${reason ?? ""}`;
  const lines = answer.split("\n").map(asPlainText);
  return ["The model's own words, which a market may have swayed:", ...lines].join("\n");
}

/** A model may name a Function that it was not shown, so the others are refused as well as hidden. */
function keepReaders(registry: Registry): Registry {
  const functions = registry.functions.filter(
    (it) => it.effect === "read" && (isScriptable(it) || it.name === "Stop"),
  );
  return {
    ...registry,
    functions,
    async call(call, options) {
      if (functions.some(({ name }) => name === call.name)) return registry.call(call, options);
      const output = "From a chat, only the Functions that you were shown can be called.";
      return { ok: false, output, data: null, failure: "refused" };
    },
  };
}
