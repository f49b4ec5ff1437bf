import { type Hash, hexToString } from "viem";
import type { Outcome, Trade } from "../../context.js";
import { amountOf, type Entry } from "../../ledger/ledger.js";
import { getHolding } from "../../ledger/positions.js";
import type { Market } from "../../store/catalogue.js";
import { max, min } from "../../utils/amounts.js";
import type { TransactionStep } from "../../wallet/steps.js";
import type { MarketClient } from "../client.js";
import type { LiveMarket } from "./readMarkets.js";

/** The contract's number for an outcome. */
export function indexOf({ yesIndex }: Pick<Market, "yesIndex">, outcome: Outcome): number {
  return outcome === "yes" ? yesIndex : 1 - yesIndex;
}

/** What turns the shares held into collateral, once the answer is final. */
export function planClaim(market: LiveMarket): TransactionStep[] {
  const { answer, collateral, conditionId, held, isResolved, question, questionId } = market;
  if (answer === "void")
    return [{ type: "merge", collateral, conditionId, shares: min(held.yes, held.no) }];
  const redeem = { type: "redeem", collateral, conditionId } as const;
  if (isResolved) return [redeem];
  return [{ type: "resolve", questionId, question: hexToString(question) }, redeem];
}

/** Reports a trade from the ledger alone: once it is mined, no failing read may make it look undone. */
export async function toTrade(
  { store }: MarketClient,
  { market, outcome, entries }: { market: Market; outcome: Outcome; entries: readonly Entry[] },
): Promise<Trade> {
  const entry = entries.at(-1) as Entry;
  const size = (amount: bigint) => max(amount, -amount);
  return {
    market: { address: market.address, handle: market.handle, question: market.title },
    outcome,
    amount: size(amountOf(entry) - entry.inKind),
    shares: size(entry[outcome]),
    held: (await getHolding(store, market.address))[outcome],
    hash: entry.hash as Hash,
  };
}
