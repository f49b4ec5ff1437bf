import { setMaxListeners } from "node:events";
import { RpcReplyError } from "../errors.js";
import { type CallOutcome, type EndpointRequest, postCalls } from "./postCalls.js";
import { rpcFault, ThrottledError } from "./rpcFault.js";
import { callBySocket, isSocketUrl } from "./socket.js";

const MAX_BATCH = 20;
/** A batch may have failed by chance, so a size that was learned is tried again after this. */
const RELEARN_MS = 5 * 60_000;

/** A longer pause is not taken on trust for a batch, whose size may be all that was refused. */
const SHORT_WAIT_MS = 1_000;

/** One RPC server. Requests made in the same tick share a round trip. */
export type Endpoint = {
  /** Its host, which is safe to show. A path or query may hold a key. */
  name: string;
  request(request: EndpointRequest): Promise<unknown>;
};

type EndpointOptions = {
  signal?: AbortSignal | undefined;
  /** How long a call waits out a rate limit. One `Retry-After` may be six times that. Default 10 s. */
  patienceMs?: number | undefined;
};

type QueuedCall = EndpointRequest & {
  resolve(result: unknown): void;
  reject(error: Error): void;
  /** The largest batch that it may go in, once a larger one has failed. */
  fits?: number;
  /** How often it has been told to wait, and since when. */
  refused?: { times: number; since: number };
};

/** Finds the batch size and the pace that a server takes, and keeps to them. */
export function createEndpoint(
  address: string,
  { signal, patienceMs = 10_000 }: EndpointOptions,
): Endpoint {
  const url = new URL(address.replace(/^ws/i, "http"));
  const exchange = (calls: readonly EndpointRequest[]) =>
    isSocketUrl(address)
      ? callBySocket(calls, { url: address, signal })
      : postCalls(calls, { url, signal });
  // Each request in flight listens to it, and Node takes more than ten for a leak.
  if (signal) setMaxListeners(0, signal);
  const queue: QueuedCall[] = [];
  const batch = { size: MAX_BATCH, learnedAt: 0, largestAnswered: 1 };
  /** Calls that may be in flight: halved by each rate limit, and one more for each good exchange. */
  let window = Number.POSITIVE_INFINITY;
  let inFlight = 0;
  let pause: { until: number; timer: NodeJS.Timeout } | undefined;

  function flush(): void {
    if (performance.now() - batch.learnedAt > RELEARN_MS) batch.size = MAX_BATCH;
    while (!pause && queue[0] && inFlight < window)
      send(queue.splice(0, Math.min(batch.size, queue[0].fits ?? MAX_BATCH, window - inFlight)));
  }

  function resume(): void {
    clearTimeout(pause?.timer);
    pause = undefined;
    flush();
  }
  signal?.addEventListener("abort", resume);

  async function send(calls: QueuedCall[]): Promise<void> {
    inFlight += calls.length;
    const outcomes = await exchange(calls);
    const isResized = maySizeMatter(calls, outcomes) && (await tryAlone(calls));
    inFlight -= calls.length;
    if (isResized) return flush();

    const fits = calls[0]?.fits ?? MAX_BATCH;
    if (outcomes.every((it) => !it.error)) window++;
    if (outcomes.some((it) => !it.error) && outcomes.every((it) => it.remedy !== "split")) {
      batch.largestAnswered = Math.max(batch.largestAnswered, calls.length);
      if (fits < batch.size && fits >= batch.largestAnswered && calls.length === fits)
        Object.assign(batch, { size: fits, learnedAt: performance.now() });
    }
    // A server that takes no batches may say so in any words, once for each call.
    const isAllRefused =
      calls.length > batch.largestAnswered && outcomes.every((it) => it.error && !it.remedy);

    const again = calls.filter((call, index) => {
      const outcome = outcomes[index] as CallOutcome;
      if (!outcome.error) return call.resolve(outcome.result);
      const { error, remedy } = outcome;
      if (remedy === "wait") return wait(call, outcome);
      const isUnexplained = isAllRefused && error instanceof RpcReplyError && !rpcFault(error);
      if (calls.length === 1 || !(remedy === "split" || isUnexplained)) return call.reject(error);
      call.fits = Math.floor(calls.length / 2);
      return true;
    });
    queue.unshift(...again);
    flush();
  }

  /** Some servers refuse a large batch in the words of a rate limit, however long we wait. */
  function maySizeMatter(calls: QueuedCall[], outcomes: CallOutcome[]): boolean {
    if (pause || calls.length === 1 || outcomes.some((it) => it.remedy !== "wait")) return false;
    const isAgain = calls.length > batch.largestAnswered && calls.some(({ refused }) => refused);
    return isAgain || (outcomes[0]?.waitMs ?? 0) > SHORT_WAIT_MS;
  }

  /** Sends the first call alone. If that is let through, all go on at once in smaller batches. */
  async function tryAlone(calls: QueuedCall[]): Promise<boolean> {
    const [outcome] = await exchange(calls.slice(0, 1));
    if (!outcome || outcome.remedy) return false;
    const size = Math.min(batch.size, Math.floor(calls.length / 2));
    Object.assign(batch, { size, learnedAt: performance.now() });
    if (!outcome.error) calls[0]?.resolve(outcome.result);
    queue.unshift(...calls.slice(outcome.error ? 0 : 1));
    return true;
  }

  /** Pauses all calls, and says whether this one is to be sent again. */
  function wait(call: QueuedCall, { error, waitMs }: CallOutcome & { error: Error }) {
    const now = performance.now();
    call.refused ??= { times: 0, since: now };
    const delay = waitMs ?? Math.min(250 * 2 ** call.refused.times++, 2_000);
    // To a query for logs, a bare "limit exceeded" is as likely to mean its size.
    const isVague = call.method === "eth_getLogs" && /^limit exceeded\W*$/i.test(error.message);
    if (isVague && call.refused.times > 3) return call.reject(error);
    if (now - call.refused.since >= patienceMs || delay > 6 * patienceMs || signal?.aborted) {
      const throttled = new ThrottledError(
        `The RPC at ${url.host} keeps asking us to slow down. Try again later, or add a second one to RPC_URL.`,
        { details: [error.message] },
      );
      for (const each of [call, ...queue.splice(0)]) each.reject(throttled);
      return false;
    }
    if (!pause) window = Math.ceil(Math.min(window, MAX_BATCH) / 2);
    if (!pause || now + delay > pause.until) {
      clearTimeout(pause?.timer);
      pause = { until: now + delay, timer: setTimeout(resume, delay) };
    }
    return true;
  }

  return {
    name: url.host,
    request: ({ method, params }) =>
      new Promise((resolve, reject) => {
        if (queue.push({ method, params, resolve, reject }) === 1) setImmediate(flush);
      }),
  };
}
