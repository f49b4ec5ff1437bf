import { RefusalError, ReserveError } from "../../errors.js";
import { formatXdai, max, min, scale, showXdai } from "../../utils/amounts.js";
import { findDearGas, gasPrices, reserveFor } from "../fees.js";
import { FUNDING_STEPS, fundSteps, nativeAfter } from "../funding.js";
import type { Cap, Payment } from "../payment.js";
import { describeLimit } from "../safe.js";
import { STEPS, stakeOf, type TransactionStep } from "../steps.js";
import { checkDestinations } from "./destinations.js";
import type { Facts } from "./facts.js";
import { type Limits, stakeCaps } from "./limits.js";

/**
 * What the books and the record make of a payment: further bounds, and how much is earned. The rest
 * of the stake is unearned, so `earned` is below 0 for a sale whose loss counts as that.
 */
type Allowance = { caps: readonly Cap[]; earned: bigint };

/** Bounds stakes by what the wallet cannot see. It can only tighten the hard limits. */
export type StakePolicy = { assess(payment: Payment, facts: Facts): Promise<Allowance> };

const VERBS: Partial<Record<Payment["purpose"], string>> = {
  buy: "stake here",
  call: "spend",
  lock: "lock",
};

/** Decides on a whole payment. Returns its steps, funded, or throws a `RefusalError`. */
export function checkPayment(
  payment: Payment,
  { facts, limits }: { facts: Facts; limits: Limits },
): TransactionStep[] {
  const { snapshot } = facts;
  const { role } = facts.caller;
  const prices = gasPrices(snapshot.head.baseFee, limits);
  const isNewPosition = payment.purpose === "buy" && facts.marketCost === 0n;
  const reserve = reserveFor(facts.openPositions + Number(isNewPosition), { prices, limits });
  const stake = stakeOf(payment.steps, snapshot.sdaiRate);
  // Taking an approval back brings nothing in, but must not wait for a top-up either.
  const isRevocation =
    payment.steps.every(({ type }) => type === "revoke") && payment.purpose === "revoke";
  const isRecovery =
    isRevocation ||
    (payment.recovers !== undefined && payment.steps.every(({ type }) => STEPS[type].recovers));
  const steps =
    isRecovery || role === "withdrawal"
      ? [...payment.steps]
      : fundSteps(snapshot, { steps: payment.steps, reserve, prices });
  const types = steps.map((step) => step.type);

  checkDestinations(steps, { facts, limits });
  const dearGas = findDearGas(snapshot.head.baseFee, limits);
  if (dearGas) throw new RefusalError(`${dearGas} Try again later.`);
  if (role === "withdrawal") return steps;
  // A brain that churns must leave upkeep the gas to redeem and refill.
  const gasCap = scale(limits.MAX_DAILY_GAS_XDAI, role === "brain" ? 0.8 : 1);
  if (facts.gasToday + prices.worst(types) > gasCap) {
    throw new RefusalError(
      `This could take the last 24 hours' gas over MAX_DAILY_GAS_XDAI (${formatXdai(limits.MAX_DAILY_GAS_XDAI)}, of which a brain may use 80%). Try again tomorrow, or once the operator has raised it.`,
    );
  }

  if (isRevocation) return steps;
  if (isRecovery) {
    if ((payment.recovers ?? 0n) <= prices.likely(types)) {
      throw new RefusalError(
        `This would bring back ${showXdai(payment.recovers ?? 0n)} xDAI, which is less than its gas may cost. Leave it.`,
      );
    }
    // A sale pays in a token, and turning that into xDAI takes gas too.
    if (
      payment.purpose === "sell" &&
      snapshot.xdai <= prices.likely([...types, "approve", "unsave"])
    ) {
      throw new ReserveError(
        "There is too little xDAI to pay the gas of this sale. The wallet needs a top-up.",
      );
    }
    return steps;
  }

  const overhead = prices.worst([...payment.steps.map((step) => step.type), ...FUNDING_STEPS]);
  const spare = facts.sheet.cash - reserve - overhead;
  const reserveCap = {
    limit: `would, with its gas, take xDAI below the reserve of ${showXdai(reserve)} (RESERVE_XDAI, or the gas to exit every position)`,
    most: spare - spare / 1_000n,
  };
  const caps = [...stakeCaps(payment, { facts, limits }), ...(payment.caps ?? [])];
  const crossed = caps.filter((cap) => stake > max(cap.most, 0n));
  const keepsReserve = nativeAfter(snapshot, { steps, prices }) >= reserve;
  if (!keepsReserve) crossed.push(reserveCap);
  if (crossed.length === 0) return steps;

  const most = max(0n, min(reserveCap.most, ...caps.map((cap) => cap.most)));
  const verb = VERBS[payment.purpose] ?? "send";
  const remedy = `The most you can ${verb} is ${most > prices.likely(types) ? showXdai(most) : "0 for now"}.`;
  const message = `${formatXdai(stake, 8)} xDAI ${crossed.map((cap) => cap.limit).join(", and ")}. ${remedy}`;
  if (keepsReserve) throw new RefusalError(message);
  throw new ReserveError(`${message} ${describeLimit(snapshot) ?? ""}`.trim());
}
