import { contains, validate } from "ox/Bloom";
import { TransientError } from "../../../errors.js";
import { inChunks } from "../../../utils/inChunks.js";
import { scanLogs, scanNewest } from "../../../wallet/scanLogs.js";
import { findBlock } from "../../../wallet/transactions/findOutcome.js";
import { countMissing } from "../../../wallet/transactions/gap.js";
import type { MarketClient } from "../../client.js";
import { type GapProgress, isUnread } from "./progress.js";
import { TOKENS } from "./readLogs.js";

/** On Gnosis Chain, the blocks of this many seconds are sure to hold a log of the tokens. */
const SAMPLE_SECONDS = 320;
/** They are read in pieces, so that logs beyond what is pruned cannot vouch for it. */
const PIECE = 64;

/**
 * Some nodes answer with an empty list for logs that they have pruned. So a search that leaves
 * transactions unfound fails on such a node, and reads its logs again on the first that has them.
 */
export async function vetLogs(client: MarketClient, search: GapProgress): Promise<boolean> {
  const { gap } = search;
  if (gap.found.length >= countMissing(gap)) return false;
  for (const stretch of gap.stretches.filter((it) => !isUnread(it, search))) {
    const first = gap.found.find(({ sent }) => sent?.nonce === stretch.firstNonce);
    const oldest = first?.block ?? Math.max(stretch.from, stretch.nextBlock + 1);
    if (await omitsLogs(client, { ...search, from: oldest })) {
      stretch.isDoubted = true;
      throw new TransientError(`the RPC leaves out the logs of block ${oldest}`);
    }
    if (!stretch.isDoubted) continue;
    Object.assign(stretch, { isDoubted: false, nextBlock: stretch.to });
    return true;
  }
  return false;
}

async function omitsLogs(
  client: MarketClient,
  sample: GapProgress & { from: number /** The time of the first piece. */; since?: number },
): Promise<boolean> {
  const { rpc } = client;
  const { gap, head, from } = sample;
  const to = Math.min(from + PIECE - 1, head.number);
  const read = (range: { fromBlock: bigint; toBlock: bigint }) =>
    rpc.client.getLogs({ address: TOKENS, ...range });
  if ((await scanLogs(client, { from, to, read })).length > 0) return false;

  const numbers = Array.from({ length: to - from + 1 }, (_, index) => from + index);
  const times: number[] = [];
  for (const chunk of inChunks(numbers, 8)) {
    for (const block of await Promise.all(chunk.map((number) => findBlock(rpc, number)))) {
      const bloom = block?.logsBloom;
      if (bloom && validate(bloom) && TOKENS.some((token) => contains(bloom, token))) return true;
      if (block) times.push(Number(block.timestamp));
    }
  }
  if (times.length === numbers.length) {
    const { since = Math.min(...times) } = sample;
    const isShort = to < head.number && Math.max(...times) - since < SAMPLE_SECONDS;
    return isShort && omitsLogs(client, { ...sample, from: to + 1, since });
  }
  // A quiet chain's node that has lost its blocks is believed if it still has other logs as old.
  if (gap.found.some(({ sent }) => !sent)) return false;
  return (await scanNewest(client, { from: 0, to, read })).logs.length === 0;
}
