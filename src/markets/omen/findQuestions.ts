import { getAbiItem, type Hash, type Log } from "viem";
import { conditionalTokensAbi, realitioAbi } from "../../chain/abis.js";
import { contracts } from "../../chain/gnosis.js";
import { inChunks } from "../../utils/inChunks.js";
import { DAY } from "../../utils/time.js";
import { type Blocks, getSpan, getStride, scanLogs } from "../../wallet/scanLogs.js";
import type { MarketClient } from "../client.js";
import { type Creation, findBlockBefore, readTimes } from "./logs.js";
import { getConditionId } from "./question.js";

/** A question is nearly always asked with its pool's creation, or within this many blocks before. */
const NEAR = 1_000;
/** A node that is a block behind leaves out that block's logs, and says nothing. */
const NEAR_TRIES = 4;
/** The most ranges searched further back, so that a narrow RPC cannot use up a waking. */
const MAX_FAR = 250;

/** Where conditions and questions are logged. */
const PREPARED = {
  address: contracts.conditionalTokens,
  event: getAbiItem({ abi: conditionalTokensAbi, name: "ConditionPreparation" }),
  strict: true,
} as const;
const ASKED = {
  address: contracts.realitio,
  event: getAbiItem({ abi: realitioAbi, name: "LogNewQuestion" }),
  strict: true,
} as const;

type RealitioQuestion = Pick<
  Log<bigint, number, false, typeof ASKED.event, true>["args"],
  "questionId" | "templateId" | "question" | "contentHash" | "arbitrator" | "timeout" | "openingTs"
>;

/** What the logs show of where a condition came from. */
export type Origin = { questionId?: Hash | undefined; question?: RealitioQuestion | undefined };

/**
 * The origins of the markets' conditions, by condition id. A question's text is only in its log,
 * which is looked for just before the pool, in one round trip, and then up to `LOOKBACK_DAYS` before.
 */
export async function findQuestions(
  client: MarketClient,
  creations: readonly Creation[],
): Promise<Map<Hash, Origin>> {
  const { rpc, rules } = client;
  const origins = new Map<Hash, Origin>(
    creations.flatMap(({ conditionIds }) => conditionIds.map((id) => [id, {}] as const)),
  );
  const span = await getSpan(client);
  const near = Math.min(NEAR, span);
  const isMissing = ({ conditionIds }: Creation) =>
    conditionIds.some((id) => !isTraced(id, origins.get(id)));
  for (let tries = 0; tries < NEAR_TRIES; tries++) {
    for (const some of inChunks(coverBlocks(creations.filter(isMissing), { span, near }), 10))
      await Promise.all(some.map((blocks) => readOrigins(client, { origins, blocks })));
  }

  let requests = 0;
  for (const creation of creations.toSorted((a, b) => b.block - a.block)) {
    const { block, time } = creation;
    const isSought = () => isMissing(creation) && requests < MAX_FAR;
    if (!isSought() || block < near) continue;
    const born = (await readTimes(rpc, [{ block, time }])).get(block);
    if (born === undefined) continue;
    const since = born - rules.LOOKBACK_DAYS * DAY;
    const floor = await findBlockBefore(rpc, { time: since, head: { number: block } });
    const stride = await getStride(client);
    for (let to = block - near; to >= floor && isSought(); to -= stride) {
      await readOrigins(client, { origins, blocks: [Math.max(floor, to - stride + 1), to] });
      requests += stride / span;
    }
  }
  return origins;
}

/** Few runs of up to `span` blocks that hold each creation and the `near` blocks up to it. */
function coverBlocks(
  creations: readonly Creation[],
  { span, near }: { span: number; near: number },
): Blocks[] {
  const runs: Blocks[] = [];
  for (const block of creations.map((it) => it.block).sort((a, b) => a - b)) {
    const last = runs.at(-1);
    if (last && block - last[0] < span) last[1] = block;
    else runs.push([Math.max(block - near, last?.[1] ?? -1) + 1, block]);
  }
  return runs;
}

/** Whether its question is known, or that it belongs to another oracle. */
function isTraced(conditionId: Hash, { questionId, question }: Origin = {}): boolean {
  return question !== undefined || (!!questionId && getConditionId(questionId) !== conditionId);
}

/** Adds to `origins` what `blocks` show. A question gives its own condition, so neither waits. */
async function readOrigins(
  client: MarketClient,
  { origins, blocks: [from, to] }: { origins: Map<Hash, Origin>; blocks: Blocks },
): Promise<void> {
  const { getLogs } = client.rpc.client;
  const args = { conditionId: [...origins.keys()] };
  const [conditions, questions] = await Promise.all([
    scanLogs(client, { from, to, read: (range) => getLogs({ ...PREPARED, args, ...range }) }),
    scanLogs(client, { from, to, read: (range) => getLogs({ ...ASKED, ...range }) }),
  ]);
  for (const { conditionId, questionId } of conditions.map((log) => log.args))
    origins.set(conditionId, { ...origins.get(conditionId), questionId });
  for (const { args: question } of questions) {
    const { questionId } = question;
    const conditionId = getConditionId(questionId);
    if (origins.has(conditionId)) origins.set(conditionId, { questionId, question });
  }
}
