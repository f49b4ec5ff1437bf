import { worth } from "../chain/snapshot.js";
import type { Outcome } from "../context.js";
import { HIBERNATING_DAYS } from "../ledger/runway.js";
import { largestBuy, priceOf, quoteBuy } from "../markets/pool.js";
import type { LiveMarket } from "../markets/venue.js";
import type { Settings } from "../settings/load.js";
import type { Store } from "../store/store.js";
import { max, min, ONE, scale } from "../utils/amounts.js";
import { DAY } from "../utils/time.js";
import { gasPrices, reserveFor } from "../wallet/fees.js";
import { FUNDING_STEPS } from "../wallet/funding.js";
import type { Facts } from "../wallet/guard/facts.js";
import { stakeCaps } from "../wallet/guard/limits.js";
import type { Cap } from "../wallet/payment.js";
import { drawableLater } from "../wallet/safe.js";
import { getSpending } from "../wallet/transactions/journal.js";
import type { Belief } from "./belief.js";
import { kellyStake } from "./kelly.js";

const DEFAULT_EXPLORE_SHARE = 0.02;
/** So that a larger deposit does not by itself put more at a model's whim. */
const DEFAULT_EXPLORE_LIMIT = ONE / 5n;

/** What a stake in one market is sized from. */
export type SizingInputs = {
  market: Pick<LiveMarket, "pool" | "rate" | "held" | "now" | "closesAt" | "timeout">;
  facts: Facts;
  settings: Settings;
  /** In wei a day. */
  burn: bigint;
  /** What the shares that were sold here had cost. */
  sold: Record<Outcome, bigint>;
};

/** Kelly's stake for a belief, in xDAI and at most `most`, with cash left to live on until it pays. */
export function sizeStake(
  inputs: SizingInputs,
  { outcome, probability, most }: Belief & { most?: bigint | undefined },
): bigint {
  const { market, facts, settings } = inputs;
  if (probability <= priceOf(market.pool, outcome)) return 0n;
  const affordable = affordableStake(inputs);
  const prices = gasPrices(facts.snapshot.head.baseFee, settings);
  const inCollateral = (xdai: bigint) => (xdai * ONE) / market.rate;
  const stake = kellyStake(market.pool, {
    outcome,
    probability,
    // Shares of the other side do not count, or a bet that was not earned would earn its own hedge.
    held: { yes: 0n, no: 0n, [outcome]: market.held[outcome] },
    bankroll: inCollateral(
      spareCash(inputs) + drawableLater(facts.snapshot) + facts.sheet.openCost - facts.marketCost,
    ),
    gas: inCollateral(prices.typical(["wrap", "approve", "buy", "resolve", "redeem"])),
    most: inCollateral(min(affordable, most ?? affordable)),
  });
  return worth(stake, market.rate);
}

/** The cash that is neither the reserve nor needed to live on until a bet here pays. */
export function affordableStake(inputs: SizingInputs): bigint {
  const { market, burn } = inputs;
  const days = (market.closesAt + market.timeout - market.now) / DAY + HIBERNATING_DAYS;
  return spareCash(inputs) - scale(burn, days);
}

/** The most that the hard limits let anyone stake on `outcome` now. */
export function hardLimit(inputs: SizingInputs, outcome: Outcome): bigint {
  return max(0n, tightestLimit(inputs, outcome).most);
}

export function tightestLimit(inputs: SizingInputs, outcome: Outcome): Omit<Cap, "limit"> {
  const { market, facts, settings } = inputs;
  const impact = worth(
    largestBuy(market.pool, { outcome, impact: settings.MAX_PRICE_IMPACT }),
    market.rate,
  );
  const caps: Omit<Cap, "limit">[] = [
    ...stakeCaps({ purpose: "buy" }, { facts, limits: settings }),
    { setting: "MAX_PRICE_IMPACT", most: impact },
    { setting: "RESERVE_XDAI", most: spareCash(inputs) },
  ];
  return caps.reduce((tightest, cap) => (cap.most < tightest.most ? cap : tightest));
}

/** What knowing the answer for certain would be worth in this pool, within `MAX_MARKET_XDAI`. */
export function bestCase({ pool, rate }: LiveMarket, settings: Settings): bigint {
  const profit = (outcome: Outcome) => {
    const amount = min(
      (settings.MAX_MARKET_XDAI * ONE) / rate,
      largestBuy(pool, { outcome, impact: settings.MAX_PRICE_IMPACT }),
    );
    return worth(quoteBuy(pool, { outcome, amount }) - amount, rate);
  };
  return max(profit("yes"), profit("no"));
}

/** What a brain may stake in 24 hours beyond what was earned. */
function exploreLimit({ EXPLORE_SHARE }: Settings, netWorth: bigint): bigint {
  if (EXPLORE_SHARE !== undefined) return scale(netWorth, EXPLORE_SHARE);
  return min(scale(netWorth, DEFAULT_EXPLORE_SHARE), DEFAULT_EXPLORE_LIMIT);
}

/** What is left of it. */
export async function exploreAllowance(
  store: Store,
  { facts, settings }: { facts: Facts; settings: Settings },
): Promise<bigint> {
  const { unearned } = await getSpending(store, { since: facts.snapshot.head.time - DAY });
  return max(0n, exploreLimit(settings, facts.sheet.netWorthAtCost) - unearned);
}

function spareCash({ facts, settings }: SizingInputs): bigint {
  const prices = gasPrices(facts.snapshot.head.baseFee, settings);
  const reserve = reserveFor(facts.openPositions + 1, { prices, limits: settings });
  return (
    facts.sheet.cash -
    facts.sheet.debt -
    reserve -
    prices.worst(["approve", "buy", ...FUNDING_STEPS])
  );
}
