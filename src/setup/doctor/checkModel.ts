import type { View } from "../../engine/brain.js";
import type { FunctionCall } from "../../engine/parseCall.js";
import type { FunctionSpec } from "../../engine/registry.js";
import { clip } from "../../engine/values.js";
import { UsageError } from "../../errors.js";
import { modelForecaster } from "../../forecasting/modelForecaster.js";
import { llmBrain } from "../../llm/brain/brain.js";
import { createMeter } from "../../llm/meter.js";
import type { Model } from "../../llm/model.js";
import { meteredModel, toModelOptions } from "../../llm/models.js";
import { findTariff } from "../../llm/price.js";
import { getNotes } from "../../memory/forecastNotes.js";
import { getProfile } from "../../memory/profiles.js";
import { findPrompt } from "../../memory/prompt.js";
import { composeSystemPrompt } from "../../memory/systemPrompt.js";
import type { Runtime } from "../../runtime.js";
import type { Settings } from "../../settings/load.js";
import { formatXdai, showXdai } from "../../utils/amounts.js";
import { DAY } from "../../utils/time.js";
import { OPERATOR } from "../../wallet/payment.js";
import { type Finding, ok, warning } from "./checks.js";

/** A waking corrects a bad reply too, so one is no failure. */
const MAX_TRIES = 3;
/** Stands for the markets and figures of a real briefing, so that the request has its size. */
const FILLER = "This line only makes the test as long as a real briefing. Leave it be.\n".repeat(
  30,
);

type ModelCheckOptions = {
  signal: AbortSignal;
  /** Those that a waking would offer. */
  functions: readonly FunctionSpec[];
  /** What the wallet has for thinking, in wei, if that is known. */
  spare?: bigint | undefined;
};

/** Asks of each model what a waking would, and says which price it is booked at. */
export async function checkModel(options: ModelCheckOptions, runtime: Runtime): Promise<Finding> {
  const { settings } = runtime;
  const { MODEL, FRUGAL_MODEL = MODEL, BRAIN, LLM_PROTOCOL } = settings;
  const meter = createMeter(runtime, { caller: OPERATOR });
  const doubts = new Set<string>();
  const doubt = async (text: string) => void doubts.add(text);
  const found: string[] = [];
  for (const name of new Set([MODEL, FRUGAL_MODEL])) {
    const price = await describePrice(settings, name);
    const model = meteredModel(settings, { ...meter, doubt }, name);
    if (BRAIN !== "reflex") {
      await exchangeCall(model, { ...options, runtime });
      found.push(`${name} made a call and took its result, under LLM_PROTOCOL=${LLM_PROTOCOL}.`);
    } else if (name === MODEL) {
      await askForecast(model, { ...options, runtime });
      found.push(`${name} made a forecast.`);
    }
    found.push(price);
  }
  found.push(`Asking cost ${showXdai(meter.usage.cost)} xDAI.`, ...[...doubts].slice(0, 1));
  return (doubts.size > 0 ? warning : ok)(found.join(" "));
}

type Trial = ModelCheckOptions & { runtime: Runtime };

/** Two turns, since it is the second request that holds the model's own turn. Nothing is run. */
async function exchangeCall(
  model: Model,
  { runtime, functions, spare, signal }: Trial,
): Promise<void> {
  const { settings, store } = runtime;
  const { LLM_PROTOCOL: protocol, MAX_CONTEXT_TOKENS: maxContextTokens } = settings;
  const decide = llmBrain({ model, protocol, maxContextTokens }).start();
  const { persona, birthPrompt } = getProfile(settings.PROFILE);
  const own = (await findPrompt(store))?.text ?? birthPrompt;
  const system = await composeSystemPrompt(store, { persona, own });

  async function allowCost(cost: bigint): Promise<void> {
    if (spare === undefined || cost <= spare) return;
    throw new UsageError(
      `One request to ${model.name} could cost ${showXdai(cost)} xDAI, which is more than the wallet has above its reserve and its debt. Send it xDAI, or choose a cheaper MODEL.`,
    );
  }

  async function takeTurn(results: View["results"]): Promise<readonly FunctionCall[]> {
    let said = "";
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const decision = await decide({
        ...{ system, functions, signal, allowCost, addUsage() {} },
        briefing: `${FILLER}This is a test. Call one Function, and then Stop.`,
        tokensLeft: Number.POSITIVE_INFINITY,
        results: tries === 0 ? results : [],
      });
      const calls = decision.type === "calls" ? decision.calls : [];
      const isKnown = calls.some(({ name }) => functions.some((spec) => spec.name === name));
      // Words will do after a result: a model that has made a call can be asked for another.
      const hasSpoken = decision.type === "done" || (decision.type === "invalid" && decision.text);
      if (isKnown || (hasSpoken && results.length > 0)) return calls;
      if (decision.type === "invalid") said = ` ${decision.problem} It said: ${decision.text}`;
    }
    throw new UsageError(
      `${model.name} made no usable call in ${MAX_TRIES} replies${results.length > 0 ? " after a result" : ""} under LLM_PROTOCOL=${protocol}. Try another LLM_PROTOCOL or MODEL, or set BRAIN=reflex.${clip(said, 200)}`,
    );
  }
  const calls = await takeTurn([]);
  await takeTurn(calls.map(() => ({ ok: true, output: "Done. Now call Stop.", data: null })));
}

async function askForecast(model: Model, { runtime, signal }: Trial): Promise<void> {
  const { settings, store, scrub } = runtime;
  const now = new Date();
  await modelForecaster({
    model,
    scrub,
    getNotes: () => getNotes(store),
    samples: 1,
    maxContextTokens: settings.MAX_CONTEXT_TOKENS,
  }).predict(
    {
      question: "Will it rain in Lisbon tomorrow?",
      now,
      closesAt: new Date(+now + 2 * DAY * 1000),
    },
    { signal },
  );
}

async function describePrice(settings: Settings, model: string): Promise<string> {
  const { source, listing, costOf } = await findTariff(toModelOptions(settings, model));
  if (source === "local")
    return `${model} is taken as free, since it is served from this machine. If it is billed, set LLM_PRICE_INPUT and LLM_PRICE_OUTPUT.`;
  // Of a small request, since some lists have a higher price for long ones.
  const perMillion = (kind: "input" | "output") =>
    formatXdai(costOf({ input: 0, cached: 0, cacheWrite: 0, output: 0, [kind]: 1000 }) * 1000n);
  const origin = source === "list" ? `the list price of ${listing}` : "the price in the settings";
  return `${model} is booked at ${origin}: ${perMillion("input")} USD per million tokens in, and ${perMillion("output")} out.`;
}
