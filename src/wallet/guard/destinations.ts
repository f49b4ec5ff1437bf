import { type Address, toFunctionSelector } from "viem";
import { contracts } from "../../chain/gnosis.js";
import { ALLOWANCE_MODULES } from "../../chain/safe.js";
import { RefusalError } from "../../errors.js";
import {
  type Destination,
  definitionOf,
  type ForeignCall,
  type TransactionStep,
} from "../steps.js";
import type { Facts } from "./facts.js";
import type { Limits } from "./limits.js";

/** The tokens whose decimals and worth the limits know. */
const COLLATERALS: readonly Address[] = [contracts.wxdai, contracts.sdai];

const FUNDING: readonly string[] = ["addFunding(uint256,uint256[])", "removeFunding(uint256)"].map(
  (it) => toFunctionSelector(it),
);

type DestinationRules = {
  facts: Pick<Facts, "caller" | "snapshot" | "vettedMarket">;
  limits: Limits;
};

/** Money and approvals go only to the payment's vetted market, and to whom the operator named. */
export function checkDestinations(
  steps: readonly TransactionStep[],
  rules: DestinationRules,
): void {
  for (const [index, step] of steps.entries()) {
    if ("amount" in step && step.amount <= 0n)
      throw new RefusalError("An amount must be more than 0.");
    for (const destination of definitionOf(step).destinations(step)) {
      const objection = findObjection(destination, { ...rules, next: steps[index + 1] });
      if (objection) throw new RefusalError(objection);
    }
  }
}

function findObjection(
  destination: Destination,
  { facts, limits, next }: DestinationRules & { next: TransactionStep | undefined },
): string | false {
  switch (destination.kind) {
    case "recipient": {
      const isOwn = facts.caller.role === "withdrawal" || facts.caller.role === "upkeep";
      const approved = [limits.OPERATOR_ADDRESS, ...(isOwn ? [] : limits.ALLOWED_RECIPIENTS)];
      return (
        !approved.includes(destination.address) &&
        `${destination.address} is not an approved recipient. Only the operator can approve one, in ALLOWED_RECIPIENTS or OPERATOR_ADDRESS. Nothing was signed.`
      );
    }
    case "market":
      return (
        destination.address !== facts.vettedMarket &&
        `${destination.address} is not a vetted market. Pick one from GetMarkets.`
      );
    case "collateral":
      return (
        !COLLATERALS.includes(destination.address) &&
        `${destination.address} is neither wxDAI nor sDAI, so it is not traded.`
      );
    case "protocol":
      return (
        !Object.values<Address>(contracts).includes(destination.address) &&
        `${destination.address} is not one of Omen's or sDAI's contracts.`
      );
    case "safe": {
      const { address, limit } = facts.snapshot.safe ?? {};
      const isOurs = destination.address === limits.SAFE_ADDRESS && destination.address === address;
      return (
        !(isOurs && limit && (destination.module ?? limit.module) === limit.module) &&
        `${destination.address} is not SAFE_ADDRESS with a spending limit in force. Nothing was signed.`
      );
    }
    case "contract":
      assertCallable(destination, { limits, market: facts.vettedMarket });
      return false;
    case "approval": {
      const pulled = next && definitionOf(next).pulls?.(next);
      const isExact =
        pulled?.token === destination.token &&
        pulled.spender === destination.spender &&
        pulled.amount === destination.amount;
      return !isExact && "An approval must be for exactly what the next step spends.";
    }
  }
}

/** Whom the operator has named. These are copies, so changing them changes no limit. */
export function listAllowed(limits: Limits): { contracts: Address[]; recipients: Address[] } {
  const { ALLOWED_CONTRACTS, ALLOWED_RECIPIENTS, OPERATOR_ADDRESS } = limits;
  return {
    contracts: [...ALLOWED_CONTRACTS],
    recipients: [...ALLOWED_RECIPIENTS, ...(OPERATOR_ADDRESS ? [OPERATOR_ADDRESS] : [])],
  };
}

/**
 * Paying an allowed contract in wxDAI, sDAI or a holding takes an approval, and wxDAI may need
 * wrapping. A vetted `market` may be funded and defunded.
 */
export function assertCallable(
  { to, data, value, token }: ForeignCall,
  { limits, market }: { limits: Limits; market: Address | undefined },
): void {
  if (typeof value !== "bigint" || value < 0n)
    throw new RefusalError("A value must be wei as a bigint, 0n or more.");
  if (ALLOWANCE_MODULES.includes(to))
    throw new RefusalError("Only the wallet itself draws on a Safe. Nothing was signed.");
  const selector = data.slice(0, 10);
  const isWrap = to === contracts.wxdai && selector === toFunctionSelector("deposit()");
  const isApproval =
    (COLLATERALS.includes(to) || (to === token && value === 0n)) &&
    selector === toFunctionSelector("approve(address,uint256)");
  if (to === market) {
    if (to === token && FUNDING.includes(selector)) return;
    throw new RefusalError("A market's pool takes only addFunding and removeFunding here.");
  }
  if (isWrap || isApproval || limits.ALLOWED_CONTRACTS.includes(to)) return;
  throw new RefusalError(
    `${to} is not in ALLOWED_CONTRACTS. Only the operator can add it. Nothing was signed.`,
  );
}
