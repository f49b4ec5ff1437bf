import type { Address } from "viem";
import { defineState } from "../store/state.js";
import type { Store } from "../store/store.js";
import { max, sum } from "../utils/amounts.js";

/** What the ledger has of a token that a Function acquired. */
export type HeldToken = {
  token: Address;
  /** The Function whose `holding` values and unwinds it. Empty for one that was found on the chain. */
  function: string;
  /** In the token's own units. */
  amount: bigint;
  cost: bigint;
  /** The last valuation that came: what `amount` was worth. */
  quote?: { amount: bigint; value: bigint } | undefined;
  /** Whether the latest attempt at a valuation failed. */
  isUnknown?: boolean | undefined;
};

/** One that has been unwound stays, empty: a reorg can bring it back. */
const holdings = defineState<Record<Address, HeldToken>>("holdings", {});

export async function listHeldTokens(store: Store): Promise<HeldToken[]> {
  return Object.values(await holdings.get(store)).filter(({ amount }) => amount > 0n);
}

export async function getHeldToken(store: Store, token: Address): Promise<HeldToken> {
  return (await holdings.get(store))[token] ?? { token, function: "", amount: 0n, cost: 0n };
}

export function updateHeldToken(
  store: Store,
  token: Address,
  change: (held: HeldToken) => Partial<HeldToken>,
): Promise<void> {
  return holdings.update(store, async (all, store) => {
    const held = await getHeldToken(store, token);
    const next = { ...held, ...change(held) };
    if (next.amount === 0n) next.quote = undefined;
    return { ...all, [token]: next };
  });
}

/** How far the holdings are valued below their cost. An unknown value leaves the last one standing. */
export async function getMarkdown(store: Store): Promise<bigint> {
  return sum(
    (await listHeldTokens(store)).map((it) => max(0n, it.cost - (quoteOf(it) ?? it.cost))),
  );
}

/** What is held now, at the price of the last valuation. */
export function quoteOf({ amount, quote }: HeldToken): bigint | undefined {
  return quote && (quote.value * amount) / quote.amount;
}

/** Whether `rest` is only what a token's own rounding leaves of `whole`. */
export function isRounding(rest: bigint, whole: bigint): boolean {
  return rest <= whole / 10n ** 9n + 2n;
}

/** The movement of taking `amount` out of a holding, which takes its share of the cost along. */
export function takeTokens(
  held: Pick<HeldToken, "amount" | "cost">,
  amount: bigint,
): { tokens: bigint; tokenCost: bigint } {
  if (isRounding(held.amount - amount, held.amount))
    return { tokens: -held.amount, tokenCost: -held.cost };
  return { tokens: -amount, tokenCost: -(held.cost * amount) / held.amount };
}
