import type { Outcome } from "../../context.js";
import type { Market } from "../../store/catalogue.js";
import { min, ONE } from "../../utils/amounts.js";
import type { TransactionStep } from "../../wallet/steps.js";
import type { MarketClient } from "../client.js";
import { isEmpty, type Pool, quoteBuy, sharesToRaise } from "../pool.js";
import { payoutOf } from "../positions.js";
import {
  findPaperPool,
  follow,
  isSamePool,
  type PaperPool,
  type PaperPoolAt,
  withPaperTrades,
} from "./paperPools.js";
import { movePool, scanMoves } from "./pricePath.js";
import { type LiveMarket, readRealMarkets } from "./readMarkets.js";

const MARKET_STEPS = ["buy", "sell", "resolve", "redeem", "merge"] as const;
type MarketStep = Extract<TransactionStep, { type: (typeof MARKET_STEPS)[number] }>;

/** A pool after someone else's move. */
type PoolState = PaperPool & { paidInto?: Outcome | undefined };

/** A market at the end of a block, with its pool before, between and after the moves in that block. */
export type MarketInBlock = { market: LiveMarket; states: PoolState[] };

/** What a step does to the wallet, inflows being positive, and the pool that a trade leaves. */
type MarketFill = Record<Outcome | "collateral", bigint> & { pool?: PaperPool };

export function isMarketStep(step: TransactionStep): step is MarketStep {
  return MARKET_STEPS.some((type) => type === step.type);
}

/** All that others have done since the agent's last order there is done to its paper pools too. */
export async function readInBlock(
  client: MarketClient,
  { market, block }: { market: Market; block: number },
): Promise<MarketInBlock> {
  const read = async (block: number) =>
    (await readRealMarkets(client, { markets: [market], block }))[0] as LiveMarket;
  const [before, after] = await Promise.all([read(block - 1), read(block)]);
  const untouched = { real: before.pool, paper: [before.pool], block: block - 1 };
  const saved = (await findPaperPool(client.store, market.address)) ?? untouched;

  const earlier = await replay(client, { market, from: saved, to: untouched });
  // With no logs to go by, others may have undone all that the agent did to the price.
  const paper = earlier?.at(-1)?.paper ?? [...follow(saved, before.pool).paper, before.pool];
  const opening = { ...untouched, paper };
  const within = await replay(client, { market, from: opening, to: { real: after.pool, block } });
  const [held] = await withPaperTrades(client.store, [after]);
  return { market: held as LiveMarket, states: within ?? [opening, follow(opening, after.pool)] };
}

/** The pool at `from` and after each move. `undefined` if the RPC has no logs that lead to `to`. */
async function replay(
  client: MarketClient,
  options: { market: Market; from: PaperPoolAt; to: Omit<PaperPoolAt, "paper"> },
): Promise<PoolState[] | undefined> {
  const { market, from, to } = options;
  const states: PoolState[] = [from];
  if (isSamePool(from.real, to.real)) return states;
  const range = { markets: [market.address], from: from.block + 1, to: to.block };
  let last: PaperPool = from;
  for (const { changes, outcomeIndex } of await scanMoves(client, range).catch(() => [])) {
    const real = movePool(last.real, changes, market);
    if (!real) return undefined;
    const paidInto = outcomeIndex === undefined ? undefined : outcomeAt(market, 1 - outcomeIndex);
    last = follow(last, real, paidInto);
    states.push({ ...last, paidInto });
  }
  return isSamePool(last.real, to.real) ? states : undefined;
}

/**
 * What Omen's contracts would do with `step`, or `undefined` if they would revert. Nobody can know
 * where in its block a trade would have stood, so it gets the worst place.
 */
export function fillInMarket(
  step: MarketStep,
  { market, states }: MarketInBlock,
): MarketFill | undefined {
  const { held, isFinal, isResolved } = market;
  const nothing = { yes: 0n, no: 0n, collateral: 0n };
  if (step.type === "resolve") return isFinal && !isResolved ? nothing : undefined;
  if (step.type === "merge")
    return { yes: -step.shares, no: -step.shares, collateral: step.shares };
  if (step.type === "redeem") {
    const collateral = payoutOf(market, "yes") + payoutOf(market, "no");
    return isFinal ? { yes: -held.yes, no: -held.no, collateral } : undefined;
  }

  const outcome = outcomeAt(market, step.index);
  const [amount, least] =
    step.type === "buy" ? [step.amount, step.minShares] : [-step.amount, -step.maxShares];
  let pool: PaperPool = { real: market.pool, paper: [] };
  let worst: bigint | undefined;
  for (const { real, paper, paidInto } of states) {
    pool = follow(pool, real, paidInto);
    for (const met of paper) {
      const traded = trade(met, { outcome, amount });
      if (!traded || traded.shares < least) return undefined;
      worst = min(traded.shares, worst ?? traded.shares);
      pool = { real, paper: [...pool.paper, traded.pool] };
    }
  }
  return { ...nothing, [outcome]: worst, collateral: -amount, pool };
}

/** Pays `amount` in for shares, or with a negative one, takes it out for them. */
function trade(
  pool: Pool,
  { outcome, amount }: { outcome: Outcome; amount: bigint },
): { shares: bigint; pool: Pool } | undefined {
  if (isEmpty(pool)) return undefined;
  const sold = amount < 0n ? sharesToRaise(pool, { outcome, amount: -amount }) : 0n;
  if (sold === undefined) return undefined;
  // Collateral, less the fee, is split into shares of both outcomes, or merged from them.
  const [shares, sets] =
    amount < 0n
      ? [-sold, (amount * ONE) / (ONE - pool.fee)]
      : [quoteBuy(pool, { outcome, amount }), amount - (amount * pool.fee) / ONE];
  const both = { ...pool, yes: pool.yes + sets, no: pool.no + sets };
  return { shares, pool: { ...both, [outcome]: both[outcome] - shares } };
}

function outcomeAt({ yesIndex }: Market, index: number): Outcome {
  return index === yesIndex ? "yes" : "no";
}
