import { type Address, encodeFunctionData, type Hex, isHex, maxUint256, pad, toHex } from "viem";
import { marketAbi, realitioAbi } from "../../chain/abis.js";
import { contracts } from "../../chain/gnosis.js";
import { max } from "../../utils/amounts.js";
import { type ChainClient, type PlannedCall, sendAs } from "./chainClient.js";
import { travelTo } from "./clock.js";
import { type LocalMarket, outcomeIndex } from "./createMarket.js";

/** An outcome, or Realitio's raw 32 bytes. */
export type OracleAnswer = "yes" | "no" | "invalid" | Hex;

type AskedQuestion = Pick<LocalMarket, "questionId" | "outcomes">;

const REPORTER: Address = "0x000000000000000000000000000000000000de02";

/** One wei: it never outbids an earlier answer, and any real bond outbids it. */
const FIRST_BOND = 1n;

/** Answers on Realitio, outbidding any earlier answer. Travels to the close if it is still ahead. */
export async function answer(
  client: ChainClient,
  market: AskedQuestion & Pick<LocalMarket, "closesAt">,
  result: OracleAnswer,
  { bond }: { bond?: bigint } = {},
): Promise<void> {
  const [last] = await Promise.all([readBond(client, market), travelTo(client, market.closesAt)]);
  await sendAs(client, {
    ...planAnswer(market, result),
    value: bond ?? max(FIRST_BOND, 2n * last),
  });
}

/** Gives the first answer to a closed market. Leaves it alone if anyone has answered already. */
export async function answerFirst(
  client: ChainClient,
  market: AskedQuestion,
  result: OracleAnswer,
): Promise<void> {
  if ((await readBond(client, market)) === 0n) await sendAs(client, planAnswer(market, result));
}

export function planAnswer(market: AskedQuestion, result: OracleAnswer): PlannedCall {
  const args = [market.questionId, encodeAnswer(market, result), 0n] as const;
  const data = encodeFunctionData({ abi: realitioAbi, functionName: "submitAnswer", args });
  return { from: REPORTER, to: contracts.realitio, value: FIRST_BOND, data };
}

/** The creator takes back so many `shares` of the pool. */
export function planDrain({ address, creator }: LocalMarket, shares: bigint): PlannedCall {
  const data = encodeFunctionData({
    abi: marketAbi,
    functionName: "removeFunding",
    args: [shares],
  });
  return { from: creator, to: address, data };
}

function readBond(client: ChainClient, { questionId }: AskedQuestion): Promise<bigint> {
  const realitio = { address: contracts.realitio, abi: realitioAbi };
  return client.readContract({ ...realitio, functionName: "getBond", args: [questionId] });
}

function encodeAnswer({ outcomes }: AskedQuestion, result: OracleAnswer): Hex {
  if (isHex(result)) return pad(result);
  return pad(toHex(result === "invalid" ? maxUint256 : outcomeIndex(outcomes, result)));
}
