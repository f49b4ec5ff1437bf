import type { Address } from "viem";
import { MAX_LAG } from "../chain/catchUp.js";
import { findDeepBlock, SETTLED } from "../chain/depth.js";
import { contracts } from "../chain/gnosis.js";
import { lens } from "../chain/lens.js";
import type { Head } from "../chain/rpc.js";
import { describeError } from "../errors.js";
import { listUnrecorded } from "../store/catalogue.js";
import { ONE } from "../utils/amounts.js";
import { groupBy } from "../utils/groupBy.js";
import { inChunks } from "../utils/inChunks.js";
import { DAY } from "../utils/time.js";
import { getStride } from "../wallet/scanLogs.js";
import type { MarketClient } from "./client.js";
import {
  addPastMarkets,
  type FollowedMarket,
  listFollowed,
  listUnanswered,
  STAGES,
  updatePastMarkets,
} from "./historyTable.js";
import { discoveryShare, followLogs } from "./omen/followLogs.js";
import { isPruned, readTimes } from "./omen/logs.js";
import { extendPath, type PoolMove, type PricePath, scanMoves } from "./omen/pricePath.js";
import { readAnswer } from "./omen/readMarkets.js";

export { getHistoryVersion, listHistory } from "./historyTable.js";

/** Markets that have been read to within this many blocks of each other share their requests. */
const COHORT_BLOCKS = 100_000;
/** At 64 bytes each, this many answers fit in the lens's reply. */
const MAX_ANSWERS = 300;

/** How much of a stage's work is done, from 0 to 1. */
export type HistoryProgress = { stage: "markets" | "prices"; share: number };

type FillOptions = {
  head: Head;
  /** A step that has begun by then is finished. Default: half of discovery's share of a waking. */
  seconds?: number;
  /** Default `HISTORY_DAYS`. */
  days?: number;
  onProgress?: ((progress: HistoryProgress) => void) | undefined;
};

/**
 * Brings the history nearer to `head`, newest markets first, and returns whether it is whole.
 * It does not fail: trouble is a notice, and the next call carries on.
 */
export async function fillHistory(client: MarketClient, options: FillOptions): Promise<boolean> {
  const { head, days = client.rules.HISTORY_DAYS, onProgress } = options;
  const { seconds = discoveryShare.getSeconds(client.rules) / 2 } = options;
  const began = performance.now();
  const since = head.time - days * DAY;
  const [read, asked] = [new Set<Address>(), new Set<Address>()];
  const trouble = new Set<string>();
  const attempt = (work: Promise<boolean>) =>
    work.catch((error) => {
      trouble.add(describeError(error));
      return false;
    });
  const prices = (endsAt: number) =>
    attempt(followPrices(client, { head, read, endsAt, onProgress }));
  const answers = () => attempt(recordAnswers(client, { since, asked }).then(() => true));

  const onFound = (share: number) => onProgress?.({ stage: "markets", share });
  // What is known already shares discovery's round trip, which is all there is with nothing new.
  const [isFound, , isAnswered] = await Promise.all([
    attempt(followLogs(client, head, { days, seconds: seconds / 2, onProgress: onFound })),
    prices(began),
    answers(),
  ]);
  if (client.signal?.aborted) return false;
  const isEnrolled = await attempt(enrolMarkets(client, since).then(() => true));
  const isPriced = await prices(began + seconds * 1000);
  const isAnsweredSince = await answers();
  if (client.signal?.aborted) return false;
  for (const reason of trouble)
    client.notice(`The history of markets could not be read (${reason}).`);
  return isFound && isAnswered && isEnrolled && isPriced && isAnsweredSince;
}

/** A path can only be read forwards, so markets are taken in cohorts, the newest cohort first. */
async function followPrices(
  client: MarketClient,
  options: Pick<FillOptions, "head" | "onProgress"> & {
    /** Those that have been read up to `head`, which this adds to. */
    read: Set<Address>;
    endsAt: number;
  },
): Promise<boolean> {
  const { store, signal } = client;
  const { head, read, endsAt, onProgress } = options;
  let waiting = (await listFollowed(store)).filter(({ market }) => !read.has(market));
  const total = waiting.length;
  const isSettled = async (block: number) =>
    block < head.number && block <= (await findDeepBlock(client.rpc, { head, seconds: SETTLED }));

  while (waiting[0]) {
    const oldest = waiting[0].readTo - COHORT_BLOCKS;
    let cohort = waiting.filter(({ readTo }) => readTo >= oldest);
    waiting = waiting.slice(cohort.length);
    while (cohort.length > 0) {
      const from = Math.min(...cohort.map(({ readTo }) => readTo)) + 1;
      const to = Math.min(head.number, from + (await getStride(client)) - 1);
      const due = cohort.filter(({ readTo }) => readTo < to);
      // The unsettled blocks are read in one step, though on a narrow RPC they are several strides.
      const end = (await isSettled(to)) ? to : head.number;
      try {
        const left = await readStep(client, { markets: due, from, to: end, head });
        if (end === head.number) for (const { market } of cohort) read.add(market);
        cohort = end === head.number ? [] : [...left, ...cohort.filter((it) => it.readTo >= to)];
      } catch (error) {
        const markets = cohort.filter((it) => it.readTo < from).map(({ market }) => market);
        if (!isPruned(error) || head.number - from <= MAX_LAG) throw error;
        // A path with a hole can never be right, and must not hold up the rest of its cohort.
        await updatePastMarkets(store, { markets, stage: STAGES.unread, readTo: null });
        client.notice(
          `The RPC has pruned the trades of ${markets.length} markets, so the history leaves them out.`,
        );
        cohort = cohort.filter(({ readTo }) => readTo >= from);
      }
      const remaining = cohort.length + waiting.length;
      onProgress?.({ stage: "prices", share: 1 - remaining / total });
      if (remaining > 0 && (performance.now() >= endsAt || signal?.aborted)) return false;
    }
  }
  return true;
}

async function enrolMarkets({ rpc, store }: MarketClient, since: number): Promise<void> {
  const markets = await listUnrecorded(store, { since });
  // An RPC may have no old state, so today's rate stands in for that at creation.
  const [, sdaiRate] = markets.some(({ collateral }) => collateral === contracts.sdai)
    ? await rpc.client.readContract({
        ...lens,
        functionName: "readMarkets",
        args: [store.address, []],
      })
    : [0n, ONE];
  await addPastMarkets(
    store,
    markets.map((it) => ({ ...it, rate: it.collateral === contracts.sdai ? sdaiRate : ONE })),
  );
}

/** Reads `markets` on through the block `to`, and returns those that have more to read. */
async function readStep(
  client: MarketClient,
  { markets, from, to, head }: { markets: FollowedMarket[]; from: number; to: number; head: Head },
): Promise<FollowedMarket[]> {
  async function readSettled() {
    const settled = Math.min(to, await findDeepBlock(client.rpc, { head, seconds: SETTLED }));
    const mayBeOver = settled >= from && markets.some(({ closesAt }) => closesAt <= head.time);
    const times = await readTimes(client.rpc, mayBeOver ? [{ block: settled }] : []);
    return { settled, settledAt: times.get(settled) };
  }
  const [moves, { settled, settledAt }] = await Promise.all([
    scanMoves(client, { markets: markets.map(({ market }) => market), from, to }),
    readSettled(),
  ]);
  const byMarket = groupBy(moves, ({ market }) => market);
  const now = to === head.number ? head.time : undefined;
  const step = { settled, settledAt, now, owner: client.store.address };

  return client.store.transaction(async (store) => {
    const left: FollowedMarket[] = [];
    const unchanged: Address[] = [];
    for (const before of markets) {
      const { market } = before;
      const after = advance(before, { ...step, moves: byMarket.get(market) ?? [] });
      const { readTo } = after;
      if (readTo !== null) left.push({ ...before, ...after, readTo });
      const isSame = (["stage", "path", "settledPath"] as const).every(
        (it) => after[it] === before[it],
      );
      if (!isSame || readTo === null)
        await updatePastMarkets(store, { markets: [market], ...after });
      else if (readTo > before.readTo) unchanged.push(market);
    }
    await updatePastMarkets(store, { markets: unchanged, readTo: settled });
    return left;
  });
}

/** Moves up to the block `settled` are kept for good, and later ones until they are read again. */
function advance(
  market: FollowedMarket,
  step: {
    owner: Address;
    moves: readonly PoolMove[];
    settled: number;
    settledAt: number | undefined;
    /** The chain's time, if the step reached the head. */
    now: number | undefined;
  },
) {
  const { owner, settled, settledAt = 0, now } = step;
  const moves = step.moves.filter(({ block }) => block > market.readTo);
  const lasting = moves.filter(({ block }) => block <= settled);
  const recent = moves.filter(({ block }) => block > settled);
  const before: PricePath = JSON.parse(market.settledPath ?? market.path);
  const kept = extendPath(before, lasting, { ...market, owner });
  const latest = extendPath(kept, recent, { ...market, owner });
  const [path, settledPath] = [JSON.stringify(latest), JSON.stringify(kept)];

  const isOver = settledAt >= market.closesAt;
  const reached =
    isOver || (now ?? 0) >= market.closesAt ? STAGES.closed : now ? STAGES.open : STAGES.unread;
  return {
    path,
    settledPath: settledPath === path ? null : settledPath,
    readTo: isOver ? null : Math.max(market.readTo, settled),
    stage: latest.prices.length > 0 ? Math.max(market.stage, reached) : STAGES.unread,
  };
}

/** Reads only the newest state, which holds the time at which each answer became final. */
async function recordAnswers(
  { rpc, store }: MarketClient,
  { since, asked }: { since: number; asked: Set<Address> },
): Promise<void> {
  const due = (await listUnanswered(store, { since })).filter(({ market }) => !asked.has(market));
  for (const { market } of due) asked.add(market);
  const chunks = inChunks(due, MAX_ANSWERS).map(async (chunk) => {
    const [times, answers] = await rpc.client.readContract({
      ...lens,
      functionName: "readFinalAnswers",
      args: [chunk.map(({ questionId }) => questionId)],
    });
    return chunk.flatMap(({ market, yesIndex }, index) => {
      const [finalAt, answer] = [times[index], answers[index]];
      if (!finalAt || !answer) return [];
      const outcome = readAnswer(BigInt(answer), { yesIndex });
      // A void answer can never be reported to the market, which then has no outcome.
      return { market, finalAt, outcome: outcome === "void" ? null : outcome };
    });
  });
  const finals = (await Promise.all(chunks)).flat();
  if (finals.length === 0) return;
  await store.transaction(async (store) => {
    for (const { market, ...final } of finals)
      await updatePastMarkets(store, { markets: [market], stage: STAGES.final, ...final });
  });
}
