import { contracts } from "../chain/gnosis.js";
import { drawableOf } from "../chain/safe.js";
import { type WalletSnapshot, worth } from "../chain/snapshot.js";
import { max, min, ONE, sum } from "../utils/amounts.js";
import type { GasPrices } from "./fees.js";
import { drawSteps } from "./safe.js";
import { definitionOf, type TransactionStep } from "./steps.js";

/** The gas of these covers all that funding can add: a `draw` takes the place of `save` or `unsave`. */
export const FUNDING_STEPS: readonly TransactionStep["type"][] = [
  "unwrap",
  "approve",
  "unsave",
  "save",
];

/**
 * Puts before `steps` what it takes to pay for them and still hold `reserve`: only what is missing
 * is wrapped, and savings are touched last, those in a Safe after the wallet's own. With too little
 * to go round it plans what it can, and the guard says no.
 */
export function fundSteps(
  snapshot: WalletSnapshot,
  options: { steps: readonly TransactionStep[]; reserve: bigint; prices: GasPrices },
): TransactionStep[] {
  const { reserve, prices } = options;
  const steps = [...options.steps];
  const savings = snapshot.sdai + drawableOf(snapshot.safe);
  let [wxdai, sdai] = [snapshot.wxdai, savings];
  const withDraw = () => [...drawSteps(snapshot, savings - sdai), ...steps];

  const buy = steps.find((step) => step.type === "buy");
  if (buy?.collateral === contracts.wxdai) {
    if (buy.amount > wxdai) steps.unshift({ type: "wrap", amount: buy.amount - wxdai });
    wxdai = max(0n, wxdai - buy.amount);
  } else if (buy) {
    // The vault's rate can rise before the deposit lands, so ask for 0.05% more.
    const missing = worth(buy.amount - sdai, snapshot.sdaiRate);
    if (buy.amount > sdai) steps.unshift({ type: "save", amount: missing + missing / 2_000n + 2n });
    sdai = max(0n, sdai - buy.amount);
  }

  const shortfall = () => reserve - nativeAfter(snapshot, { steps: withDraw(), prices });
  if (shortfall() > 0n && wxdai > prices.worst(["unwrap"]))
    steps.unshift({ type: "unwrap", amount: wxdai });
  const unsaveGas =
    prices.worst(["approve", "unsave"]) + (snapshot.safe ? prices.worst(["draw"]) : 0n);
  if (shortfall() > 0n && worth(sdai, snapshot.sdaiRate) > unsaveGas) {
    const shares = min(sdai, ((shortfall() + unsaveGas + 1n) * ONE) / snapshot.sdaiRate + 1n);
    steps.unshift(...unsaveSteps(shares));
    sdai -= shares;
  }
  return withDraw();
}

export function unsaveSteps(shares: bigint): TransactionStep[] {
  return [
    { type: "approve", token: contracts.sdai, spender: contracts.sdaiAdapter, amount: shares },
    { type: "unsave", shares },
  ];
}

/** The least native xDAI that can be left once all of `steps` are mined. */
export function nativeAfter(
  { xdai, sdaiRate }: WalletSnapshot,
  { steps, prices }: { steps: readonly TransactionStep[]; prices: GasPrices },
): bigint {
  const moved = sum(steps.map((step) => definitionOf(step).native(step, sdaiRate)));
  return xdai + moved - prices.worst(steps.map((step) => step.type));
}
