import {
  formatXdai,
  type MarketView,
  type Position,
  type SettledBet,
  type Trade,
} from "tardigrade-agent";
import { minute, quote, short, xdai } from "./words.js";

/** A record as `data` holds it: wei as exact decimals, and dates as ISO text. */
type Plain<Record> = {
  [Key in keyof Record]: Record[Key] extends bigint | Date ? string : Record[Key];
};
type Named = { market: string; handle: string; question: string };

export type MarketData = Named & {
  /** `null` when the pool is empty. */
  probability: number | null;
  liquidity: string;
  closesAt: string;
};
export type PositionData = Named & Plain<Omit<Position, "market">> & { closesAt: string };
export type TradeData = Named & Plain<Omit<Trade, "market">>;
export type SettledData = Named & Plain<Omit<SettledBet, "address">>;

const SIDES = { yes: "Yes", no: "No", invalid: "invalid" };
const STATES = { locked: "closed, awaiting its answer", resolved: "resolved, ready to redeem" };

function name({ address, handle, question }: Trade["market"]): Named {
  return { market: address, handle, question };
}

export function toMarketData(market: MarketView): MarketData {
  return {
    ...name(market),
    probability: market.probability ?? null,
    liquidity: formatXdai(market.liquidity),
    closesAt: market.closesAt.toISOString(),
  };
}

export function toPositionData(position: Position): PositionData {
  return {
    ...name(position.market),
    outcome: position.outcome,
    shares: formatXdai(position.shares),
    cost: formatXdai(position.cost),
    value: formatXdai(position.value),
    state: position.state,
    closesAt: position.market.closesAt.toISOString(),
  };
}

export function toTradeData(trade: Trade): TradeData {
  return {
    ...name(trade.market),
    outcome: trade.outcome,
    amount: formatXdai(trade.amount),
    shares: formatXdai(trade.shares),
    held: formatXdai(trade.held),
    hash: trade.hash,
  };
}

export function toSettledData(bet: SettledBet): SettledData {
  return {
    ...name(bet),
    outcome: bet.outcome,
    result: bet.result,
    staked: formatXdai(bet.staked),
    returned: formatXdai(bet.returned),
    settledAt: bet.settledAt.toISOString(),
  };
}

export function showMarket({
  handle,
  question,
  probability,
  liquidity,
  closesAt,
}: MarketData): string {
  const price = probability === null ? "no price" : `Yes ${probability.toFixed(2)}`;
  return `${handle}: ${price}, pool ${xdai(liquidity)}, closes ${minute(closesAt)}, ${quote(question)}`;
}

export function showPosition(position: PositionData): string {
  const { handle, question, outcome, shares, cost, value, state, closesAt } = position;
  const standing = state === "open" ? `can be sold until ${minute(closesAt)}` : STATES[state];
  return `${handle}: ${short(shares)} ${SIDES[outcome]} shares, cost ${xdai(cost)}, worth ${xdai(value)}, ${standing}, ${quote(question)}`;
}

export function showTrade(verb: "Bought" | "Sold", trade: TradeData): string {
  const { handle, outcome, shares, amount, held } = trade;
  const unit = `${SIDES[outcome]} shares`;
  return `${verb} ${short(shares)} ${unit} of ${handle} for ${xdai(amount)}. You now hold ${short(held)} ${unit} there in total.`;
}

export function showSettled({
  handle,
  question,
  outcome,
  result,
  staked,
  returned,
}: SettledData): string {
  return `${handle}: bet ${xdai(staked)} on ${SIDES[outcome]}, answer ${SIDES[result]}, got back ${xdai(returned)}, ${quote(question)}`;
}
