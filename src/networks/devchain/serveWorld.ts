import { setTimeout as sleep } from "node:timers/promises";
import type { Hash, Hex, RpcTransactionReceipt } from "viem";
import { describeError, TardigradeError } from "../../errors.js";
import type { Anvil } from "./anvil.js";
import { type ChainClient, cheat } from "./chainClient.js";
import {
  forwardRpc,
  isRead,
  type RpcReply,
  type RpcRequest,
  rpcError,
  serveRpc,
} from "./serveRpc.js";

type MinedIn = { blockNumber: number; blockHash: Hash };

/** An anvil that gives each transaction a block of its own. */
export type WorldChain = Anvil & {
  client: ChainClient;
  forward(request: RpcRequest): Promise<RpcReply>;
  /** The block of a transaction just sent, or `undefined` if it was dropped for its nonce. */
  awaitMined(hash: Hash): Promise<MinedIn | undefined>;
};

export type ServedWorld = {
  /** Standard JSON-RPC. Whatever it tells has been saved. */
  url: string;
  /** Makes one change at a time. After a failure the chain may be ahead of its save, so it says no more. */
  change<result>(task: () => Promise<result>): Promise<result>;
  close(): Promise<void>;
};

type ServeWorldOptions = {
  /** For messages, such as "local world". */
  name: string;
  save?(transaction: MinedIn & { raw: Hex }): Promise<void>;
};

export function toWorldChain({ url, client, stop }: Anvil & { client: ChainClient }): WorldChain {
  const forward = (request: RpcRequest) => forwardRpc(url, request);
  return { url, client, stop, forward, awaitMined: (hash) => awaitMined(client, hash) };
}

/** Serves a chain that only signed transactions can change, and saves each before it replies. */
export async function serveWorld(
  chain: Pick<WorldChain, "forward" | "awaitMined" | "stop">,
  { name, save }: ServeWorldOptions,
): Promise<ServedWorld> {
  let saving: Promise<unknown> = Promise.resolve();
  let failure: Error | undefined;
  const unlessStopped = () => failure && Promise.reject(failure);

  function change<result>(task: () => Promise<result>): Promise<result> {
    const result = saving.then(unlessStopped).then(task);
    saving = result.catch((error) => {
      failure ??= new TardigradeError(
        `The ${name} stopped, and will go on from its last save in the next run: ${describeError(error)}`,
      );
    });
    return result;
  }

  async function send(request: RpcRequest): Promise<RpcReply> {
    const reply = await chain.forward(request);
    if ("error" in reply) return reply;
    const block = await chain.awaitMined(reply.result as Hash);
    if (!block) return rpcError(-32003, "nonce too high");
    await save?.({ raw: request.params[0] as Hex, ...block });
    return reply;
  }

  /** Reads do not wait for each other, so a change may overtake one. It then waits for that too. */
  async function read(request: RpcRequest): Promise<RpcReply> {
    await saving;
    const reply = await chain.forward(request);
    await saving.then(unlessStopped);
    return reply;
  }

  const server = await serveRpc(async (request) => {
    if (request.method === "eth_sendRawTransaction") return change(() => send(request));
    if (isRead(request.method)) return read(request);
    return rpcError(-32601, `The method ${request.method} does not exist in the ${name}.`);
  });
  return {
    url: server.url,
    change,
    async close() {
      server.stop();
      await saving;
      await chain.stop();
    },
  };
}

/** Mines saved transactions again, and gives the first that does not get the block it had. */
export async function replay<saved extends { raw: Hex; blockHash: Hash }>(
  chain: WorldChain,
  transactions: readonly saved[],
): Promise<saved | undefined> {
  for (const saved of transactions) {
    const hash = await chain.client.sendRawTransaction({ serializedTransaction: saved.raw });
    if ((await chain.awaitMined(hash))?.blockHash !== saved.blockHash) return saved;
  }
  return undefined;
}

/** One that has to wait for an earlier nonce is dropped, since it would be mined later without being saved. */
async function awaitMined(client: ChainClient, hash: Hash): Promise<MinedIn | undefined> {
  if ((await client.getTxpoolStatus()).queued > 0) {
    await cheat(client, "anvil_dropAllTransactions");
    return undefined;
  }
  for (let attempt = 0; attempt < 10_000; attempt++) {
    const receipt = await cheat<RpcTransactionReceipt | null>(
      client,
      "eth_getTransactionReceipt",
      hash,
    );
    if (receipt) return { blockNumber: Number(receipt.blockNumber), blockHash: receipt.blockHash };
    await sleep(2);
  }
  throw new TardigradeError(`anvil did not mine transaction ${hash}.`);
}
