import type { APIPromise, OpenAI } from "openai";
import { describeError, rootCause } from "../errors.js";
import { startDeadline } from "../utils/deadline.js";
import { readBody, splitLogin } from "../utils/http.js";
import { parseJson } from "../utils/parseJson.js";
import { patientFetch } from "../utils/proxy.js";

const REPLY_LIMIT = { maxBytes: 2_000_000 };
const HEADERS = {
  accept: "application/json",
  "content-type": "application/json",
  "user-agent": "tardigrade",
};

export type Exchange =
  /** `body` is the parsed JSON, or the text where it is none. */
  | { type: "reply"; status: number; body: unknown; retryAfter: string | null }
  /** The server may have done the work, and may bill it. */
  | { type: "lost"; why: string }
  | { type: "unreachable"; why: string };

/** One call of a method of the SDK. */
export type SdkCall = (client: OpenAI, options: OpenAI.RequestOptions) => APIPromise<unknown>;

type PostOptions = {
  baseUrl: string;
  apiKey: string | undefined;
  /** Seconds for the whole reply, body included. */
  timeout: number;
  signal: AbortSignal | undefined;
};

/** One attempt through the SDK, bounded in time and size. */
export async function post(send: SdkCall, options: PostOptions): Promise<Exchange> {
  const { baseUrl, apiKey, timeout, signal } = options;
  const { OpenAI } = await import("openai");
  // The SDK's own timeout ends with the headers, and it never takes its listener off a signal.
  const attempt = startDeadline(timeout, signal);

  // The SDK reports every kind of timeout alike, without its cause. Of a refusal it keeps only the
  // field `error`, which many servers lack.
  let failure: Error | undefined;
  let refusal: Exchange | undefined;

  try {
    const server = splitLogin(baseUrl);
    const login = apiKey ? { authorization: `Bearer ${apiKey}` } : server.headers;
    const client = new OpenAI({
      baseURL: server.url.href,
      apiKey: "replaced below",
      organization: null,
      project: null,
      logLevel: "off",
      maxRetries: 0,
      timeout: Math.ceil(timeout * 1000),
      async fetch(url, init) {
        // No option keeps OPENAI_CUSTOM_HEADERS out of the SDK's headers, so ours take their place.
        const own = { ...init, headers: { ...HEADERS, ...login }, redirect: "manual" } as const;
        const response = await patientFetch(url, own).catch((error) => {
          failure = error;
          throw error;
        });
        if (response.ok) return response;
        refusal = toReply(response, await readBody(response, REPLY_LIMIT).catch(describeError));
        return new Response(null, response);
      },
    });
    const response = await send(client, { signal: attempt.signal }).asResponse();
    return toReply(response, await readBody(response, REPLY_LIMIT));
  } catch (error) {
    if (attempt.signal.aborted)
      return { type: "lost", why: `no complete reply in ${timeout} seconds` };
    if (refusal) return refusal;
    const cause = rootCause(failure ?? (error as Error));
    const why = typeof cause.code === "string" ? cause.code : cause.message;
    return { type: failure && !mayHaveArrived(cause) ? "unreachable" : "lost", why };
  } finally {
    attempt.release();
  }
}

function toReply({ ok, status, headers }: Response, text: string): Exchange {
  // A reply that breaks off says nothing of its length, nor of what went wrong.
  const isMeantAsJson = ok && headers.get("content-type")?.includes("json");
  const body = parseJson(text.trim()) ?? (isMeantAsJson ? undefined : text);
  return { type: "reply", status, body, retryAfter: headers.get("retry-after") };
}

/** Whether a request that got no headers back failed on a connection that had been made. */
function mayHaveArrived({ code = "", syscall, message }: NodeJS.ErrnoException): boolean {
  if (syscall === "connect" || /before secure TLS connection/.test(message)) return false;
  return syscall === "read" || /^(ECONNRESET|UND_ERR_(SOCKET|HEADERS_)|HPE_)/.test(code);
}
