import {
  NoReplyError,
  RpcReplyError,
  TardigradeError,
  TransientError,
  UsageError,
} from "../errors.js";
import { describeRedirect, fetchText, readRetryAfter } from "../utils/http.js";
import { parseJson } from "../utils/parseJson.js";
import { HttpRefusalError, rpcFault } from "./rpcFault.js";

export const TIMEOUT_MS = 15_000;
const LIMITS = { seconds: TIMEOUT_MS / 1000, maxBytes: 10 * 1024 * 1024 };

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

/** One HTTP exchange. No error quotes the URL or a body that is not JSON-RPC: either may hold a key. */
export async function postCalls(
  calls: readonly EndpointRequest[],
  { url, signal }: { url: URL; signal: AbortSignal | undefined },
): Promise<CallOutcome[]> {
  const fail = (why: string, Failure = TransientError) =>
    new Failure(`The RPC at ${url.host} failed: ${why}.`);
  const requests = calls.map(({ method, params = [] }, id) => ({
    jsonrpc: "2.0",
    id,
    method,
    params,
  }));

  try {
    const json = requests.length === 1 ? requests[0] : requests;
    const { response, text } = await fetchText(url, { json, signal, ...LIMITS });
    const body = parseJson(text);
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
    if (cause instanceof NoReplyError || signal?.aborted)
      return calls.map(() => ({ error: fail("no reply in time") }));
    const { code = "no connection" } = ((cause as Error).cause ?? {}) as NodeJS.ErrnoException;
    const error = fail(cause instanceof TardigradeError ? cause.message : code);
    // Some servers refuse a batch by hanging up.
    const remedy = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN/.test(code) ? undefined : "split";
    return calls.map(() => ({ error, remedy }));
  }
}

function toReplyError(error: unknown): RpcReplyError {
  return new RpcReplyError(typeof error === "object" ? (error as object) : { message: error });
}
