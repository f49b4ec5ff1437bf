import { getRoom } from "../../ledger/drawdown.js";
import type { Settings } from "../../settings/load.js";
import { formatXdai, scale, showXdai } from "../../utils/amounts.js";
import { gasPrices } from "../fees.js";
import { FUNDING_STEPS } from "../funding.js";
import type { Cap, Payment } from "../payment.js";
import type { Facts } from "./facts.js";

export type Limits = Pick<
  Settings,
  | "ALLOWED_CONTRACTS"
  | "ALLOWED_RECIPIENTS"
  | "MAX_BET_XDAI"
  | "MAX_CLAIM_XDAI"
  | "MAX_DAILY_GAS_XDAI"
  | "MAX_DAILY_XDAI"
  | "MAX_DRAWDOWN"
  | "MAX_EXPOSURE"
  | "MAX_FEE_GWEI"
  | "MAX_MARKET_XDAI"
  | "MIN_TIP_GWEI"
  | "OPERATOR_ADDRESS"
  | "RESERVE_XDAI"
  | "SAFE_ADDRESS"
>;

/** The operator's hard limits on a bet, a send or a claim. */
export function stakeCaps(
  { purpose, token, steps }: Pick<Payment, "purpose" | "token"> & Partial<Pick<Payment, "steps">>,
  { facts, limits }: { facts: Facts; limits: Limits },
): Cap[] {
  const over = (name: keyof Limits & `${string}_XDAI`, used = 0n, what = ""): Cap => ({
    limit: `is over ${name} (${formatXdai(limits[name])}${used > 0n ? `, of which ${showXdai(used)} is ${what}` : ""})`,
    most: limits[name] - used,
    setting: name,
  });
  if (purpose === "bill") return [{ limit: "is more than is owed", most: facts.sheet.debt }];

  const exposure = scale(facts.sheet.netWorthAtCost, limits.MAX_EXPOSURE);
  const overExposure = `is over MAX_EXPOSURE (${limits.MAX_EXPOSURE} of net worth)`;
  const { holdingsCost = 0n, claimsCost = 0n, untraced = 0n } = facts;
  const caps =
    purpose === "lock"
      ? [over("MAX_CLAIM_XDAI", claimsCost + untraced, "locked")]
      : [
          over("MAX_BET_XDAI"),
          over("MAX_DAILY_XDAI", facts.stakedToday, "spent in the last 24 hours"),
        ];
  if (purpose === "buy" || purpose === "lock" || token) {
    // At cost, so that a low valuation makes no room.
    const exposed = facts.sheet.openCost + holdingsCost + claimsCost + untraced;
    if (purpose === "buy" || facts.vettedMarket)
      caps.push(over("MAX_MARKET_XDAI", facts.marketCost, "in this market"));
    caps.push({ limit: overExposure, most: exposure - exposed, setting: "MAX_EXPOSURE" });
  } else if ((purpose === "send" || purpose === "call") && facts.caller.role !== "operator") {
    caps.push({ limit: overExposure, most: exposure });
  }
  if (purpose === "buy" || purpose === "call" || purpose === "lock")
    caps.push(lossCap(steps, { facts, limits }));
  return caps;
}

/** A stake, its gas and all that is open may be lost together, and that must fit under `MAX_DRAWDOWN`. */
function lossCap(
  steps: Payment["steps"] | undefined,
  { facts, limits }: { facts: Facts; limits: Limits },
): Cap {
  const { sheet, peak, snapshot, untraced = 0n } = facts;
  const limit = limits.MAX_DRAWDOWN;
  const atRisk = sheet.atRisk + untraced;
  const room = getRoom({ peak, worth: sheet.netWorthAtCost, atRisk, limit });
  const types = steps?.map(({ type }) => type) ?? (["approve", "buy"] as const);
  const gas = gasPrices(snapshot.head.baseFee, limits).worst([...types, ...FUNDING_STEPS]);
  const open = atRisk > 0n ? ` with the ${showXdai(atRisk)} that is open` : "";
  return {
    limit: `could, if lost${open}, pass MAX_DRAWDOWN (${limit} of the peak of ${showXdai(peak)})`,
    most: room - gas,
    setting: "MAX_DRAWDOWN",
  };
}
