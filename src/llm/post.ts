import type { ClientOptions } from "openai";
import { rootCause, TardigradeError } from "../errors.js";
import { parseJson } from "../utils/parseJson.js";
import { patientFetch } from "../utils/proxy.js";

const MAX_REPLY_BYTES = 2_000_000;

export type Exchange =
  /** `body` is the parsed JSON, or the text where it is none. */
  | { type: "reply"; status: number; body: unknown; retryAfter: string | null }
  /** The server may have done the work, and may bill it. */
  | { type: "lost"; why: string }
  | { type: "unreachable"; why: string };

type PostOptions = {
  baseUrl: string;
  apiKey: string | undefined;
  /** Seconds for the whole reply, body included. */
  timeout: number;
  signal: AbortSignal | undefined;
};

/** One attempt through the SDK, bounded in time and size. */
export async function post(path: string, body: object, options: PostOptions): Promise<Exchange> {
  const { timeout, signal } = options;
  const { Client, APIError } = await import("./client.js");
  // The SDK's own timeout ends with the headers, and it never takes its listener off a signal.
  const attempt = new AbortController();
  const abort = () => attempt.abort();
  const timer = setTimeout(abort, timeout * 1000);
  signal?.addEventListener("abort", abort);
  if (signal?.aborted) abort();

  // The SDK reports every kind of timeout alike, without its cause.
  let failure: Error | undefined;
  const fetch: ClientOptions["fetch"] = (url, init) =>
    cappedFetch(url, init).catch((error) => {
      failure = error;
      throw error;
    });

  try {
    const client = new Client({ ...options, fetch });
    const { data, response } = await client
      .post(path, { body, signal: attempt.signal, timeout: Math.ceil(timeout * 1000) })
      .withResponse();
    const parsed = typeof data === "string" ? (parseJson(data) ?? data) : data;
    return toReply(response, parsed);
  } catch (error) {
    if (attempt.signal.aborted)
      return { type: "lost", why: `no complete reply in ${timeout} seconds` };
    if (error instanceof APIError && error.status) return toReply(error, error.error);
    if (error instanceof SyntaxError) return toReply({ status: 200 }, undefined);
    const cause = rootCause(failure ?? (error as Error));
    const why = typeof cause.code === "string" ? cause.code : cause.message;
    return { type: failure && !mayHaveArrived(cause) ? "unreachable" : "lost", why };
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
}

const cappedFetch: typeof fetch = async (url, init) => {
  const response = await patientFetch(url, init);
  let size = 0;
  const cap = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, stream) {
      size += chunk.length;
      if (size > MAX_REPLY_BYTES)
        throw new TardigradeError(`the reply is over the limit of ${MAX_REPLY_BYTES} bytes`);
      stream.enqueue(chunk);
    },
  });
  return new Response(response.body?.pipeThrough(cap), response);
};

function toReply(head: { status: number; headers?: Headers }, body: unknown): Exchange {
  const retryAfter = head.headers?.get("retry-after") ?? null;
  return { type: "reply", status: head.status, body, retryAfter };
}

/** Whether a request that got no headers back failed on a connection that had been made. */
function mayHaveArrived({ code = "", syscall, message }: NodeJS.ErrnoException): boolean {
  if (syscall === "connect" || /before secure TLS connection/.test(message)) return false;
  return syscall === "read" || /^(ECONNRESET|UND_ERR_(SOCKET|HEADERS_)|HPE_)/.test(code);
}
