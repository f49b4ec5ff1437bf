import { type Address, stringToHex, zeroAddress, zeroHash } from "viem";
import { arbitrators, contracts } from "../../chain/gnosis.js";
import { lens } from "../../chain/lens.js";
import { watchPosition } from "../../ledger/positions.js";
import { addMarket, findUnknown, type Market } from "../../store/catalogue.js";
import { inChunks } from "../../utils/inChunks.js";
import { DAY, HOUR } from "../../utils/time.js";
import { TEMPLATE_ID } from "../../wallet/steps.js";
import type { MarketClient } from "../client.js";
import { findQuestions, type Origin } from "./findQuestions.js";
import { type Creation, readTimes } from "./logs.js";
import { getConditionId, getContentHash, MAX_TITLE_LENGTH, parseQuestion } from "./question.js";

/** Too short a timeout lets a wrong answer stand unchallenged, and too long a one locks the stake. */
const MIN_TIMEOUT = 12 * HOUR;
const MAX_TIMEOUT = 14 * DAY;

/** Adds markets to the catalogue, each with its question, or with the flaw that rules it out. */
export async function admitMarkets(
  client: MarketClient,
  { creations, now }: { creations: readonly Creation[]; now: number },
): Promise<void> {
  const { rpc, store } = client;
  for (const chunk of inChunks(await findUnknown(store, creations), 100)) {
    const conditions = chunk.map((it) => ({
      collateral: it.collateralToken,
      conditionId: it.conditionIds[0] ?? zeroHash,
    }));
    const plausible = chunk.filter((it) => !findFlaw(it, {}));
    const [origins, times, [ids, held]] = await Promise.all([
      findQuestions(client, plausible),
      readTimes(rpc, chunk),
      rpc.client.readContract({
        ...lens,
        functionName: "readPositionIds",
        args: [store.address, conditions],
      }),
    ]);

    await store.transaction(async (store) => {
      for (const [index, creation] of chunk.entries()) {
        const { questionId, question } = origins.get(creation.conditionIds[0] ?? zeroHash) ?? {};
        const flaw = findFlaw(creation, { questionId, question });
        // Logs that an RPC left out prove nothing, so such a market may still be admitted later.
        if (!flaw && !question) continue;
        const isSound = await addMarket(store, {
          ...describe(creation, { question: flaw ? undefined : question, ids: ids[index] }),
          flaw: flaw ?? null,
          createdAt: times.get(creation.block) ?? null,
        });
        if (isSound && held[index])
          await watchPosition(store, { market: creation.address, at: now });
      }
    });
  }
}

/** What is wrong with how a market was set up, as far as it is known. None of it can change. */
export function findFlaw(creation: Creation, { questionId, question }: Origin): string | undefined {
  const { collateralToken, conditionIds } = creation;
  if (creation.conditionalTokens !== contracts.conditionalTokens)
    return "it does not use Omen's ConditionalTokens";
  if (collateralToken !== contracts.wxdai && collateralToken !== contracts.sdai)
    return "its collateral is neither wxDAI nor sDAI";
  if (conditionIds.length !== 1) return "it depends on more than one condition";
  if (questionId && conditionIds[0] !== getConditionId(questionId))
    return "it is not a two-outcome condition of Omen's oracle";
  if (!question) return undefined;

  if (question.question.length > 4 * MAX_TITLE_LENGTH)
    return `its title is over ${MAX_TITLE_LENGTH} characters`;
  const { title, yesIndex } = parseQuestion(question.question);
  if (title.length > MAX_TITLE_LENGTH) return `its title is over ${MAX_TITLE_LENGTH} characters`;
  if (question.templateId !== TEMPLATE_ID || yesIndex === undefined)
    return "its outcomes are not Yes and No";
  if (getContentHash(question) !== question.contentHash)
    return "its question is not valid text, so we could not resolve it";
  if (!Object.values<Address>(arbitrators).includes(question.arbitrator))
    return "its arbitrator is not Kleros";
  if (question.timeout < MIN_TIMEOUT || question.timeout > MAX_TIMEOUT)
    return "its answer timeout is not between 12 hours and 14 days";
  return undefined;
}

function describe(
  { address, block, creator, collateralToken, conditionIds, fee }: Creation,
  { question, ids }: Pick<Origin, "question"> & { ids: readonly bigint[] | undefined },
): Omit<Market, "agent" | "handle" | "createdAt" | "flaw"> {
  const { title, yesIndex = 0 } = parseQuestion(question?.question ?? "");
  return {
    address,
    block,
    creator,
    title,
    yesIndex,
    collateral: collateralToken,
    fee: `${fee}`,
    conditionId: conditionIds[0] ?? zeroHash,
    questionId: question?.questionId ?? zeroHash,
    question: stringToHex(question?.question ?? ""),
    arbitrator: question?.arbitrator ?? zeroAddress,
    timeout: question?.timeout ?? 0,
    closesAt: question?.openingTs ?? 0,
    yesId: question ? `${ids?.[yesIndex]}` : "",
    noId: question ? `${ids?.[1 - yesIndex]}` : "",
  };
}
