import { drawableOf } from "../chain/safe.js";
import { type WalletSnapshot, worth } from "../chain/snapshot.js";
import { min, ONE } from "../utils/amounts.js";
import { gasPrices } from "./fees.js";
import type { Float } from "./float.js";
import { unsaveSteps } from "./funding.js";
import type { Limits } from "./guard/limits.js";
import type { Payment } from "./payment.js";
import { drawSteps } from "./safe.js";

type RefillOptions = { limits: Limits; ifLow: boolean; float: Float };

/**
 * The one way that gas is refilled. wxDAI earns nothing and is unwrapped, but for a `float`. That
 * and savings are drawn on only when xDAI nears the reserve. With `ifLow`, so is all wxDAI.
 */
export function planRefill(
  snapshot: WalletSnapshot,
  { limits, ifLow, float }: RefillOptions,
): Payment | undefined {
  const { xdai, wxdai, sdai, sdaiRate } = snapshot;
  const prices = gasPrices(snapshot.head.baseFee, limits);
  const floor = limits.RESERVE_XDAI + prices.worst(["resolve", "redeem"]);
  const isLow = xdai < floor;
  const gas = prices.likely(["unwrap"]);
  const amount = isLow ? wxdai : wxdai - float(snapshot);
  if (isLow ? amount > gas : !ifLow && amount > 10n * gas)
    return { purpose: "refill", steps: [{ type: "unwrap", amount }], recovers: amount };
  if (!isLow) return undefined;

  const shares = min(sdai + drawableOf(snapshot.safe), ((2n * floor - xdai) * ONE) / sdaiRate);
  const recovers = worth(shares, sdaiRate);
  const steps = [...drawSteps(snapshot, shares), ...unsaveSteps(shares)];
  if (recovers <= prices.likely(steps.map(({ type }) => type))) return undefined;
  return { purpose: "refill", steps, recovers };
}
