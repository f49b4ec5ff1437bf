import { type Address, BlockNotFoundError, getAbiItem, type Hash } from "viem";
import { factoryAbi } from "../../chain/abis.js";
import { contracts } from "../../chain/gnosis.js";
import type { Head, Rpc } from "../../chain/rpc.js";
import { rpcFault } from "../../chain/rpcFault.js";
import { inChunks } from "../../utils/inChunks.js";
import { type LogClient, scanLogs } from "../../wallet/scanLogs.js";

/** Blocks that are asked for in one round trip. */
const MAX_HEADERS = 20;

export type Creation = {
  address: Address;
  block: number;
  /** The block's time, where the RPC gives it with the log. */
  time?: number | undefined;
  creator: Address;
  conditionalTokens: Address;
  collateralToken: Address;
  conditionIds: readonly Hash[];
  fee: bigint;
};

/** Default: anyone's. */
type ByCreators = { creators?: readonly Address[] | undefined };

/** The markets that Omen's own factory made in `from..to`. */
export function scanCreations(
  client: LogClient,
  { creators, ...blocks }: { from: number; to: number } & ByCreators,
): Promise<Creation[]> {
  return scanLogs(client, {
    ...blocks,
    read: (range) => readCreations(client.rpc, { ...range, creators }),
  });
}

/** One request of `scanCreations`. */
export async function readCreations(
  { client }: Rpc,
  { creators, ...range }: { fromBlock: bigint; toBlock: bigint | "latest" } & ByCreators,
): Promise<Creation[]> {
  const logs = await client.getLogs({
    address: contracts.factory,
    event: getAbiItem({ abi: factoryAbi, name: "FixedProductMarketMakerCreation" }),
    args: creators && { creator: [...creators] },
    strict: true,
    ...range,
  });
  return logs.map(({ args: { fixedProductMarketMaker, ...args }, ...log }) => ({
    ...args,
    address: fixedProductMarketMaker,
    block: Number(log.blockNumber),
    time: Number(log.blockTimestamp) || undefined,
  }));
}

/** The time of each block, read where it is not given. One that the RPC has pruned is left out. */
export async function readTimes(
  { client }: Rpc,
  blocks: readonly { block: number; time?: number | undefined }[],
): Promise<Map<number, number>> {
  const times = new Map(blocks.flatMap(({ block, time }) => (time ? [[block, time]] : [])));
  const unknown = new Set(blocks.map(({ block }) => block).filter((block) => !times.has(block)));
  for (const chunk of inChunks([...unknown], MAX_HEADERS)) {
    const reads = chunk.map(async (block) => {
      const found = await client.getBlock({ blockNumber: BigInt(block) }).catch((error) => {
        if (!isPruned(error)) throw error;
      });
      if (found) times.set(block, Number(found.timestamp));
    });
    await Promise.all(reads);
  }
  return times;
}

/**
 * A block at or before `time`, and within a thousand of it, or else about the oldest that the RPC
 * has kept. It is searched for, because the time between blocks is not a constant.
 */
export async function findBlockBefore(
  rpc: Rpc,
  { time, head }: { time: number; head: Pick<Head, "number"> },
): Promise<number> {
  const forgotten = new Set<number>();
  async function timeOf(block: number): Promise<number> {
    const time = (await readTimes(rpc, [{ block }])).get(block);
    if (time === undefined) forgotten.add(block);
    return time ?? 0;
  }
  let high = head.number;
  let low = high;
  // Back from the head in growing strides: many RPCs no longer have the early blocks.
  for (let stride = 1_000; low > 0; stride *= 4) {
    high = low;
    low = Math.max(0, low - stride);
    if (low > 0 && (await timeOf(low)) <= time) break;
  }
  while (high - low > 1_000) {
    const middle = Math.floor((low + high) / 2);
    if ((await timeOf(middle)) <= time) low = middle;
    else high = middle;
  }
  return forgotten.has(low) ? high : low;
}

export function isPruned(error: unknown): boolean {
  return error instanceof BlockNotFoundError || rpcFault(error) === "pruned";
}
