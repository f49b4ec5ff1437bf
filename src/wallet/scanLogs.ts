import { findRpcReply, type Rpc } from "../chain/rpc.js";
import { isRefusal, rpcFault } from "../chain/rpcFault.js";
import { defineState } from "../store/state.js";
import type { Store } from "../store/store.js";
import { HOUR } from "../utils/time.js";

/** The most blocks asked for in one `eth_getLogs`. */
const MAX_SPAN = 5_000;
/** What is asked for after a refusal. Providers choose round limits. */
const SPANS = [3_000, 2_000, 1_000, 500, 250, 100, 50, 25, 10, 5, 2, 1];
/** Requests that are sent together: no more than this many, and for no more blocks than this. */
const MAX_TOGETHER = 20;
const MAX_STRIDE = 10_000;
/** After this many seconds, a limit is put to the test again. */
const SPAN_MEMORY = 6 * HOUR;
/** How many blocks behind the head logs are tried, when those of the newest are refused. */
const LAGS = [1, 2, 4, 8, 16];

export type BlockRange = { fromBlock: bigint; toBlock: bigint };
type Scan<log> = { from: number; to: number; read(range: BlockRange): Promise<log[]> };
type Scanned<log> = { from: number; logs: log[] };
export type LogClient = { rpc: Rpc; signal?: AbortSignal | undefined; store?: Store | undefined };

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
  scan: Omit<Scan<unknown>, "from">,
): Promise<number> {
  const { read } = scan;
  let to = scan.to;
  let isServed = false;
  let refusal: unknown;
  for (const span of [MAX_SPAN, ...SPANS]) {
    const ask = () => read(toRange([Math.max(0, to - span + 1), to]));
    try {
      await ask().catch(async (error) => {
        if (!isServed && rpcFault(error) !== "range") {
          const served = await findServed(client, { to, read, error });
          [to, isServed] = [served ?? to, served !== undefined];
        }
        return ask();
      });
      await setSpan(client, span);
      return span;
    } catch (error) {
      if (client.signal?.aborted || (!isServed && rpcFault(error) !== "range")) throw error;
      refusal = error;
    }
  }
  throw refusal;
}

/**
 * After an `error` for a range up to `to`: that block, if its logs are served alone. A node may have
 * a new block and not yet its logs, so at the head it may be one a little behind.
 */
async function findServed(
  { rpc }: LogClient,
  { to, read, error }: Omit<Scan<unknown>, "from"> & { error: unknown },
): Promise<number | undefined> {
  const isServed = (block: number) => read(toRange([block, block])).then(Boolean, () => false);
  if (rpcFault(error) !== "behind" && (await isServed(to))) return to;
  if (!isRefusal(error)) return undefined;
  const head = await rpc.getHead();
  for (const block of LAGS.map((lag) => head.number - lag))
    if (block >= 0 && block < to && (await isServed(block))) return block;
  return undefined;
}

/** How many blocks `scanLogs` reads in one round trip. Work that can be resumed takes such steps. */
export async function getStride(client: LogClient): Promise<number> {
  return strideOf(await getSpan(client));
}

function strideOf(span: number): number {
  return span * Math.min(MAX_TOGETHER, Math.floor(MAX_STRIDE / span));
}

/**
 * The logs of the blocks `from..to`, in order, read in pieces that shrink on refusal. Those of the
 * chain's newest few blocks may be missing: a node that lags leaves them out, or refuses them.
 */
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
  let isServed = false;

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
      [refusals, isServed] = [0, false];
      continue;
    }

    const { error, piece } = refusal;
    const [first, last] = piece;
    if (client.signal?.aborted) throw error;
    // One refusal may be a hiccup, which must not slow every later scan.
    if (++refusals === 1 && rpcFault(error) !== "behind") continue;
    const narrower = SPANS.find((it) => it <= last - first);
    // Providers word a limit in every way. If one block is refused too, size is not the trouble.
    const served: number | undefined =
      isServed || rpcFault(error) === "range"
        ? last
        : await findServed(client, { to: last, read, error });
    isServed ||= rpcFault(error) !== "range";
    if (served !== undefined && served < last) {
      unread = unread.map(([first, last]) => [first, Math.min(last, served)]);
      [refusals, isServed] = [0, false];
      continue;
    }
    if (!narrower || served === undefined) {
      if (!isStep || last === to) throw error;
      from = last + 1;
      break;
    }
    span = narrower;
    isRangeLimit = !isAboutResults(error) && (rpcFault(error) ?? "range") === "range";
  }
  return { from, logs: found.sort((a, b) => a.from - b.from).flatMap(({ logs }) => logs) };
}

function toRange([from, to]: Blocks): BlockRange {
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
