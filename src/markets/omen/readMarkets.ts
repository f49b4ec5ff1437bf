import { maxUint256, toHex } from "viem";
import { realitioAbi } from "../../chain/abis.js";
import { contracts } from "../../chain/gnosis.js";
import { lens } from "../../chain/lens.js";
import type { Outcome } from "../../context.js";
import type { Market } from "../../store/catalogue.js";
import { ONE } from "../../utils/amounts.js";
import { inChunks } from "../../utils/inChunks.js";
import type { MarketClient } from "../client.js";
import type { Pool } from "../pool.js";
import { withPaperTrades } from "./paperPools.js";
import { categoryOf } from "./question.js";

/** At 256 bytes each, this many fit in the lens's reply. */
const CHUNK = 90;

/** A market as the chain has it at one moment. */
export type LiveMarket = Market & {
  category: string;
  /** The chain's time at that moment. */
  now: number;
  pool: Pool;
  /** What one whole unit of its collateral is worth, in wei of xDAI. */
  rate: bigint;
  held: Record<Outcome, bigint>;
  isClone: boolean;
  /** Answered, in arbitration or resolved: in every case, too late to trade. */
  isDecided: boolean;
  /** The latest answer, which can be overturned until it `isFinal`. A `void` one never pays. */
  answer: Outcome | "invalid" | "void" | undefined;
  isFinal: boolean;
  /** Whether the oracle has reported the answer to the token contract. */
  isResolved: boolean;
};

/** Reads any number of markets in one round trip for each 1,800, at `block` or else the newest. */
export async function readMarkets(
  client: Pick<MarketClient, "rpc" | "store">,
  options: { markets: readonly Market[]; block?: number | undefined },
): Promise<LiveMarket[]> {
  const live = await readRealMarkets(client, options);
  return client.store.isPaper ? withPaperTrades(client.store, live) : live;
}

/** The same, without what has been traded on paper. */
export async function readRealMarkets(
  { rpc, store }: Pick<MarketClient, "rpc" | "store">,
  { markets, block }: { markets: readonly Market[]; block?: number | undefined },
): Promise<LiveMarket[]> {
  const chunks = inChunks(markets, CHUNK).map(async (chunk) => {
    const queries = chunk.map(({ address, questionId, conditionId, yesId, noId }) => ({
      pool: address,
      questionId,
      conditionId,
      yesId: BigInt(yesId),
      noId: BigInt(noId),
    }));
    const [time, sdaiRate, states] = await rpc.client.readContract({
      ...lens,
      functionName: "readMarkets",
      args: [store.address, queries],
      ...(block === undefined ? {} : { blockNumber: BigInt(block) }),
    });
    return states.map((state, index): LiveMarket => {
      const market = chunk[index] as Market;
      const [first, second] = state.payouts;
      const isResolved = first + second > 0n;
      const reported = first === second ? maxUint256 : first > second ? 0n : 1n;
      const answer = isResolved ? toHex(reported) : state.flags & 2 ? state.answer : undefined;
      return {
        ...market,
        category: categoryOf(market),
        now: Number(time),
        pool: { yes: state.yesReserve, no: state.noReserve, fee: BigInt(market.fee) },
        rate: market.collateral === contracts.sdai ? sdaiRate : ONE,
        held: { yes: state.yesHeld, no: state.noHeld },
        isClone: (state.flags & 1) !== 0,
        isDecided: isResolved || (state.flags & 6) !== 0,
        answer: answer && readAnswer(BigInt(answer), market),
        isFinal: isResolved || (state.flags & 8) !== 0,
        isResolved,
      };
    });
  });
  const live = (await Promise.all(chunks)).flat();
  // The newest block of a node that is behind may be from before a market was created.
  const unborn = live.filter(({ isClone, now, createdAt }) => !isClone && now <= (createdAt ?? 0));
  if (block !== undefined || unborn.length === 0) return live;
  const youngest = Math.max(...unborn.map((it) => it.block));
  return readRealMarkets({ rpc, store }, { markets, block: youngest });
}

export async function readMarket(
  client: Pick<MarketClient, "rpc" | "store">,
  { market, block }: { market: Market; block?: number },
): Promise<LiveMarket> {
  return (await readMarkets(client, { markets: [market], block }))[0] as LiveMarket;
}

/** The terms of a market's latest answer. Unless it is outbid, it is final at `deadline`. */
export async function readPendingAnswer(
  { rpc }: Pick<MarketClient, "rpc">,
  { market, block }: { market: Market; block?: number },
): Promise<{ givenAt: number; deadline: number; bond: bigint; isInArbitration: boolean }> {
  const [, , , timeout, deadline, isInArbitration, , , , bond] = await rpc.client.readContract({
    address: contracts.realitio,
    abi: realitioAbi,
    functionName: "questions",
    args: [market.questionId],
    ...(block !== undefined && { blockNumber: BigInt(block) }),
  });
  return { givenAt: deadline - timeout, deadline, bond, isInArbitration };
}

export function readAnswer(
  answer: bigint,
  { yesIndex }: Pick<Market, "yesIndex">,
): NonNullable<LiveMarket["answer"]> {
  if (answer === maxUint256) return "invalid";
  if (answer > 1n) return "void";
  return Number(answer) === yesIndex ? "yes" : "no";
}
