import { numberToHex } from "viem";
import { BLOCK_PARAM } from "../../chain/blockParam.js";
import { seededRandom } from "../../utils/random.js";
import {
  forwardRpc,
  type Rejection,
  type RpcReply,
  type RpcRequest,
  rpcError,
  serveRpc,
} from "./serveRpc.js";
import { blockInGap, type Gap } from "./skipBlocks.js";

export type RoughRpcOptions = {
  /** Default 1. */
  seed?: string | number | undefined;
  /** The share of calls that reach a node one block behind. Default 0.25. */
  behindShare?: number | undefined;
  /** Each call of a batch counts. Default 25. */
  callsPerSecond?: number | undefined;
  /** The most calls in one batch. Default 10. */
  maxBatch?: number | undefined;
  /** The most blocks in one `eth_getLogs`. Default 1,000. */
  maxLogBlocks?: number | undefined;
};

/** How many of the newest blocks have their state, as on a node that is not an archive. */
export const STATE_BLOCKS = 128;

/** `screen` and `answer` are what is served at `url`, for a server with faults of its own. */
export type RoughRpc = {
  url: string;
  stop(): void;
  screen(calls: number): Rejection | undefined;
  answer(request: RpcRequest): Promise<RpcReply>;
};

/** Answers for the anvil at `target` as a public RPC would, in geth's words. Cheat methods pass. */
export async function serveRoughRpc(
  target: string,
  options: RoughRpcOptions & { gaps?: readonly Gap[]; port?: number | undefined },
): Promise<RoughRpc> {
  const { seed = 1, behindShare = 0.25, callsPerSecond = 25, maxBatch = 10 } = options;
  const { maxLogBlocks = 1_000, gaps = [], port } = options;
  const [lag, manner] = [seededRandom("behind", seed), seededRandom("refusal", seed)];
  const second = { began: 0, calls: 0 };

  function screen(calls: number): Rejection | undefined {
    if (calls > maxBatch) return { status: 200, whole: rpcError(-32600, "batch too large") };
    if (Date.now() - second.began >= 1_000) Object.assign(second, { began: Date.now(), calls: 0 });
    if (second.calls + calls <= callsPerSecond) {
      second.calls += calls;
      return undefined;
    }
    const refusal = rpcError(-32005, "request rate exceeded");
    return manner() < 0.5
      ? { status: 429, headers: { "retry-after": "1" }, whole: refusal }
      : { status: 200, each: refusal };
  }

  const findGap = (block: number) =>
    gaps.findLast(({ after, until }) => block > Number(after.number) && block < until);

  let asking: Promise<number> | undefined;
  function getHead(): Promise<number> {
    asking ??= forwardRpc(target, { id: 1, method: "eth_blockNumber", params: [] })
      .then((reply) => Number("result" in reply && reply.result))
      .finally(() => {
        asking = undefined;
      });
    return asking;
  }

  async function answer(request: RpcRequest): Promise<RpcReply> {
    const { method, params } = request;
    const forward = (changed = params) => forwardRpc(target, { ...request, params: changed });
    if (!/^eth_(get|call|estimate|simulate|createAccess|blockNumber)/.test(method))
      return forward();
    const isBehind = lag() < behindShare;
    const head = Math.max(0, (await getHead()) - Number(isBehind));
    const numberOf = (tag: unknown = "latest") => {
      const depth = { latest: 0, pending: 0, safe: 16, finalized: 32, earliest: head }[`${tag}`];
      return depth === undefined ? Number(tag) : Math.max(0, head - depth);
    };

    const at = BLOCK_PARAM[method];
    if (at !== undefined) {
      const block = numberOf(params[at]);
      if (block > head) return rpcError(-32000, "header not found");
      if (block <= head - STATE_BLOCKS)
        return rpcError(-32000, `missing trie node: the state of block ${block} is not available`);
      // Nothing happens in a gap, so its blocks have the state of the one that ends it.
      const known = findGap(block)?.until ?? block;
      if (!Number.isSafeInteger(block) || (!isBehind && known === block)) return forward();
      return forward(Object.assign([...params], { [at]: numberToHex(known) }));
    }
    if (method === "eth_blockNumber") return { result: numberToHex(head) };
    if (method === "eth_getBlockByNumber") {
      const block = numberOf(params[0]);
      if (block > head) return { result: null };
      const gap = findGap(block);
      return gap ? { result: blockInGap(gap, block) } : forward([numberToHex(block), params[1]]);
    }
    if (method === "eth_getLogs") {
      const filter = params[0] as { fromBlock?: unknown; toBlock?: unknown; blockHash?: unknown };
      if (filter.blockHash) return forward();
      const [from, to] = [numberOf(filter.fromBlock), numberOf(filter.toBlock)];
      if (to - from >= maxLogBlocks)
        return rpcError(-32602, `exceed maximum block range: ${maxLogBlocks}`);
      // Many nodes leave out the blocks that they do not have yet, and say nothing.
      if (from > head) return { result: [] };
      const range = { fromBlock: numberToHex(from), toBlock: numberToHex(Math.min(to, head)) };
      return forward([{ ...filter, ...range }]);
    }
    const reply = await forward();
    const found = ("result" in reply && reply.result) as { blockNumber?: string; number?: string };
    return Number(found?.blockNumber ?? found?.number) > head ? { result: null } : reply;
  }

  return { ...(await serveRpc(answer, { port, screen })), screen, answer };
}
