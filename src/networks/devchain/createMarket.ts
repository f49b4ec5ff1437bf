import {
  type Address,
  encodeFunctionData,
  encodePacked,
  type Hex,
  keccak256,
  parseEventLogs,
} from "viem";
import { conditionalTokensAbi, factoryAbi, realitioAbi } from "../../chain/abis.js";
import { arbitrators, contracts, creators } from "../../chain/gnosis.js";
import { TardigradeError, UsageError } from "../../errors.js";
import { getContentHash } from "../../markets/omen/question.js";
import { max, ONE, scale } from "../../utils/amounts.js";
import { DAY } from "../../utils/time.js";
import { type ChainClient, type PlannedCall, sendAs } from "./chainClient.js";
import { provideCollateral } from "./provideCollateral.js";

export type MarketOptions = (
  | { title: string }
  | { /** Realitio's raw text. */ question: string }
) & {
  /** When trading should end and answering opens, in seconds. */
  closesAt: number;
  /** The price of Yes, or of the first outcome where none is Yes. Default: all are equal. */
  probability?: number;
  /** √(Yes reserve × No reserve), in wei of collateral. Default 7 xDAI. */
  liquidity?: bigint;
  /** 10^18 is 100%. Default 1%. */
  fee?: bigint;
  /** Default Olas Quickstart. */
  creator?: Address;
  /** Any ERC-20 token. Default wxDAI. */
  collateral?: Address;
  /** Default Yes, No. */
  outcomes?: readonly string[];
  /** Goes with `title`. Default "fiction". */
  category?: string;
  /** Default: the creator's transaction count, so that no two markets collide. */
  saltNonce?: bigint | number;
  /** Seconds from an answer until it is final. Default one day. */
  timeout?: number;
  /** Default Kleros with appeal. */
  arbitrator?: Address;
  /** Default Omen's. */
  oracle?: Address;
  /** Default 2, single-select. */
  templateId?: bigint | number;
};

export type LocalMarket = {
  address: Address;
  questionId: Hex;
  conditionId: Hex;
  /** Realitio's raw text. */
  question: string;
  templateId: bigint;
  outcomes: readonly string[];
  closesAt: number;
  timeout: number;
  creator: Address;
  collateral: Address;
  fee: bigint;
};

export type PlanOptions = MarketOptions & {
  /** Who asks the question, and with which of Realitio's nonces. Default: the creator, with 0. */
  asker?: Address;
  nonce?: bigint;
  /** By outcome, in wei of collateral, in place of `probability` and `liquidity`. */
  reserves?: readonly bigint[];
};

/** A market's ids, and the three calls that open it. `funds` is the collateral that the last one takes. */
export function planMarket(options: PlanOptions): {
  market: Omit<LocalMarket, "address">;
  funds: bigint;
  ask: PlannedCall;
  prepare: PlannedCall;
  create(saltNonce: bigint | number): PlannedCall;
} {
  const {
    closesAt,
    fee = ONE / 100n,
    creator = creators.olasQuickstart,
    collateral = contracts.wxdai,
    outcomes = ["Yes", "No"],
    timeout = DAY,
    arbitrator = arbitrators.klerosWithAppeal,
    oracle = contracts.oracle,
    asker = creator,
    nonce = 0n,
  } = options;
  const templateId = BigInt(options.templateId ?? 2);
  const question = encodeQuestion(options, { outcomes, templateId });
  const { funds, hint } = planPool({ ...options, outcomes });
  const slots = BigInt(outcomes.length);

  const contentHash = getContentHash({ templateId, openingTs: closesAt, question });
  const questionId = keccak256(
    encodePacked(
      ["bytes32", "address", "uint32", "address", "uint256"],
      [contentHash, arbitrator, timeout, asker, nonce],
    ),
  );
  const conditionId = keccak256(
    encodePacked(["address", "bytes32", "uint256"], [oracle, questionId, slots]),
  );

  const { realitio, conditionalTokens, factory } = contracts;
  return {
    market: {
      questionId,
      conditionId,
      question,
      templateId,
      outcomes,
      closesAt,
      timeout,
      creator,
      collateral,
      fee,
    },
    funds,
    ask: {
      from: asker,
      to: realitio,
      data: encodeFunctionData({
        abi: realitioAbi,
        functionName: "askQuestion",
        args: [templateId, question, arbitrator, timeout, closesAt, nonce],
      }),
    },
    prepare: {
      from: asker,
      to: conditionalTokens,
      data: encodeFunctionData({
        abi: conditionalTokensAbi,
        functionName: "prepareCondition",
        args: [oracle, questionId, slots],
      }),
    },
    create: (saltNonce) => ({
      from: creator,
      to: factory,
      data: encodeFunctionData({
        abi: factoryAbi,
        functionName: "create2FixedProductMarketMaker",
        args: [BigInt(saltNonce), conditionalTokens, collateral, [conditionId], fee, funds, hint],
      }),
    }),
  };
}

/** Asks the question, prepares its condition and funds a pool, all in the creator's name. */
export async function createMarket(
  client: ChainClient,
  options: MarketOptions,
): Promise<LocalMarket> {
  const { market, funds, ask, prepare, create } = planMarket(options);
  const { questionId, conditionId, creator, collateral } = market;
  const { realitio, conditionalTokens, factory: spender } = contracts;
  await provideCollateral(client, { token: collateral, owner: creator, spender, amount: funds });
  const [saltNonce, [asked, prepared]] = await Promise.all([
    options.saltNonce ?? client.getTransactionCount({ address: creator }),
    client.multicall({
      allowFailure: false,
      contracts: [
        { address: realitio, abi: realitioAbi, functionName: "getTimeout", args: [questionId] },
        {
          address: conditionalTokens,
          abi: conditionalTokensAbi,
          functionName: "getOutcomeSlotCount",
          args: [conditionId],
        },
      ],
    }),
  ]);

  // Several markets may share a question or a condition.
  if (!asked) await sendAs(client, ask);
  if (!prepared) await sendAs(client, prepare);
  const { logs } = await sendAs(client, create(saltNonce));

  const [creation] = parseEventLogs({ abi: factoryAbi, logs });
  if (!creation) throw new TardigradeError("Omen's factory is not on this chain.");
  return { address: creation.args.fixedProductMarketMaker, ...market };
}

/** Where Yes or No stands among a market's outcomes. Under other labels, Yes is the first. */
export function outcomeIndex(outcomes: readonly string[], outcome: "yes" | "no"): number {
  const labelled = outcomes.findIndex((label) => label.toLowerCase() === outcome);
  return labelled >= 0 ? labelled : ["yes", "no"].indexOf(outcome);
}

function encodeQuestion(
  options: MarketOptions,
  { outcomes, templateId }: Pick<LocalMarket, "outcomes" | "templateId">,
): string {
  if ("question" in options) return options.question;
  const { title, category = "fiction" } = options;
  const inner = (value: unknown) => JSON.stringify(value).slice(1, -1);
  const listsOutcomes = templateId === 2n || templateId === 3n;
  return [title, ...(listsOutcomes ? [outcomes] : []), category, "en_US"].map(inner).join("␟");
}

/** The factory splits `funds` into every outcome, and keeps them in the proportions of `hint`. */
function planPool(
  pool: Pick<PlanOptions, "probability" | "liquidity" | "reserves"> & Pick<LocalMarket, "outcomes">,
) {
  const { outcomes, probability, liquidity = 7n * ONE, reserves } = pool;
  if (reserves) return { funds: reserves.reduce((a, b) => max(a, b)), hint: reserves };
  if (probability === undefined) return { funds: liquidity, hint: [] };
  if (!(probability > 0 && probability < 1) || outcomes.length !== 2) {
    throw new UsageError("A market's probability must be above 0 and below 1, with two outcomes.");
  }
  const skew = Math.sqrt(probability / (1 - probability));
  const [yes, no] = [scale(liquidity, 1 / skew), scale(liquidity, skew)];
  return { funds: max(yes, no), hint: outcomeIndex(outcomes, "yes") === 0 ? [yes, no] : [no, yes] };
}
