import type { Address } from "viem";
import { type WalletSnapshot, worth } from "../chain/snapshot.js";
import type { Outcome, Position, SettledBet } from "../context.js";
import { toBet } from "../ledger/bets.js";
import type { Entry } from "../ledger/ledger.js";
import {
  addHolding,
  DUST,
  type Holding,
  listOpenPositions,
  listStakedPositions,
  toHolding,
} from "../ledger/positions.js";
import { withoutTrade } from "../ledger/trades.js";
import { getMarkets } from "../store/catalogue.js";
import type { Store } from "../store/store.js";
import { max, min } from "../utils/amounts.js";
import type { GasPrices } from "../wallet/fees.js";
import { blankEntry } from "../wallet/transactions/audit.js";
import type { MarketClient, MarketRules } from "./client.js";
import { type FundedMarket, withFundedPools } from "./fundedPool.js";
import { type LiveMarket, readMarkets } from "./omen/readMarkets.js";
import { planClaim } from "./omen/trade.js";
import { isEmpty, quoteSell } from "./pool.js";
import { toView, whyNotSell } from "./vet.js";

export const OUTCOMES = ["yes", "no"] as const;

/** A market that the ledger has shares in, beside what the chain says of it. */
export type HeldMarket = { market: FundedMarket; holding: Holding };

export async function readHeldMarkets(
  client: MarketClient,
  { block, also = [] }: { block: number; also?: readonly Address[] },
): Promise<HeldMarket[]> {
  const { store } = client;
  const rows = await listOpenPositions(store);
  const extra = also.filter((address) => !rows.some((row) => row.address === address));
  const others = await getMarkets(store, extra);
  const live = await readMarkets(client, { markets: [...rows, ...others], block });
  const markets = await withFundedPools(client, { markets: live, block });
  return markets.map((market, index) => ({ market, holding: toHolding(rows[index]) }));
}

/** What the shares held of `outcome` pay under the market's answer, in its collateral. */
export function payoutOf({ answer, held }: LiveMarket, outcome: Outcome): bigint {
  // An invalid question is no refund: every share pays a half.
  if (answer === "invalid") return held[outcome] / 2n;
  // The oracle reports no other answer, and only a Yes and a No together are then worth anything.
  if (answer === "void") return min(held.yes, held.no) / 2n;
  return answer === outcome ? held[outcome] : 0n;
}

/**
 * What selling would bring if no liquidity had been removed, or redeeming once the answer is final.
 * After the close, shares count at their cost, or at less if the last price or a provisional answer
 * says so. Shares that came unasked are worth nothing until they pay.
 */
function valueShares({ market: live, holding }: HeldMarket, outcome: Outcome): bigint {
  const held = { yes: min(live.held.yes, holding.yes), no: min(live.held.no, holding.no) };
  const market = { ...live, held, pool: live.funded?.pool ?? live.pool };
  const inXdai = (amount: bigint) => worth(amount, market.rate);
  if (market.isFinal) return inXdai(payoutOf(market, outcome));
  const quote = inXdai(quoteSell(market.pool, { outcome, shares: market.held[outcome] }));
  if (!whyNotSell(market)) return quote;
  const cost = holding[`${outcome}Cost`];
  if (market.answer) return min(cost, inXdai(payoutOf(market, outcome)));
  return isEmpty(market.pool) ? cost : min(cost, quote);
}

export function toPositions(position: HeldMarket, rules: MarketRules): Position[] {
  const { market, holding } = position;
  const state = market.isFinal ? "resolved" : whyNotSell(market) ? "locked" : "open";
  return OUTCOMES.filter((outcome) => market.held[outcome] > DUST).map((outcome) => ({
    market: toView(market, rules),
    outcome,
    shares: market.held[outcome],
    cost: holding[`${outcome}Cost`],
    value: valueShares(position, outcome),
    state,
  }));
}

/** Whether there is anything to watch: a bet, or shares that came unasked and could pay. */
export function isHeld({ market, holding }: HeldMarket, prices: GasPrices): boolean {
  return OUTCOMES.some((outcome) => holding[outcome] > DUST) || mayRepayGas(market, prices);
}

/** Whether the shares in the wallet, bought or given, could pay more than claiming them costs. */
export function mayRepayGas(market: LiveMarket, prices: GasPrices): boolean {
  const { held, isFinal, rate } = market;
  const most = isFinal ? payoutOf(market, "yes") + payoutOf(market, "no") : max(held.yes, held.no);
  const steps = planClaim(market).map(({ type }) => type);
  return worth(most, rate) > prices.likely(steps);
}

/**
 * The entries for shares that went without a trade of ours, which are unexplained, and the stake
 * after them. Shares that came without one are not booked until they pay.
 */
export function auditShares(
  position: HeldMarket,
  snapshot: WalletSnapshot,
): { entries: Entry[]; position: HeldMarket } {
  const { market } = position;
  const entries: Entry[] = [];
  let { holding } = position;
  for (const outcome of OUTCOMES) {
    const change = market.held[outcome] - holding[outcome];
    if (change >= -DUST) continue;
    const blank = blankEntry(snapshot, "unexplained");
    const entry = withoutTrade({ ...blank, market: market.address, [outcome]: change }, holding);
    entries.push(entry);
    holding = addHolding(holding, entry);
  }
  return { entries, position: { market, holding } };
}

/** Bets that were held to their answer and settled at or after `since`, newest first. */
export async function getSettledBets(
  store: Store,
  { since, market }: { since: number; market?: Address },
): Promise<SettledBet[]> {
  const rows = await listStakedPositions(store, { isOpen: false, since, market });
  return rows.flatMap((row) => {
    const { market: address, title: question, stakes, result, staked, returned } = toBet(row);
    if (!result) return [];
    const outcome = stakes.yes >= stakes.no ? "yes" : "no";
    const settledAt = new Date(row.changedAt * 1000);
    return { address, handle: row.handle, question, outcome, result, staked, returned, settledAt };
  });
}
