import { isRecord } from "../engine/values.js";
import { readRetryAfter } from "../utils/http.js";
import { parseJson } from "../utils/parseJson.js";
import type { Exchange } from "./post.js";
import type { Message } from "./request.js";

export type Fault = {
  kind: "overflow" | "parameter" | "transient" | "permanent";
  /** In the server's own words, which may echo the key. */
  message: string;
  remedy?: string;
  /** The parameter that the server blames, if it names one. */
  param?: unknown;
  /** Milliseconds that the server asks to be left alone. */
  wait?: number;
};

// Providers agree on no status for these, so their words decide.
const OVERFLOW =
  /context_length_exceeded|exceed_context_size|maximum (context|prompt|model) length|context (size|window|length)|(prompt|input) is too long|input token count.*exceeds|request too large/i;
const NO_CREDIT =
  /insufficient[_ ](quota|balance|credits|funds)|credit[_ ]balance|(usage|spend)_limit_exceeded|available credits|any credits|credits are depleted|spending (limit|cap)|API usage limits|key limit exceeded|billing_(error|hard_limit|not_active)|enable billing/i;
const BAD_KEY =
  /(invalid|incorrect|valid|missing)[_ ](x-)?api[_ -]?key|api[_ ]key[_ ](not valid|invalid|expired)|authentication_error/i;
const NO_TOOLS =
  /not support (tools|function call)|support tool use|enable-auto-tool-choice|requires --jinja/i;
const NO_MODEL = /model_not_found|model.{0,100}(not found|not exist)|not a valid model/i;
const FLAGGED = /moderation|flagged/i;
const FILTERED = /content_filter|PROHIBITED_CONTENT|SAFETY/;
const REGION = /(location|country|region).{0,30}not supported|unsupported_country/i;

/** OpenRouter puts the real status in the body of a 200. */
export function statusOf({ status, body }: Exchange & { type: "reply" }): number {
  return (status < 300 && Number(findError(body).code)) || status;
}

/** Sorts an exchange that gave no usable reply by what to do about it. */
export function diagnose(exchange: Exchange): Fault {
  if (exchange.type === "lost") return { kind: "transient", message: exchange.why };
  if (exchange.type === "unreachable")
    return { kind: "transient", message: exchange.why, remedy: "Check OPENAI_BASE_URL." };

  const error = findError(exchange.body);
  const status = statusOf(exchange);
  const words = [error.message ?? "with a body that is no model reply", findUpstreamWords(error)];
  const message = `HTTP ${status}, ${words.filter(Boolean).join(": ")}`;
  const clues = `${error.type} ${error.code} ${message}`;
  const permanent = (remedy: string): Fault => ({ kind: "permanent", message, remedy });

  if (status === 402 || NO_CREDIT.test(clues))
    return permanent("Add credit at the provider, or raise its spending limit.");
  if (status === 413 || OVERFLOW.test(clues))
    return {
      kind: "overflow",
      message,
      remedy:
        "Lower MAX_CONTEXT_TOKENS, or let the server take that many tokens and LLM_MAX_OUTPUT_TOKENS (at first 4,096) for the reply.",
    };
  if (REGION.test(clues)) return permanent("Use a provider that serves this machine's country.");
  if ((status === 403 && FLAGGED.test(clues)) || (status < 300 && FILTERED.test(clues)))
    return permanent("Use a MODEL that is not moderated.");
  if (error.code === "model_not_found") return permanent("Check MODEL and OPENAI_BASE_URL.");
  // The model wrote a call that the server could not read, and may do better.
  if (error.code === "tool_use_failed") return { kind: "transient", message };
  if (status === 401 || status === 403 || BAD_KEY.test(clues))
    return permanent("Check OPENAI_API_KEY.");
  if (NO_TOOLS.test(clues))
    return permanent("Set LLM_PROTOCOL=text, or use a server and model that take tools.");
  if (status < 500 && NO_MODEL.test(clues)) return permanent("Check MODEL and OPENAI_BASE_URL.");
  // OpenRouter says 404 when none of a model's providers can force a tool call.
  if (status === 400 || status === 422 || (status === 404 && /tool_choice/.test(message))) {
    const remedy = /max_\w*tokens/.test(`${error.param} ${message}`)
      ? "Set LLM_MAX_OUTPUT_TOKENS to what the model allows."
      : "Check MODEL, or try another LLM_API or LLM_PROTOCOL.";
    return { kind: "parameter", message, remedy, param: error.param };
  }
  // Gemini gives its delay in the body.
  const seconds =
    exchange.retryAfter ?? /"retryDelay":"([\d.]+)s"/.exec(JSON.stringify(error))?.[1];
  const wait = readRetryAfter(seconds);
  if (status === 429) {
    const remedy = "If this lasts, raise the rate limit or quota at the provider.";
    return { kind: "transient", message, wait, remedy };
  }
  if (status < 300 || status >= 500 || status === 408 || status === 409)
    return { kind: "transient", message, wait };
  return permanent("Check OPENAI_BASE_URL, MODEL and LLM_API.");
}

function findError(body: unknown): Record<string, unknown> {
  if (Array.isArray(body)) return findError(body[0]);
  if (typeof body === "string" && /^\s*[^\s<]/.test(body)) return { message: body.trim() };
  if (!isRecord(body)) return {};
  const choice = Array.isArray(body.choices) ? body.choices[0] : undefined;
  const ending = choice?.native_finish_reason ?? choice?.finish_reason;
  const error =
    body.error ?? choice?.error ?? body.detail ?? (ending ? `the reply ended in ${ending}` : body);
  if (isRecord(error)) return error;
  // Beside a `message`, a string in `error` is only the name of the status.
  const words = body.message ?? error;
  return { message: typeof words === "string" ? words : JSON.stringify(words) };
}

/** OpenRouter says only "Provider returned error", and attaches that provider's own body. */
function findUpstreamWords({ metadata }: Record<string, unknown>): unknown {
  const raw = isRecord(metadata) ? metadata.raw : undefined;
  return findError(typeof raw === "string" ? (parseJson(raw) ?? raw) : raw).message;
}

const UNWANTED =
  /unsupported|not (supported|permitted|allowed)|unknown|unrecognized|unexpected|please remove/i;
const ESSENTIAL = /^(role|content|type|id|call_id|name|arguments|function|tool_calls)$/;

/** The fields of its own earlier replies that a server names as it refuses them. */
export function findUnwanted(messages: readonly Message[], { message }: Fault): string[] {
  if (!UNWANTED.test(message)) return [];
  const words = new Set(message.split(/\W+/));
  return messages
    .flatMap((it) => (it.role === "assistant" ? (it.original?.items ?? []) : []))
    .flatMap((item) => [item, item.tool_calls].flat().filter(isRecord).flatMap(Object.keys))
    .filter((field) => words.has(field) && !ESSENTIAL.test(field));
}

/** Optional parameters, by name. `undefined` marks one that the server has rejected. */
export type Parameters = Record<string, unknown>;

const REPLY_LIMITS = new Map([
  ["max_tokens", "max_completion_tokens"],
  ["max_completion_tokens", "max_tokens"],
]);

/** The change to `sent` that a 400 asks for, if any. Nothing rejected is ever tried again. */
export function learn(sent: Parameters, { message, param }: Fault): Parameters | undefined {
  const isBlamed = (name: string) => param === name || new RegExp(`\\b${name}\\b`).test(message);
  const name = Object.keys(sent).find((key) => sent[key] !== undefined && isBlamed(key));
  if (name === undefined) {
    // Some models reason by default, and take tools only once that is switched off.
    const isNew = isBlamed("reasoning_effort") && !("reasoning_effort" in sent);
    return isNew ? { reasoning_effort: "none" } : undefined;
  }
  const twin = REPLY_LIMITS.get(name);
  if (twin && !(twin in sent)) return { [name]: undefined, [twin]: sent[name] };
  // Without a limit on the reply, its worst-case cost would be unknown.
  return name.startsWith("max_") ? undefined : { [name]: undefined };
}
