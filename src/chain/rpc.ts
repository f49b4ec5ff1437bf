import { setTimeout as sleep } from "node:timers/promises";
import {
  createPublicClient,
  custom,
  type Hash,
  type Hex,
  numberToHex,
  type PublicClient,
  type RpcBlock,
} from "viem";
import { describeError, RpcReplyError, TransientError } from "../errors.js";
import { BLOCK_PARAM } from "./blockParam.js";
import { askCaughtUp, catchUp, MAX_LAG } from "./catchUp.js";
import { createEndpoint, type Endpoint } from "./endpoint.js";
import { CHAIN_ID } from "./gnosis.js";
import { createHeadMemory } from "./oneHead.js";
import type { EndpointRequest } from "./postCalls.js";
import { rpcFault, ThrottledError } from "./rpcFault.js";

export type Head = {
  number: number;
  hash: Hash;
  /** In seconds. */
  time: number;
  baseFee: bigint;
  logsBloom?: Hex | undefined;
};

export type Rpc = {
  client: PublicClient;
  /**
   * The newest block, from an RPC that is on Gnosis Chain and, where that is checked, fresh. An RPC
   * has about a slot to reach the newest block seen so far, and one that the caller has `seen`.
   * With `orRecent`, the head that `withOneHead` holds will do.
   */
  getHead(options?: { seen?: Sighted | undefined; orRecent?: boolean }): Promise<Head>;
  /**
   * While `work` runs, the head that was read last is held for two seconds, or until a broadcast or
   * a newer receipt. Calls to the newest state are then answered as of it, and none is sent twice.
   * So what several steps need can be read ahead in one round trip, and no step has to know of it.
   */
  withOneHead<result>(work: () => Promise<result>): Promise<result>;
  /**
   * Reads what `block` is known to hold, such as a receipt. A node that has yet to reach the block
   * says that there is none, so a recent one is asked for again.
   */
  awaitInBlock<value>(block: number, read: () => Promise<value>): Promise<value>;
};

type Sighted = Pick<Head, "number" | "time">;

type RpcOptions = {
  urls: readonly string[];
  /** In seconds. A local chain's clock is its own, so there it goes unchecked. */
  maxHeadAge?: number | undefined;
  signal?: AbortSignal | undefined;
  /** How long a lag or a rate limit is waited out, whatever the time between blocks. Default 5000. */
  slotMs?: number | undefined;
  /** Rejects for an endpoint that must not be used. What it asks at once shares a round trip. */
  vet?: ((endpoint: Endpoint, head: Promise<Head>) => Promise<void>) | undefined;
};

const RETRY_DELAYS_MS = [100, 400];

/**
 * Keeps to one RPC, the one furthest ahead, for as long as it answers. It fails over only to one
 * that has reached the newest block seen so far, so an operation never steps back in time.
 */
export function connectRpc({ urls, maxHeadAge, signal, slotMs = 5_000, vet }: RpcOptions): Rpc {
  const patienceMs = urls.length > 1 ? slotMs : 2 * slotMs;
  const endpoints = urls.map((url) =>
    withRetries(createEndpoint(url, { signal, patienceMs }), signal),
  );
  let pinned: Endpoint | undefined;
  /** A block that is known only from a receipt has no time yet. */
  let newest: Sighted = { number: 0, time: 0 };
  let lastReceiptAt = Number.NEGATIVE_INFINITY;
  const memory = createHeadMemory();

  /** A chain that is shorter but later has been reorganised, and there is nothing to wait for. */
  function awaitHead(endpoint: Endpoint, seen: Sighted): Promise<Head> {
    const lagOf = ({ number, time }: Head) =>
      number < seen.number && time <= seen.time && Math.min(seen.number - number, MAX_LAG);
    return catchUp(() => readHead(endpoint), { lagOf, slotMs, signal });
  }

  async function readHead(endpoint: Endpoint): Promise<Head> {
    const request = { method: "eth_getBlockByNumber", params: ["latest", false] };
    const block = (await endpoint.request(request)) as RpcBlock | null;
    if (!block?.hash || !block.number)
      throw new TransientError(`${endpoint.name} has no newest block.`);
    const time = Number(block.timestamp);
    const age = Math.round(Date.now() / 1000 - time);
    if (maxHeadAge !== undefined && !(age <= maxHeadAge)) {
      throw new TransientError(
        `${endpoint.name} is stale: its newest block is ${age} s old, over MAX_HEAD_AGE_SECONDS (${maxHeadAge}).`,
      );
    }
    return {
      number: Number(block.number),
      hash: block.hash,
      time,
      baseFee: BigInt(block.baseFeePerGas ?? 0),
      logsBloom: block.logsBloom ?? undefined,
    };
  }

  async function probe(endpoint: Endpoint) {
    const reading = awaitHead(endpoint, newest);
    const [chainId, head, vetted] = await Promise.allSettled([
      endpoint.request({ method: "eth_chainId" }),
      reading,
      vet?.(endpoint, reading),
    ]);
    if (chainId.status === "rejected") throw chainId.reason;
    if (Number(chainId.value) !== CHAIN_ID) {
      throw new TransientError(
        `${endpoint.name} serves chain id ${Number(chainId.value)}, not Gnosis Chain (${CHAIN_ID}).`,
      );
    }
    if (head.status === "rejected") throw head.reason;
    if (vetted.status === "rejected") throw vetted.reason;
    const lag = newest.number - head.value.number;
    if (lag > 0) throw new TransientError(`${endpoint.name} is ${lag} blocks behind.`);
    return { endpoint, head: head.value };
  }

  async function pin(candidates: Endpoint[], failure?: unknown) {
    const results = await settleSoonAfterFirst(candidates.map(probe));
    const best = results
      .flatMap((result) => (result.status === "fulfilled" ? [result.value] : []))
      .sort((a, b) => b.head.number - a.head.number)[0];
    if (!best) {
      const reasons = results.flatMap((result) =>
        result.status === "rejected" ? [result.reason] : [],
      );
      throw new TransientError("No RPC can be used. Check RPC_URL, or add a second one to it.", {
        details: [...(failure ? [failure] : []), ...reasons].map(describeError),
      });
    }
    pinned = best.endpoint;
    newest = best.head;
    return best;
  }

  async function withFailover<result>(
    work: (endpoint: Endpoint) => Promise<result>,
  ): Promise<result> {
    let untried = endpoints;
    let endpoint = pinned ?? (await pin(untried)).endpoint;
    for (;;) {
      try {
        return await work(endpoint);
      } catch (error) {
        untried = untried.filter((other) => other !== endpoint);
        if (untried.length === 0 || isSameAnywhere(error)) throw error;
        const next = await pin(untried, error).catch((none) => {
          throw error instanceof RpcReplyError ? error : none;
        });
        endpoint = next.endpoint;
      }
    }
  }

  /** Just after a transaction is mined, `latest` on another node may not have it yet. */
  async function afterOwnWrites(request: EndpointRequest): Promise<EndpointRequest> {
    const at = BLOCK_PARAM[request.method];
    const params = [...((request.params ?? []) as unknown[])];
    const isLatest = at !== undefined && (params[at] ?? "latest") === "latest";
    if (!isLatest || performance.now() - lastReceiptAt > 2 * slotMs) return request;
    const head = Number(await send({ method: "eth_blockNumber" }));
    params[at] = numberToHex(Math.max(head, newest.number));
    return { method: request.method, params };
  }

  function send(request: EndpointRequest): Promise<unknown> {
    return withFailover((endpoint) =>
      askCaughtUp(endpoint, { request, newest: newest.number, slotMs, signal }),
    );
  }

  async function request(it: EndpointRequest): Promise<unknown> {
    if (it.method === "eth_sendRawTransaction") memory.forget();
    const result = await memory.ask(it, (it) => afterOwnWrites(it).then(send));
    const number = Number((result as { blockNumber?: unknown } | null)?.blockNumber);
    if (it.method === "eth_getTransactionReceipt" && number >= newest.number) {
      if (number > newest.number) newest = { number, time: Number.POSITIVE_INFINITY };
      lastReceiptAt = performance.now();
      memory.forget();
    }
    return result;
  }

  return {
    // A contract must not be able to make us fetch a URL of its choosing, so CCIP Read is off.
    client: createPublicClient({
      transport: custom({ request }, { retryCount: 0 }),
      ccipRead: false,
      cacheTime: 0,
    }),
    async getHead({ seen = newest, orRecent } = {}) {
      const recent = orRecent && memory.recall();
      if (recent && recent.number >= Math.max(seen.number, newest.number)) return recent;
      let head = pinned ? undefined : (await pin(endpoints)).head;
      if (!head || head.number < seen.number) {
        const furthest = seen.number > newest.number ? seen : newest;
        head = await withFailover((endpoint) => awaitHead(endpoint, furthest));
        newest = head;
      }
      memory.keep(head);
      return head;
    },
    withOneHead: memory.during,
    awaitInBlock(block, read) {
      const lag = newest.number - block + 1;
      return catchUp(read, { lagOf: (found) => !found && lag, slotMs, signal });
    },
  };
}

/** The server's own words, from under viem's wrappers, if it was the server that said no. */
export function findRpcReply(error: unknown): RpcReplyError | undefined {
  if (error instanceof RpcReplyError) return error;
  return error instanceof Error ? findRpcReply(error.cause) : undefined;
}

/** What the RPC says of the call itself, and not of its own troubles. */
export function findVerdict(error: unknown): RpcReplyError | undefined {
  return rpcFault(error) ? undefined : findRpcReply(error);
}

/** An answer about the request itself, which any other RPC would give too. */
function isSameAnywhere(error: unknown): boolean {
  return (
    error instanceof RpcReplyError && /revert|nonce|already|insufficient funds/i.test(error.message)
  );
}

function withRetries({ name, request }: Endpoint, signal: AbortSignal | undefined): Endpoint {
  async function retrying(call: EndpointRequest): Promise<unknown> {
    for (const delay of RETRY_DELAYS_MS) {
      const began = Date.now();
      try {
        return await request(call);
      } catch (error) {
        // Most errors in a reply would come again, and a server that hung would hang again.
        const isFinal =
          error instanceof RpcReplyError ? !mayPass(error) : error instanceof ThrottledError;
        if (isFinal || signal?.aborted || Date.now() - began > 5_000) throw error;
        await sleep(delay);
      }
    }
    return request(call);
  }
  return { name, request: retrying };
}

/** A bare "internal error" may be anything. */
function mayPass(error: RpcReplyError): boolean {
  return rpcFault(error) === "passing" || /^internal (server )?error\W*$/i.test(error.message);
}

/** Like `Promise.allSettled`, but stragglers get only a moment once one has succeeded. */
function settleSoonAfterFirst<value>(
  promises: Promise<value>[],
): Promise<PromiseSettledResult<value>[]> {
  const patience = Promise.any(promises).then(() => sleep(1_500, undefined, { ref: false }));
  const late = patience.then(() => Promise.reject(new TransientError("Too slow.")));
  return Promise.allSettled(promises.map((promise) => Promise.race([promise, late])));
}
