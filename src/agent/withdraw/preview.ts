import type { Address } from "viem";
import { worth } from "../../chain/snapshot.js";
import { DUST } from "../../ledger/positions.js";
import type { Portfolio } from "../../markets/finances.js";
import { OUTCOMES } from "../../markets/positions.js";
import { type Status, toStatus } from "../../operator/status.js";
import type { Runtime } from "../../runtime.js";
import { max, min, sum } from "../../utils/amounts.js";
import { gasPrices } from "../../wallet/fees.js";
import { definitionOf } from "../../wallet/steps.js";
import { exitGas } from "./emptyWallet.js";
import { planSale, type Sale } from "./sales.js";
import { planPart } from "./sendPart.js";
import type { WithdrawalResult, WithdrawOptions } from "./withdraw.js";

type Preview = Pick<WithdrawalResult, "sent" | "sales" | "locked" | "kept" | "status">;

type PreviewOptions = WithdrawOptions & { to: Address; portfolio: Portfolio };

/** What a withdrawal would do at the prices of `portfolio`, with gas counted at its limits. */
export async function previewWithdrawal(
  runtime: Pick<Runtime, "settings" | "store">,
  { to, portfolio, amount, whenSettled }: PreviewOptions,
): Promise<Preview> {
  const { snapshot, heldMarkets } = portfolio;
  const rules = runtime.settings;
  const prices = gasPrices(snapshot.head.baseFee, rules);
  const status = await toStatus(runtime, portfolio);
  if (amount !== undefined) {
    const steps = await planPart(runtime, { to, amount, snapshot });
    const moved = sum(steps.map((step) => definitionOf(step).native(step, snapshot.sdaiRate)));
    const kept = snapshot.xdai + moved - prices.likely(steps.map(({ type }) => type));
    return { sent: amount, sales: [], locked: [], kept, status };
  }

  const sales = heldMarkets
    .filter(({ market }) => !whenSettled && !market.isFinal)
    .flatMap((held) =>
      OUTCOMES.flatMap((outcome) => planSale(held, { outcome, prices, rules }) ?? []),
    );
  const resolved = status.positions.filter(({ state }) => state === "resolved");
  const locked = status.positions
    .filter(({ state }) => state !== "resolved")
    .map((position) => lessSold(position, sales))
    .filter(({ shares }) => shares > DUST);

  const brought = [
    // No Function is loaded for a preview, so a holding counts as the limits count it.
    ...(status.holdings ?? []).map(({ cost, value = cost }) => min(cost, value)),
    ...(status.claims ?? []).map(({ state, cost }) => (state === "due" ? cost : 0n)),
    ...sales.map(({ proceeds }) => proceeds - prices.likely(["approveShares", "sell"])),
    ...resolved.map(({ value }) => max(0n, value - prices.likely(["resolve", "redeem"]))),
  ];
  const onKey = snapshot.xdai + snapshot.wxdai + worth(snapshot.sdai, snapshot.sdaiRate);
  const kept = exitGas(new Set(locked.map(({ market }) => market)).size, prices);
  const gas = prices.likely(["unwrap", "approve", "unsave", "send"]);
  return { sent: max(0n, onKey + sum(brought) - kept - gas), sales, locked, kept, status };
}

function lessSold(position: Status["positions"][number], sales: readonly Sale[]): typeof position {
  const { market, outcome, shares, cost, value } = position;
  const sale = sales.find((it) => it.market === market && it.outcome === outcome);
  if (!sale) return position;
  return {
    ...position,
    shares: shares - sale.shares,
    cost: cost - sale.cost,
    value: max(0n, value - sale.proceeds),
  };
}
