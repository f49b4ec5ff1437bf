import type { Transaction } from "viem";
import { countSpanning } from "../../../chain/depth.js";
import { findByNonce } from "../../../chain/searchChain.js";
import { HOUR } from "../../../utils/time.js";
import { readOld } from "../../../wallet/transactions/findOutcome.js";
import { dayBefore, type Stretch } from "../../../wallet/transactions/gap.js";
import {
  describeTransaction,
  findInBlocks,
  listNearEnds,
} from "../../../wallet/transactions/traceTransaction.js";
import type { MarketClient } from "../../client.js";
import { addFound, type GapProgress, isUnread } from "./progress.js";

/** How far from a known transaction whole blocks are read for one that left no log. */
const NEAR_SECONDS = 160;
/** How much of a stretch's newest end is read whole, without old state, and how many blocks in one step. */
const WHOLE_SECONDS = 3 * HOUR;
const STEP_BLOCKS = 256;

/** Looks for the transactions that left no log, such as sends, between two that are known. */
export async function traceNonces(client: MarketClient, search: GapProgress): Promise<boolean> {
  const stretch = search.gap.stretches.find((it) => it.nextNonce >= it.firstNonce);
  return stretch !== undefined && traceNext(client, search, stretch);
}

/** The same, as soon as the last day's logs are read: the daily caps count sends, and old state does not wait. */
export async function traceLastDay(client: MarketClient, search: GapProgress): Promise<boolean> {
  const { gap, head } = search;
  const began = await dayBefore(client.rpc, head);
  const stretch = gap.stretches.find(
    (it) => !it.isDayKnown && it.nextBlock < Math.max(it.from, began),
  );
  if (!stretch) return false;
  const isPast =
    stretch.to < began ||
    stretch.nextNonce < stretch.firstNonce ||
    gap.found.some(({ sent, block }) => sent && sent.nonce >= stretch.nextNonce && block < began);
  stretch.isDayKnown = isPast || !(await traceNext(client, search, stretch));
  return true;
}

async function traceNext(
  client: MarketClient,
  search: GapProgress,
  stretch: Stretch,
): Promise<boolean> {
  const { gap, head, known } = search;
  const nonces = new Set(gap.found.map(({ sent }) => sent?.nonce));
  while (nonces.has(stretch.nextNonce)) stretch.nextNonce--;
  const nonce = stretch.nextNonce;
  if (nonce < stretch.firstNonce) {
    const { firstNonce, lastNonce } = stretch;
    const inStretch = [...nonces].filter((it = -1) => it >= firstNonce && it <= lastNonce);
    if (inStretch.length > lastNonce - firstNonce) stretch.nextBlock = -1;
    return true;
  }

  let { from, to } = stretch;
  let below = stretch.firstNonce - 1;
  for (const { sent, block } of gap.found) {
    if (sent && sent.nonce > nonce) to = Math.min(to, block);
    else if (sent) [from, below] = [Math.max(from, block), Math.max(below, sent.nonce)];
  }
  const signed = gap.untraceable.find((it) => it.nonce === nonce);
  if (signed) from = Math.min(to, Math.max(from, signed.signedBlock));
  const query = { address: client.store.address, nonce, from, to };
  const traced = await readOld(() => findByNonce(client.rpc, query));
  const findIn = (blocks: number[]) => findInBlocks(client.rpc, { ...query, below, blocks });
  const blocksIn = (seconds: number) => countSpanning(client.rpc, { head, seconds });
  const [near, whole] = await Promise.all([blocksIn(NEAR_SECONDS), blocksIn(WHOLE_SECONDS)]);
  let seen = traced ? [traced] : await findIn(listNearEnds({ from, to, near }));
  // Whom a send paid tells a thief from a restore. So many requests are not spent on an earlier
  // life, nor on what the logs may yet show.
  const newest = Math.min(to, stretch.nextWhole ?? to);
  const length = Math.min(STEP_BLOCKS, newest - Math.max(from - 1, stretch.to - whole));
  if (seen?.length === 0 && stretch.from > 0 && length > 0 && !isUnread(stretch, search)) {
    seen = await findIn(Array.from({ length }, (_, index) => newest - index));
    if (seen?.length === 0) {
      stretch.nextWhole = newest - length;
      return true;
    }
  }
  let isNews = false;
  for (const sent of seen ?? []) {
    const { hash, blockHash, blockNumber } = sent as Transaction<bigint, number, false>;
    const logged = gap.found.find((it) => it.hash === hash);
    if (known.has(hash) && (!logged || logged.sent)) continue;
    const place = { hash, block: Number(blockNumber), blockHash };
    const found = await describeTransaction(client, { ...place, head, logs: [], sent });
    // Without its receipt, only the logs can tell what a call did.
    if (!found || (found.gas === undefined && isUnread(stretch, search))) return false;
    if (logged) logged.sent = found.sent;
    else await addFound(client, search, found);
    isNews = true;
  }
  if (isNews) return true;
  // An RPC that has begun to refuse everything has not shown that they cannot be found.
  await client.rpc.getHead();
  stretch.nextNonce = below;
  return true;
}
