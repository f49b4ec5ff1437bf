import { worth } from "../chain/snapshot.js";
import type { Outcome } from "../context.js";
import { RefusalError } from "../errors.js";
import { DUST } from "../ledger/positions.js";
import { ONE, scale } from "../utils/amounts.js";
import { HOUR } from "../utils/time.js";
import type { Payment } from "../wallet/payment.js";
import type { TransactionStep } from "../wallet/steps.js";
import type { MarketRules } from "./client.js";
import type { LiveMarket } from "./omen/readMarkets.js";
import { indexOf } from "./omen/trade.js";
import { largestBuy, quoteBuy } from "./pool.js";
import { lastCall } from "./vet.js";

type PlanBuyOptions = {
  outcome: Outcome;
  /** In wei of xDAI, fee included. */
  stake: bigint;
  rules: MarketRules;
  /** What the market may already take of its collateral. Default 0. */
  allowance?: bigint;
};

/** The payment that places a bet, for the guard to judge. */
export function planBuy(
  market: Pick<
    LiveMarket,
    "address" | "collateral" | "yesIndex" | "pool" | "rate" | "now" | "closesAt"
  >,
  { outcome, stake, rules, allowance = 0n }: PlanBuyOptions,
): Payment {
  const { address, collateral, pool, rate } = market;
  const amount = (stake * ONE) / rate;
  const shares = quoteBuy(pool, { outcome, amount });
  if (shares <= DUST)
    throw new RefusalError("That stake is too small to buy any shares. Stake more.");
  const minShares = scale(shares, 1 - rules.MAX_SLIPPAGE);
  const index = indexOf(market, outcome);
  const steps: TransactionStep[] = [
    { type: "buy", market: address, collateral, index, amount, minShares },
  ];
  // A reorg may revive a buy that reverted. If its retry shares its approval, only one can be paid.
  if (allowance < amount)
    steps.unshift({ type: "approve", token: collateral, spender: address, amount });

  const most = worth(largestBuy(pool, { outcome, impact: rules.MAX_PRICE_IMPACT }), rate);
  const limit =
    shares > amount
      ? `is over MAX_PRICE_IMPACT (${rules.MAX_PRICE_IMPACT}) in this pool`
      : "is more than its shares could ever pay";
  return {
    purpose: "buy",
    market: address,
    steps,
    caps: [{ limit, most }],
    expiresAt: Math.min(lastCall(market, rules), market.now + HOUR),
    fingerprint: `buy ${address} ${outcome} ${stake}`,
  };
}
