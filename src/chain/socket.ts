import { RpcReplyError, TransientError } from "../errors.js";
import { nap } from "../utils/nap.js";
import { needsProxy } from "../utils/proxy.js";
import { type CallOutcome, type EndpointRequest, TIMEOUT_MS } from "./postCalls.js";
import { rpcFault } from "./rpcFault.js";

/** An open socket keeps the process alive, so one that nobody uses is soon closed. */
const LINGER_MS = 1_000;
const RESUBSCRIBE_MS = 5_000;

type Socket = Awaited<ReturnType<typeof connect>>;

/** By URL. Calls and the subscription share one. */
const sockets = new Map<string, { opening: Promise<Socket>; users: number }>();

/** Not behind a proxy, which viem's sockets cannot take: there the same address is asked over HTTP. */
export function isSocketUrl(url: string): boolean {
  return /^wss?:/i.test(url) && !needsProxy(new URL(url));
}

/** As `postCalls`, over a WebSocket. viem's errors quote the URL, which may hold a key, so none is passed on. */
export function callBySocket(
  calls: readonly EndpointRequest[],
  { url, signal }: { url: string; signal?: AbortSignal | undefined },
): Promise<CallOutcome[]> {
  const ask = (socket: Socket, { method, params = [] }: EndpointRequest) =>
    socket.requestAsync({ body: { method, params }, timeout: 0 }).then((reply): CallOutcome => {
      if (!reply.error && reply.result !== undefined) return { result: reply.result };
      const error = new RpcReplyError(reply.error ?? { message: "It sent no result." });
      return { error, remedy: rpcFault(error) === "rate" ? "wait" : undefined };
    });
  const asking = (socket: Socket) => Promise.all(calls.map((call) => ask(socket, call)));
  return withSocket(url, asking, { signal, timeoutMs: TIMEOUT_MS }).catch(() => {
    const text = `The RPC at ${new URL(url).host} failed: its WebSocket gave no reply.`;
    return calls.map(() => ({ error: new TransientError(text) }));
  });
}

/** Tells of each new block until `signal` aborts. A socket that drops is opened again, and says nothing meanwhile. */
export async function followBlocks(
  url: string,
  { onBlock, signal }: { onBlock(number: number): void; signal: AbortSignal },
): Promise<void> {
  const subscribe = (socket: Socket) =>
    new Promise((_, onError) =>
      socket.request({
        body: { method: "eth_subscribe", params: ["newHeads"] },
        onError,
        onResponse(message) {
          const number = "params" in message ? Number(message.params.result?.number) : 0;
          if (number > 0 && !signal.aborted) onBlock(number);
        },
      }),
    );
  while (!signal.aborted) {
    await withSocket(url, subscribe, { signal }).catch(() => {});
    await nap(RESUBSCRIBE_MS, signal);
  }
}

async function withSocket<result>(
  url: string,
  work: (socket: Socket) => Promise<result>,
  { signal, timeoutMs }: { signal: AbortSignal | undefined; timeoutMs?: number },
): Promise<result> {
  signal?.throwIfAborted();
  const shared = sockets.get(url) ?? { opening: connect(url), users: 0 };
  sockets.set(url, shared);
  shared.users++;
  function close(): void {
    if (sockets.get(url) !== shared) return;
    sockets.delete(url);
    shared.opening.then((socket) => socket.close()).catch(() => {});
  }

  const ended = new AbortController();
  const waiting = nap(timeoutMs ?? 2 ** 31 - 1, ended.signal, ...(signal ? [signal] : []));
  try {
    const overdue = waiting.then(() => Promise.reject(new TransientError("No reply in time.")));
    return await Promise.race([shared.opening.then(work), overdue]);
  } catch (error) {
    // One that has gone silent would otherwise be used for ever.
    if (!signal?.aborted) close();
    throw error;
  } finally {
    ended.abort();
    setTimeout(() => --shared.users > 0 || close(), LINGER_MS).unref();
  }
}

async function connect(url: string) {
  const { getWebSocketRpcClient } = await import("viem/utils");
  return getWebSocketRpcClient(url, { reconnect: false });
}
