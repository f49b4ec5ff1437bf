import { RpcReplyError, TardigradeError, TransientError, UsageError } from "../errors.js";
import { describeRedirect } from "../utils/describeRedirect.js";
import { parseJson } from "../utils/parseJson.js";
import { proxiedFetch } from "../utils/proxy.js";
import { readBody } from "../utils/readBody.js";
import { readRetryAfter } from "../utils/readRetryAfter.js";
import { HttpRefusalError, rpcFault } from "./rpcFault.js";

const MAX_REPLY_BYTES = 10 * 1024 * 1024;
export const TIMEOUT_MS = 15_000;

export type EndpointRequest = { method: string; params?: unknown };

/** How one call of an exchange ended. */
export type CallOutcome =
  | { result: unknown; error?: undefined; remedy?: undefined; waitMs?: undefined }
  | {
      error: TardigradeError;
      /** What may help: to ask again later, or in a smaller batch. */
      remedy?: "wait" | "split" | undefined;
      /** How long the server asked us to wait. */
      waitMs?: number | undefined;
    };

type Reply = { id?: unknown; result?: unknown; error?: unknown } | null | undefined;
type ExchangeOptions = {
  url: URL;
  headers: Record<string, string>;
  signal?: AbortSignal | undefined;
};

/** One HTTP exchange. No error quotes the URL or a body that is not JSON-RPC: either may hold a key. */
export async function postCalls(
  calls: readonly EndpointRequest[],
  { url, headers, signal }: ExchangeOptions,
): Promise<CallOutcome[]> {
  const fail = (why: string, Failure = TransientError) =>
    new Failure(`The RPC at ${url.host} failed: ${why}.`);
  const requests = calls.map(({ method, params = [] }, id) => ({
    jsonrpc: "2.0",
    id,
    method,
    params,
  }));
  const cutOff = new AbortController();
  const abort = () => cutOff.abort();
  const timer = setTimeout(abort, TIMEOUT_MS);
  if (signal?.aborted) abort();
  signal?.addEventListener("abort", abort);

  try {
    const response = await proxiedFetch(url, {
      method: "POST",
      headers: { ...headers, "content-type": "application/json" },
      body: JSON.stringify(requests.length === 1 ? requests[0] : requests),
      redirect: "manual",
      signal: cutOff.signal,
    });
    const body = parseJson(await readBody(response, { maxBytes: MAX_REPLY_BYTES }));
    const { status, ok } = response;
    const target = describeRedirect(response, url);
    if (target) {
      const error = new TransientError(
        `The RPC at ${url.host} has moved to ${target} (HTTP ${status}). Redirects are not followed: if you trust that address, put it in RPC_URL.`,
      );
      return calls.map(() => ({ error }));
    }
    const waitMs = readRetryAfter(response.headers.get("retry-after")) || undefined;

    return requests.map(({ id }): CallOutcome => {
      const isOwn = Array.isArray(body) || calls.length === 1;
      const reply: Reply = Array.isArray(body) ? body.find((it) => it?.id === id) : (body as Reply);
      if (isOwn && !reply?.error && reply?.result !== undefined) return { result: reply.result };

      const said = reply?.error ? toReplyError(reply.error) : undefined;
      const fault = rpcFault(said);
      const words = said ? ` (${said.message})` : "";
      const failure = fail(
        ok ? `it sent a reply with no result${words}` : `HTTP ${status}${words}`,
        status >= 400 && status < 500 && status !== 408 && status !== 429
          ? HttpRefusalError
          : TransientError,
      );
      const error = said && isOwn && (status < 500 || fault) ? said : failure;
      const isTold = status === 429 || (status === 503 && waitMs !== undefined);
      if (fault === "batch" && calls.length > 1) return { error, remedy: "split" };
      if (isTold) return { error: failure, remedy: "wait", waitMs };
      if (fault === "rate") return { error: said ?? failure, remedy: "wait", waitMs };
      return { error, remedy: error === failure ? "split" : undefined };
    });
  } catch (cause) {
    if (cause instanceof UsageError) return calls.map(() => ({ error: cause }));
    if (cutOff.signal.aborted) return calls.map(() => ({ error: fail("no reply in time") }));
    const { code = "no connection" } = ((cause as Error).cause ?? {}) as NodeJS.ErrnoException;
    const error = fail(cause instanceof TardigradeError ? cause.message : code);
    // Some servers refuse a batch by hanging up.
    const remedy = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN/.test(code) ? undefined : "split";
    return calls.map(() => ({ error, remedy }));
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
}

function toReplyError(error: unknown): RpcReplyError {
  return new RpcReplyError(typeof error === "object" ? (error as object) : { message: error });
}
