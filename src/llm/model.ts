import { setTimeout as sleep } from "node:timers/promises";
import type { Usage } from "../engine/brain.js";
import { clip } from "../engine/values.js";
import { OverflowError, RefusalError, TardigradeError, TransientError } from "../errors.js";
import { type Answer, APIS } from "./apis.js";
import { diagnose, type Fault, findUnwanted, learn, type Parameters, statusOf } from "./faults.js";
import type { UsageMeter } from "./meter.js";
import { type Exchange, post } from "./post.js";
import { findPricing, type PriceOptions, type Pricing, priceAsServed } from "./price.js";
import { FIRST_LIMIT, isStarved, LAST_LIMIT } from "./replyLimit.js";
import { estimateRequest, estimateText, type ModelRequest } from "./request.js";
import { measureUsage } from "./usage.js";

export type ModelOptions = PriceOptions & {
  apiKey?: string | undefined;
  api: "chat" | "responses";
  /** Asked before each request that costs anything, and told of each that may be billed. */
  meter?: (Pick<UsageMeter, "allow" | "charge"> & Partial<UsageMeter>) | undefined;
  /** The effort, such as `"low"`. Default: the provider's. */
  reasoning?: string | undefined;
  /** For one reply, reasoning included. Default: as many as the model turns out to need. */
  maxOutputTokens?: number | undefined;
  /** Seconds for one reply. Default: 120. */
  timeout?: number | undefined;
  /** Milliseconds before the first retry, doubled for the second. Default: 500. */
  retryDelay?: number | undefined;
};

export type Model = {
  name: string;
  /** Throws `UsageError` if the price is unknown. Sends nothing. */
  getPricing(): Promise<Pricing>;
  /** Retries what may pass. `onUsage` hears of every billed attempt, even when this throws. */
  complete(
    request: ModelRequest,
    options?: { onUsage?: (usage: Usage) => void; allow?: UsageMeter["allow"] | undefined },
  ): Promise<Answer & { usage: Usage }>;
};

export const OPENAI_URL = "https://api.openai.com/v1";
const MAX_RETRIES = 2;
const MAX_WAIT_MS = 20_000;
/** Not even a signature has more, whatever usage is reported with it. */
const MAX_CHARS_A_TOKEN = 50;

/** A metered client for one model on any OpenAI-compatible server. */
export function createModel(options: ModelOptions): Model {
  const { apiKey, baseUrl, model, meter } = options;
  const { maxOutputTokens, timeout = 120, retryDelay = 500 } = options;
  let { reasoning } = options;
  let limit = maxOutputTokens;
  const lastLimit = maxOutputTokens ?? LAST_LIMIT;
  const limitKey = `${model} ${reasoning ?? ""}`;
  const api = APIS[options.api];
  const learned = firstParameters(options.api, baseUrl);
  let served = model;
  const unwanted: string[] = [];
  // A model that was taken for free may turn out to bill, and is then held to the meter too.
  let lastCost = 0n;
  let pricing: Promise<Pricing> | undefined;
  const getPricing = () => (pricing ??= findPricing(options));

  /** An alias, or a retired name, is billed as the model that answers to it. */
  function noteServed(reply: unknown): void {
    const { model: name } = Object(reply);
    if (typeof name !== "string" || name === served) return;
    served = name;
    pricing = priceAsServed(options, name);
  }

  /** Changes the next request as a 400 asks. False if nothing is left to change. */
  function adapt(fault: Fault, sent: Parameters, { messages }: ModelRequest): boolean {
    const field = findUnwanted(messages, fault).find((it) => !unwanted.includes(it));
    const lesson = learn(sent, fault);
    const blamesEffort = lesson
      ? "reasoning_effort" in lesson
      : /reasoning|effort|think/i.test(`${fault.param} ${fault.message}`);
    if (field) unwanted.push(field);
    else if (reasoning && blamesEffort) {
      meter?.notice?.(
        `The model ${model} does not take LLM_REASONING=${reasoning} here, so it is asked without. Change or unset it.`,
      );
      reasoning = undefined;
    } else if (lesson) Object.assign(learned, lesson);
    else return false;
    return true;
  }

  function toError({ kind, message, remedy }: Fault): Error {
    const words = clip(apiKey ? message.replaceAll(apiKey, "[key]") : message, 400);
    const text = `The model ${model} failed: ${words.replace(/\.$/, "")}. ${remedy ?? ""}`.trim();
    if (kind === "overflow") return new OverflowError(text);
    return kind === "transient" ? new TransientError(text) : new TardigradeError(text);
  }

  return {
    name: model,
    getPricing,
    async complete(request, { onUsage, allow } = {}) {
      const { signal, temperature } = request;
      const choice = request.mustCall && request.tools?.length ? "required" : undefined;
      const input = estimateRequest(request);
      limit ??= (await meter?.getReplyLimit?.(limitKey)) ?? FIRST_LIMIT;
      let output = limit;

      for (let retries = 0; ; ) {
        signal?.throwIfAborted();
        const dearest = { input, cached: 0, cacheWrite: input, output };
        const worst = meter || allow ? (await getPricing())(dearest) || lastCost : 0n;
        try {
          if (worst > 0n) await meter?.allow(worst);
          if (worst > 0n) await allow?.(worst);
        } catch (cause) {
          if (!(cause instanceof RefusalError) || output <= FIRST_LIMIT) throw cause;
          cause.message += ` That allows for a reply of ${output} tokens: a lower LLM_REASONING and LLM_MAX_OUTPUT_TOKENS cost less.`;
          throw cause;
        }
        const parameters = withLimit({ temperature, tool_choice: choice, ...learned }, output);
        const effort = reasoning && writeEffort(reasoning, { api: options.api, baseUrl });
        const send = api.write(request, { model, ...parameters, ...effort }, unwanted);
        const exchange = await post(send, { baseUrl, apiKey, timeout, signal });
        const answer = isAccepted(exchange) ? api.read(exchange.body) : undefined;

        if (answer || mayBeBilled(exchange)) {
          const reply = exchange.type === "reply" ? exchange.body : undefined;
          noteServed(reply);
          const estimated = { input, output: estimateOutput(answer, reply, output) };
          const costOf = await getPricing();
          const { usage, doubt } = measureUsage(reply, { estimated, costOf, limit: output });
          lastCost = usage.cost;
          onUsage?.(usage);
          await meter?.charge(usage, model);
          if (doubt) await meter?.doubt?.(`The model ${model} ${doubt}.`);
          if (answer && isStarved(answer, { usage, limit: output })) {
            if (output >= lastLimit)
              throw new TardigradeError(
                `The model ${model} was cut off at ${output} tokens, with its reasoning unfinished. Raise LLM_MAX_OUTPUT_TOKENS, or lower LLM_REASONING.`,
              );
            output = Math.min(2 * output, lastLimit);
            continue;
          }
          if (answer) {
            if (output > limit) await meter?.setReplyLimit?.(limitKey, output);
            // One that is long in plain sight may be running on, so it gets more room only once.
            limit = Math.max(output, answer.isTooLong ? Math.min(2 * FIRST_LIMIT, lastLimit) : 0);
            return { ...withHiddenTokens(answer, usage), usage };
          }
        }

        signal?.throwIfAborted();
        const fault = diagnose(exchange);
        if (fault.kind === "parameter" && adapt(fault, parameters, request)) continue;
        const { kind, wait = 0 } = fault;
        if (kind !== "transient" || retries >= MAX_RETRIES || wait > MAX_WAIT_MS)
          throw toError(fault);
        await sleep(wait > 0 ? wait : retryDelay * 2 ** retries, undefined, { signal });
        // A lost reply is slow and dear, so it counts double: a fallback needs time to work in.
        retries += exchange.type === "lost" ? 2 : 1;
      }
    },
  };
}

/** The limit on the reply is filled in for each request. */
function firstParameters(api: ModelOptions["api"], baseUrl: string): Parameters {
  if (api === "responses") {
    const include = ["reasoning.encrypted_content"];
    return { max_output_tokens: FIRST_LIMIT, store: false, include };
  }
  // Ollama silently ignores the newer name, while a server that dislikes the older one says so.
  const limit = baseUrl.startsWith(OPENAI_URL) ? "max_completion_tokens" : "max_tokens";
  return { [limit]: FIRST_LIMIT };
}

function withLimit(parameters: Parameters, tokens: number): Parameters {
  const name = Object.keys(parameters).find((key) => key.startsWith("max_") && parameters[key]);
  return { ...parameters, ...(name && { [name]: tokens }) };
}

/** OpenRouter takes the form of Responses on both APIs. */
export function writeEffort(
  effort: string,
  { api, baseUrl }: { api: ModelOptions["api"]; baseUrl: string },
): Parameters {
  const isNested = api === "responses" || /(^|\.)openrouter\.ai$/.test(new URL(baseUrl).hostname);
  return isNested ? { reasoning: { effort } } : { reasoning_effort: effort };
}

/** A signature is long, but is billed as the reasoning that it stands for. */
function withHiddenTokens(answer: Answer, { outputTokens }: Usage): Answer {
  const { original, text, size } = answer;
  const least = Math.floor((size - text.length) / MAX_CHARS_A_TOKEN);
  const hiddenTokens = Math.max(Math.min(original.hiddenTokens, outputTokens, FIRST_LIMIT), least);
  return { ...answer, original: { ...original, hiddenTokens } };
}

function isAccepted(exchange: Exchange): exchange is Exchange & { type: "reply" } {
  return exchange.type === "reply" && exchange.status < 300;
}

/** A refusal inside a 200 is free, unless it comes with its usage. */
function mayBeBilled(exchange: Exchange): boolean {
  if (!isAccepted(exchange)) return exchange.type === "lost";
  const status = statusOf(exchange);
  return status < 400 || status >= 500 || "usage" in Object(exchange.body);
}

/** A lost reply counts as a full-length one, and so does one that was cut off before it said anything. */
function estimateOutput(answer: Answer | undefined, body: unknown, limit: number): number {
  const written = JSON.stringify(answer ? [answer.text, answer.calls] : body);
  if (!written || (answer?.isTooLong && !answer.text && answer.calls.length === 0)) return limit;
  return Math.min(estimateText(written) + (answer?.original.hiddenTokens ?? 0), limit);
}
