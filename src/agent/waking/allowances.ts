import type { WalletSnapshot } from "../../chain/snapshot.js";
import { getThinkingCostToday } from "../../ledger/thinkingCosts.js";
import type { LiveMarket } from "../../markets/venue.js";
import type { Runtime } from "../../runtime.js";
import { roundDown } from "../../trading/earnedStake.js";
import { getSizingInputs } from "../../trading/opinions.js";
import { exploreAllowance, hardLimit } from "../../trading/stakes.js";
import { max, min, ONE } from "../../utils/amounts.js";
import { gatherFacts } from "../../wallet/guard/facts.js";
import { stakeCaps } from "../../wallet/guard/limits.js";
import type { Caller } from "../../wallet/payment.js";
import { isStopped } from "../../wallet/stops.js";

/** What is left now, in wei, rounded down. */
type Allowances = {
  /** Of all stakes in 24 hours. */
  day: bigint;
  /** The largest bet that the limits, the cash and the deepest pool take. */
  bet: bigint;
  /** The largest that needs no earned edge. */
  unearned: bigint;
  thinking: bigint;
};

/** Net worth, and each limit that is a share of it, falls by the thinking that comes before a bet. */
const THINKING_AHEAD = ONE / 100n;

export async function getAllowances(
  runtime: Pick<Runtime, "settings" | "store" | "billing">,
  options: { caller: Caller; snapshot: WalletSnapshot; markets: readonly LiveMarket[] },
): Promise<Allowances> {
  const { settings, store, billing } = runtime;
  const { caller, snapshot, markets } = options;
  const cap = billing?.getDailyCap() ?? settings.MAX_DAILY_THINKING_XDAI;
  const thinking = max(0n, cap - (await getThinkingCostToday(billing?.store ?? store)));
  const ahead = min(thinking, THINKING_AHEAD);
  const now = await gatherFacts(store, { market: undefined, caller, snapshot });
  const { netWorthAtCost, debt } = now.sheet;
  const sheet = { ...now.sheet, netWorthAtCost: netWorthAtCost - ahead, debt: debt + ahead };
  const facts = { ...now, sheet };

  const caps = stakeCaps({ purpose: "buy" }, { facts, limits: settings }).map(({ most }) => most);
  let bet = min(facts.sheet.cash, ...caps);
  if (markets[0]) {
    const inputs = await getSizingInputs(runtime, { market: markets[0], facts });
    bet = markets
      .map((market) => ({ ...inputs, market }))
      .reduce((most, it) => max(most, min(hardLimit(it, "yes"), hardLimit(it, "no"))), 0n);
  }
  if (bet < 0n || (await isStopped(store))) bet = 0n;
  const explore = await exploreAllowance(store, { facts, settings });
  return {
    day: roundDown(max(0n, settings.MAX_DAILY_XDAI - facts.stakedToday)),
    bet: roundDown(bet),
    unearned: roundDown(min(bet, explore)),
    thinking: roundDown(thinking),
  };
}
