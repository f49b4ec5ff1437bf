import { type Address, BlockNotFoundError, getAddress, type Log, parseAbi } from "viem";
import { TransientError } from "../../errors.js";
import type { Market } from "../../store/catalogue.js";
import { inChunks } from "../../utils/inChunks.js";
import { scanLogs } from "../../wallet/scanLogs.js";
import type { MarketClient } from "../client.js";
import { isEmpty, liquidityOf, type Pool, priceOf } from "../pool.js";
import { readTimes } from "./logs.js";

/** All that changes a pool's reserves. It refuses shares that come in any other way. */
const events = parseAbi([
  "event FPMMFundingAdded(address indexed funder, uint256[] amountsAdded, uint256 sharesMinted)",
  "event FPMMFundingRemoved(address indexed funder, uint256[] amountsRemoved, uint256 collateralRemovedFromFeePool, uint256 sharesBurnt)",
  "event FPMMBuy(address indexed buyer, uint256 investmentAmount, uint256 feeAmount, uint256 indexed outcomeIndex, uint256 outcomeTokensBought)",
  "event FPMMSell(address indexed seller, uint256 returnAmount, uint256 feeAmount, uint256 indexed outcomeIndex, uint256 outcomeTokensSold)",
]);
/** Providers limit the addresses in one filter. */
const MAX_ADDRESSES = 200;

/** A change of a pool's reserves, by outcome index. */
export type PoolMove = {
  market: Address;
  block: number;
  time: number;
  changes: readonly bigint[];
  /** Both absent for a change of funding. */
  trader?: Address;
  outcomeIndex?: number;
};

/** What a pool's moves add up to. */
export type PricePath = {
  /** By outcome index, in wei of collateral. */
  reserves: string[];
  /** As it opened, in wei of collateral. */
  liquidity: string;
  prices: [delay: number, price: number][];
  emptyFrom?: number | undefined;
  /** Set once this wallet has traded, after which nothing more is recorded. */
  isOurs?: true;
};

export const UNOPENED: PricePath = { reserves: ["0", "0"], liquidity: "0", prices: [] };

/** The moves of `markets` in the blocks `from..to`, each market's in order. */
export async function scanMoves(
  client: MarketClient,
  { markets, from, to }: { markets: readonly Address[]; from: number; to: number },
): Promise<PoolMove[]> {
  const scans = inChunks(markets, MAX_ADDRESSES).map((address) =>
    scanLogs(client, {
      from,
      to,
      read: (range) =>
        client.rpc.client.getLogs({ address: [...address], events, strict: true, ...range }),
    }),
  );
  const logs = (await Promise.all(scans)).flat();
  const times = await readTimes(
    client.rpc,
    logs.map((log) => ({ block: Number(log.blockNumber), time: Number(log.blockTimestamp) })),
  );
  return logs.map((log) => {
    const block = Number(log.blockNumber);
    const time = times.get(block);
    if (time === undefined) throw new BlockNotFoundError({ blockNumber: log.blockNumber });
    return { market: getAddress(log.address), block, time, ...readChanges(log) };
  });
}

/** `pool` with `changes`. `undefined` if a reserve would be overdrawn: a node has left logs out. */
export function movePool(
  pool: Pool,
  changes: readonly bigint[],
  { yesIndex }: Pick<Market, "yesIndex">,
): Pool | undefined {
  const yes = pool.yes + (changes[yesIndex] ?? 0n);
  const no = pool.no + (changes[1 - yesIndex] ?? 0n);
  return yes < 0n || no < 0n ? undefined : { ...pool, yes, no };
}

export type PoolAtBlock = { pool: Pool; block: number };

/** The pool as it last stood with liquidity in it, up to `block` and before the chain time `until`. */
export async function replayPool(
  client: MarketClient,
  options: { market: Market; last: PoolAtBlock | undefined; block: number; until: number },
): Promise<Pool> {
  const { market, last, block, until } = options;
  const from = last ? last.block + 1 : market.block;
  let pool = last?.pool ?? { yes: 0n, no: 0n, fee: BigInt(market.fee) };
  let funded = pool;
  for (const move of await scanMoves(client, { markets: [market.address], from, to: block })) {
    if (move.time >= until) break;
    const moved = movePool(pool, move.changes, market);
    if (!moved) throw new TransientError(`The RPC has left out logs of ${market.handle}.`);
    pool = moved;
    if (!isEmpty(pool)) funded = pool;
  }
  return funded;
}

function readChanges(
  log: Log<bigint, number, false, undefined, true, typeof events>,
): Pick<PoolMove, "changes" | "trader" | "outcomeIndex"> {
  if (log.eventName === "FPMMFundingAdded") return { changes: log.args.amountsAdded };
  if (log.eventName === "FPMMFundingRemoved")
    return { changes: log.args.amountsRemoved.map((amount) => -amount) };
  const { outcomeIndex, feeAmount } = log.args;
  // Collateral is split into shares of both outcomes, or merged from them. The trader gets or gives one.
  const trade = (trader: Address, both: bigint, one: bigint) => ({
    trader,
    outcomeIndex: Number(outcomeIndex),
    changes: [0n, 1n].map((index) => (index === outcomeIndex ? both + one : both)),
  });
  return log.eventName === "FPMMBuy"
    ? trade(log.args.buyer, log.args.investmentAmount - feeAmount, -log.args.outcomeTokensBought)
    : trade(log.args.seller, -log.args.returnAmount - feeAmount, log.args.outcomeTokensSold);
}

/** `path` after `moves`, up to the market's close or to the first trade of the wallet `owner`. */
export function extendPath(
  path: PricePath,
  moves: readonly PoolMove[],
  market: Pick<Market, "closesAt" | "yesIndex"> & { createdAt: number; owner: Address },
): PricePath {
  const { createdAt, closesAt, yesIndex, owner } = market;
  const next = { ...path, prices: [...path.prices] };
  for (const { time, changes, trader } of moves) {
    const last = next.prices.at(-1);
    if (trader === owner) next.isOurs = true;
    // A trade in a pool that never opened means that the RPC left logs out.
    if (next.isOurs || time >= closesAt || (!last && trader)) break;
    const reserves = next.reserves.map((it, index) => BigInt(it) + (changes[index] ?? 0n));
    const pool = { yes: reserves[yesIndex] ?? 0n, no: reserves[1 - yesIndex] ?? 0n, fee: 0n };
    const delay = Math.max(0, time - createdAt);
    next.reserves = reserves.map(String);
    next.emptyFrom = isEmpty(pool) ? delay : undefined;
    if (isEmpty(pool)) continue;
    const price = Number(priceOf(pool, "yes").toFixed(9));
    if (!last) next.liquidity = `${liquidityOf(pool)}`;
    if (price !== last?.[1]) next.prices.push([last ? delay : 0, price]);
  }
  return next;
}
