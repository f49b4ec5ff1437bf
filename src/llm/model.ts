import { setTimeout as sleep } from "node:timers/promises";
import type { Usage } from "../engine/brain.js";
import { clip } from "../engine/values.js";
import { OverflowError, TardigradeError, TransientError } from "../errors.js";
import { type Answer, APIS } from "./apis.js";
import { diagnose, type Fault, findUnwanted, learn, type Parameters, statusOf } from "./faults.js";
import { type Exchange, post } from "./post.js";
import { findPricing, type Price, type Pricing } from "./price.js";
import { estimateRequest, estimateText, MAX_REPLY_TOKENS, type ModelRequest } from "./request.js";
import { measureUsage } from "./usage.js";

/** Keeps the books of thinking. Costs are in wei. */
type Meter = {
  /** Asked before each request that costs anything. Throws `RefusalError` to forbid it. */
  allow(worstCaseCost: bigint): Promise<void>;
  /** Told of each request that the provider may bill, usable or not. */
  charge(usage: Usage, model: string): Promise<void>;
  /** Told of a reported figure that does not fit the request or the price. */
  doubt?(text: string): Promise<void>;
};

export type ModelOptions = {
  apiKey?: string | undefined;
  /** Default: OpenAI's. */
  baseUrl?: string | undefined;
  model: string;
  api: "chat" | "responses";
  /** Default: looked up by the model's name. */
  price?: Price | undefined;
  meter?: Meter | undefined;
  /** Seconds for one reply. Default: 120. */
  timeout?: number | undefined;
  /** Milliseconds before the first retry, doubled for the second. Default: 500. */
  retryDelay?: number | undefined;
};

export type Model = {
  name: string;
  /** Throws `UsageError` if the price is unknown. Sends nothing. */
  checkPrice(): Promise<void>;
  /** Retries what may pass. `onUsage` hears of every billed attempt, even when this throws. */
  complete(
    request: ModelRequest,
    options?: { onUsage?: (usage: Usage) => void; allow?: Meter["allow"] | undefined },
  ): Promise<Answer & { usage: Usage }>;
};

export const OPENAI_URL = "https://api.openai.com/v1";
const MAX_RETRIES = 2;
const MAX_WAIT_MS = 20_000;
/** Not even a signature has more, whatever usage is reported with it. */
const MAX_CHARS_A_TOKEN = 50;

/** A metered client for one model on any OpenAI-compatible server. */
export function createModel(options: ModelOptions): Model {
  const { apiKey, baseUrl = OPENAI_URL, model, price, meter } = options;
  const { timeout = 120, retryDelay = 500 } = options;
  const api = APIS[options.api];
  const learned = firstParameters(options.api, baseUrl);
  const unwanted: string[] = [];
  // A model that was taken for free may turn out to bill, and is then held to the meter too.
  let lastCost = 0n;
  let pricing: Promise<Pricing> | undefined;

  function getPricing(): Promise<Pricing> {
    pricing ??= findPricing({ model, baseUrl, price });
    return pricing;
  }

  function toError({ kind, message, remedy }: Fault): Error {
    const words = clip(apiKey ? message.replaceAll(apiKey, "[key]") : message, 400);
    const text = `The model ${model} failed: ${words.replace(/\.$/, "")}. ${remedy ?? ""}`.trim();
    if (kind === "overflow") return new OverflowError(text);
    return kind === "transient" ? new TransientError(text) : new TardigradeError(text);
  }

  return {
    name: model,
    async checkPrice() {
      await getPricing();
    },
    async complete(request, { onUsage, allow } = {}) {
      const { signal, temperature } = request;
      const choice = request.mustCall && request.tools?.length ? "required" : undefined;
      const costOf = await getPricing();
      const input = estimateRequest(request);
      const dearest = { input, cached: 0, cacheWrite: input, output: MAX_REPLY_TOKENS };
      const worst = meter || allow ? costOf(dearest) || lastCost : 0n;

      for (let retries = 0; ; ) {
        signal?.throwIfAborted();
        if (worst > 0n) await meter?.allow(worst);
        if (worst > 0n) await allow?.(worst);
        const parameters = { temperature, tool_choice: choice, ...learned };
        const body = { model, ...parameters, ...api.write(request, unwanted) };
        const exchange = await post(api.path, body, { baseUrl, apiKey, timeout, signal });
        const answer = isAccepted(exchange) ? api.read(exchange.body) : undefined;

        if (answer || mayBeBilled(exchange)) {
          const reply = exchange.type === "reply" ? exchange.body : undefined;
          const estimated = { input, output: estimateOutput(answer, reply) };
          const { usage, doubt } = measureUsage(reply, { estimated, costOf });
          lastCost = usage.cost;
          onUsage?.(usage);
          await meter?.charge(usage, model);
          if (doubt) await meter?.doubt?.(`The model ${model} ${doubt}.`);
          if (answer) {
            // A signature is long, but is billed as the reasoning that it stands for.
            const { original } = answer;
            const least = Math.floor(
              (JSON.stringify(original.items).length - answer.text.length) / MAX_CHARS_A_TOKEN,
            );
            const hiddenTokens = Math.max(
              Math.min(original.hiddenTokens, usage.outputTokens),
              least,
            );
            return { ...answer, original: { ...original, hiddenTokens }, usage };
          }
        }

        signal?.throwIfAborted();
        const fault = diagnose(exchange);
        if (fault.kind === "parameter") {
          const field = findUnwanted(request.messages, fault).find((it) => !unwanted.includes(it));
          const lesson = field ? undefined : learn(parameters, fault);
          if (field) unwanted.push(field);
          Object.assign(learned, lesson);
          if (field || lesson) continue;
        }
        if (fault.kind !== "transient" || retries >= MAX_RETRIES) throw toError(fault);
        const asked = fault.wait ?? 0;
        if (asked > MAX_WAIT_MS) throw toError(fault);
        await sleep(asked > 0 ? asked : retryDelay * 2 ** retries, undefined, { signal });
        // A lost reply is slow and dear, so it counts double: a fallback needs time to work in.
        retries += exchange.type === "lost" ? 2 : 1;
      }
    },
  };
}

function firstParameters(api: ModelOptions["api"], baseUrl: string): Parameters {
  if (api === "responses") {
    const include = ["reasoning.encrypted_content"];
    return { max_output_tokens: MAX_REPLY_TOKENS, store: false, include };
  }
  // Ollama silently ignores the newer name, while a server that dislikes the older one says so.
  const limit = baseUrl.startsWith(OPENAI_URL) ? "max_completion_tokens" : "max_tokens";
  return { [limit]: MAX_REPLY_TOKENS };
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

/** A lost reply counts as a full-length one. */
function estimateOutput(answer: Answer | undefined, body: unknown): number {
  const written = JSON.stringify(answer ? [answer.text, answer.calls] : body);
  if (!written) return MAX_REPLY_TOKENS;
  return Math.min(estimateText(written) + (answer?.original.hiddenTokens ?? 0), MAX_REPLY_TOKENS);
}
