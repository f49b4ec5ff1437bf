import type { Hash } from "viem";
import { fewestBlocks, findDeepBlock, SETTLED } from "../../chain/depth.js";
import type { Head } from "../../chain/rpc.js";
import { describeError } from "../../errors.js";
import { findUnknown } from "../../store/catalogue.js";
import { defineState } from "../../store/state.js";
import { DAY } from "../../utils/time.js";
import { type Blocks, mergeBlocks, scanNewest } from "../../wallet/scanLogs.js";
import type { MarketClient } from "../client.js";
import { createTimeShare } from "../timeShare.js";
import { admitMarkets } from "./admit.js";
import { findBlockBefore, isPruned, readCreations } from "./logs.js";

/** What one waking spends on older blocks. */
export const discoveryShare = createTimeShare({ maxSeconds: 20 });
/** How often a creation is looked at whose question the logs did not show. */
const MAX_TRIES = 3;

/** Which of the factory's logs have been read. */
type Coverage = {
  creators: string;
  /** Blocks that were settled when they were read. Newer ones may be reorganised, or left out by a node that lags. */
  read: Blocks[];
  /** The head up to which the unsettled ones were read too. */
  head?: Hash;
  /** The block down to which they were read from that head. */
  tip?: number;
  /** The block at which a look-back of so many days began, as of the chain time `at`. */
  floors: Record<number, { block: number; at: number }>;
  /** Blocks to read again, each with how often it has been. */
  doubts: [block: number, tries: number][];
};

/** Why the newest blocks could not be read when that was last tried. */
const failure = defineState<string>("discoveryFailure");
const stored = defineState<Coverage>("creations");

type FollowOptions = {
  /** Default `LOOKBACK_DAYS`. */
  days?: number;
  /** The newest blocks are read however long that takes. Default: what is left of the share. */
  seconds?: number;
  /** Told the share of the blocks that has been read. */
  onProgress?: ((share: number) => void) | undefined;
};

/**
 * Admits the markets of the blocks that have not been read, newest first, for as long as it may.
 * Returns whether none is left.
 */
export async function followLogs(
  client: MarketClient,
  head: Head,
  options: FollowOptions = {},
): Promise<boolean> {
  const { store, signal } = client;
  try {
    const isWhole = await discoveryShare.spend(client, {
      seconds: options.seconds,
      work: (endsAt) => readUnread(client, head, { ...options, endsAt }),
    });
    if (await failure.get(store)) await failure.set(store, undefined);
    return isWhole;
  } catch (error) {
    if (!signal?.aborted) await failure.set(store, describeError(error));
    throw error;
  }
}

/** From the store alone: whether the last `LOOKBACK_DAYS` have been read, and if new blocks fail. */
export async function getDiscoveryState(
  client: Pick<MarketClient, "store" | "rules">,
): Promise<{ isCaughtUp: boolean; failure?: string | undefined }> {
  const { store, rules } = client;
  const { read = [], floors = {}, tip = 0 } = (await stored.get(store)) ?? {};
  const floor = floors[rules.LOOKBACK_DAYS] ?? floors[rules.HISTORY_DAYS];
  return {
    isCaughtUp: !!floor && (read.at(-1)?.[0] ?? tip) <= floor.block,
    failure: await failure.get(store),
  };
}

async function readUnread(
  client: MarketClient,
  head: Head,
  { days = client.rules.LOOKBACK_DAYS, endsAt, onProgress }: FollowOptions & { endsAt: number },
): Promise<boolean> {
  const { rpc, store, rules, signal } = client;
  const { coverage, floor, unread } = await findUnread(client, { head, days });
  const isNewHead = coverage.head !== head.hash;
  const doubts = new Map(coverage.doubts);
  const findSettled = () => findDeepBlock(rpc, { head, seconds: SETTLED });

  /** Takes one step back from the end of a run, and returns the block that it reached. */
  async function step([first, to]: Blocks): Promise<number> {
    const [{ from, logs: creations }, settled] = await Promise.all([
      scanNewest(client, {
        from: first,
        to,
        read: (range) => readCreations(rpc, { ...range, creators: rules.MARKET_CREATORS }),
      }),
      findSettled(),
    ]);
    await admitMarkets(client, { creations, now: head.time });
    const again = new Set((await findUnknown(store, creations)).map(({ block }) => block));
    for (const block of new Set([...doubts.keys(), ...again])) {
      if (block < from || block > to) continue;
      const tries = (doubts.get(block) ?? 0) + 1;
      if (again.has(block) && tries < MAX_TRIES) doubts.set(block, tries);
      else doubts.delete(block);
    }
    coverage.read = mergeBlocks([...coverage.read, [from, Math.min(to, settled)]]);
    if (to === head.number || (coverage.head === head.hash && to + 1 === coverage.tip))
      Object.assign(coverage, { head: head.hash, tip: from });
    await stored.set(store, { ...coverage, doubts: [...doubts] });
    return from;
  }

  const hasTime = () => performance.now() < endsAt && !signal?.aborted;
  try {
    // However slow the RPC is, each new head brings its unsettled blocks, and a step into the older.
    let isOwed = isNewHead;
    while (unread.length > 0 && (isOwed || hasTime())) {
      const [first, to] = unread.pop() as Blocks;
      const from = await step([first, to]);
      if (from > first) unread.push([first, from - 1]);
      isOwed &&= from > (await findSettled()) || (from === first && from === coverage.tip);
      onProgress?.(1 - countBlocks(unread) / (head.number - floor + 1));
    }
    if (isNewHead) {
      for (const [block] of coverage.doubts)
        if (block <= (await findSettled()) && hasTime()) await step([block, block]);
    }
    return unread.length === 0;
  } catch (error) {
    // The newest markets are known by now, and many RPCs refuse old logs for good.
    if (coverage.head !== head.hash || signal?.aborted) throw error;
    client.notice(
      `Older markets could not be looked for (${describeError(error)}). ${isPruned(error) ? "Use an RPC that keeps old logs." : "The search carries on next time."}`,
    );
    return false;
  }
}

/** The blocks of the last `days` that have yet to be read, oldest first, and the first of them all. */
export async function findUnread(
  { rpc, store, rules }: MarketClient,
  { head, days }: { head: Head; days: number },
): Promise<{ coverage: Coverage; floor: number; unread: Blocks[] }> {
  const creators = rules.MARKET_CREATORS.join();
  const last = await stored.get(store);
  const coverage =
    last?.creators === creators ? last : { creators, read: [], floors: {}, doubts: [] };
  // The chain may have become shorter.
  coverage.read = mergeBlocks(
    coverage.read.map(([from, to]) => [from, Math.min(to, head.number - fewestBlocks(SETTLED))]),
  );
  const tip: Blocks[] =
    coverage.head === head.hash ? [[coverage.tip ?? head.number + 1, head.number]] : [];
  const gapsFrom = (floor: number) =>
    findGaps(mergeBlocks([...coverage.read, ...tip]), [floor, head.number]);

  let floor = coverage.floors[days];
  // A floor that has aged costs nothing, unless much above it is still unread.
  if (
    !floor ||
    floor.block > head.number ||
    (head.time - floor.at > DAY && countBlocks(gapsFrom(floor.block)) > 20_000)
  ) {
    const block = await findBlockBefore(rpc, { time: head.time - days * DAY, head });
    floor = { block, at: head.time };
    coverage.floors[days] = floor;
    await stored.set(store, coverage);
  }
  return { coverage, floor: floor.block, unread: gapsFrom(floor.block) };
}

export function countBlocks(runs: readonly Blocks[]): number {
  return runs.reduce((sum, [from, to]) => sum + to - from + 1, 0);
}

function findGaps(runs: readonly Blocks[], [floor, top]: Blocks): Blocks[] {
  const starts = [floor, ...runs.map(([, to]) => Math.max(floor, to + 1))];
  return mergeBlocks(starts.map((start, index) => [start, (runs[index]?.[0] ?? top + 1) - 1]));
}
