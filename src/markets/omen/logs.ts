import { type Address, BlockNotFoundError, getAbiItem, type Hash } from "viem";
import { factoryAbi } from "../../chain/abis.js";
import { contracts } from "../../chain/gnosis.js";
import { findRpcReply, type Head, type Rpc } from "../../chain/rpc.js";
import { rpcFault } from "../../chain/rpcFault.js";
import { defineState } from "../../store/state.js";
import { inChunks } from "../../utils/inChunks.js";
import { HOUR } from "../../utils/time.js";
import type { MarketClient } from "./client.js";

/** The most blocks asked for in one `eth_getLogs`. */
const MAX_SPAN = 5_000;
/** What is asked for after a refusal. Providers choose round limits. */
const SPANS = [3_000, 2_000, 1_000, 500, 250, 100, 50, 25, 10, 5, 2, 1];
/** Requests that are sent together: no more than this many, and for no more blocks than this. */
const MAX_TOGETHER = 20;
const MAX_STRIDE = 10_000;
/** After this many seconds, a limit is put to the test again. */
const SPAN_MEMORY = 6 * HOUR;
/** Blocks this new are read again: they may be reorganised, or a node may not have had them yet. */
export const UNSETTLED = 64;

type Range = { fromBlock: bigint; toBlock: bigint };
type Scan<log> = { from: number; to: number; read(range: Range): Promise<log[]> };
type Scanned<log> = { from: number; logs: log[] };
type LogClient = Pick<MarketClient, "rpc" | "signal"> & Partial<Pick<MarketClient, "store">>;

/** How many blocks an RPC takes, as of the wall-clock time `at`. */
type SpanLimit = { span: number; at: number };
const storedLimit = defineState<SpanLimit>("logSpan");
const limits = new WeakMap<Rpc, SpanLimit>();

/** The most blocks that the RPC is thought to take in one `eth_getLogs`. */
export async function getSpan({ rpc, store }: LogClient): Promise<number> {
  const limit = limits.get(rpc) ?? (store && (await storedLimit.get(store)));
  const isKnown = limit && Math.abs(Date.now() - limit.at) < SPAN_MEMORY * 1000;
  if (!limits.has(rpc)) limits.set(rpc, limit ?? { span: MAX_SPAN, at: 0 });
  return isKnown ? limit.span : MAX_SPAN;
}

async function setSpan({ rpc, store }: LogClient, span: number): Promise<void> {
  const limit = { span, at: Date.now() };
  limits.set(rpc, limit);
  if (store) await storedLimit.set(store, limit);
}

/** Finds out afresh how many blocks up to `to` the RPC takes. */
export async function findSpan(
  client: LogClient,
  { to, read }: Omit<Scan<unknown>, "from">,
): Promise<number> {
  let refusal: unknown;
  for (const span of [MAX_SPAN, ...SPANS]) {
    const range = toRange([Math.max(0, to - span + 1), to]);
    try {
      await read(range).catch(() => read(range));
      await setSpan(client, span);
      return span;
    } catch (error) {
      if (client.signal?.aborted) throw error;
      if (!refusal && rpcFault(error) !== "range") await read(toRange([to, to]));
      refusal = error;
    }
  }
  throw refusal;
}

/** How many blocks `scanLogs` reads in one round trip. Work that can be resumed takes such steps. */
export async function getStride(client: LogClient): Promise<number> {
  return strideOf(await getSpan(client));
}

function strideOf(span: number): number {
  return span * Math.min(MAX_TOGETHER, Math.floor(MAX_STRIDE / span));
}

/** The logs of the blocks `from..to`, in order, read in pieces that shrink on refusal. */
export async function scanLogs<log>(client: LogClient, scan: Scan<log>): Promise<log[]> {
  return (await readPieces(client, { ...scan, isStep: false })).logs;
}

/** As `scanLogs`, but for only the newest stride of `from..to`. Returns the block that it began at. */
export function scanNewest<log>(client: LogClient, scan: Scan<log>): Promise<Scanned<log>> {
  return readPieces(client, { ...scan, isStep: true });
}

async function readPieces<log>(
  client: LogClient,
  { to, read, isStep, ...scan }: Scan<log> & { isStep: boolean },
): Promise<Scanned<log>> {
  const found: Scanned<log>[] = [];
  let from = Math.max(0, scan.from);
  let unread: Blocks[] = [[from, to]];
  let span = await getSpan(client);
  let refusals = 0;
  let isRangeLimit = false;

  for (;;) {
    if (isStep) from = Math.max(from, to - strideOf(span) + 1);
    unread = mergeBlocks(unread.map(([first, last]) => [Math.max(first, from), last]));
    if (unread.length === 0) break;
    const pieces = takeNewest(unread, { span, count: refusals ? 1 : strideOf(span) / span });
    const results = await Promise.all(
      pieces.map(async (piece) => {
        try {
          found.push({ from: piece[0], logs: await read(toRange(piece)) });
          return [];
        } catch (error) {
          unread.push(piece);
          return { error, piece };
        }
      }),
    );
    const [refusal] = results.flat();
    if (!refusal) {
      // Only a limit that a narrower request bears out is remembered.
      if (isRangeLimit && span < (await getSpan(client))) await setSpan(client, span);
      refusals = 0;
      continue;
    }

    const { error, piece } = refusal;
    const [first, last] = piece;
    if (client.signal?.aborted) throw error;
    // One refusal may be a hiccup, which must not slow every later scan.
    if (++refusals === 1) continue;
    const narrower = SPANS.find((it) => it <= last - first);
    // Providers word a limit in every way. If one block is refused too, size is not the trouble.
    const isHopeless =
      refusals === 2 &&
      rpcFault(error) !== "range" &&
      !(await read(toRange([last, last])).catch(() => false));
    if (!narrower || isHopeless) {
      if (!isStep || last === to) throw error;
      from = last + 1;
      break;
    }
    span = narrower;
    isRangeLimit = !isAboutResults(error) && (rpcFault(error) ?? "range") === "range";
  }
  return { from, logs: found.sort((a, b) => a.from - b.from).flatMap(({ logs }) => logs) };
}

function toRange([from, to]: Blocks): Range {
  return { fromBlock: BigInt(from), toBlock: BigInt(to) };
}

/** A run of blocks, with both of its ends. */
export type Blocks = [from: number, to: number];

/** In order, with runs that touch or overlap made one. */
export function mergeBlocks(runs: readonly Blocks[]): Blocks[] {
  const merged: Blocks[] = [];
  for (const [from, to] of runs.toSorted((a, b) => a[0] - b[0])) {
    const last = merged.at(-1);
    if (last && from <= last[1] + 1) last[1] = Math.max(last[1], to);
    else if (from <= to) merged.push([from, to]);
  }
  return merged;
}

/** Removes up to `count` pieces of up to `span` blocks from the newest end of `runs`. */
function takeNewest(runs: Blocks[], { span, count }: { span: number; count: number }): Blocks[] {
  const pieces: Blocks[] = [];
  while (pieces.length < count && runs.length > 0) {
    const [from, to] = runs.pop() as Blocks;
    const first = Math.max(from, to - span + 1);
    pieces.push([first, to]);
    if (first > from) runs.push([from, first - 1]);
  }
  return pieces;
}

/** A cap on results says something of one query, and nothing of how many blocks the RPC takes. */
function isAboutResults(error: unknown): boolean {
  return /results|(many|\d) logs|response size/i.test(findRpcReply(error)?.message ?? "");
}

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

/** The markets that Omen's own factory made in `from..to`: for `creators`, or else for anyone. */
export function scanCreations(
  client: LogClient,
  { from, to, creators }: { from: number; to: number; creators?: readonly Address[] },
): Promise<Creation[]> {
  const read = (range: Range) => readCreations(client.rpc, { ...range, creators });
  return scanLogs(client, { from, to, read });
}

/** One request of `scanCreations`. */
export async function readCreations(
  { client }: Rpc,
  {
    creators,
    ...range
  }: { fromBlock: bigint; toBlock: bigint | "latest"; creators?: readonly Address[] | undefined },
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
  for (const chunk of inChunks([...unknown], MAX_TOGETHER)) {
    await Promise.all(
      chunk.map(async (block) => {
        try {
          const { timestamp } = await client.getBlock({ blockNumber: BigInt(block) });
          times.set(block, Number(timestamp));
        } catch (error) {
          if (!isPruned(error)) throw error;
        }
      }),
    );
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
