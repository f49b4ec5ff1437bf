import type { Address } from "viem";
import type { WalletSnapshot } from "../../chain/snapshot.js";
import { type BalanceSheet, getBalanceSheet } from "../../ledger/balanceSheet.js";
import { previewDrawdown } from "../../ledger/drawdown.js";
import { getHeldToken } from "../../ledger/holdings.js";
import { countOpenPositions, getHolding } from "../../ledger/positions.js";
import { findInCatalogue } from "../../store/catalogue.js";
import type { Store } from "../../store/store.js";
import { DAY } from "../../utils/time.js";
import type { Caller, Payment } from "../payment.js";
import { getUntraced } from "../transactions/gap.js";
import { getSpending } from "../transactions/journal.js";

/** What the guard goes by: the chain, the journal and the ledger. Nothing here is a model's word. */
export type Facts = {
  snapshot: WalletSnapshot;
  caller: Caller;
  sheet: Omit<BalanceSheet, "beyondLimit" | "totals">;
  /** The payment's market, if the catalogue holds it as sound. */
  vettedMarket: Address | undefined;
  /** Over the last 24 hours of chain time. */
  stakedToday: bigint;
  gasToday: bigint;
  /** What is held in the payment's market, at cost, its liquidity included. */
  marketCost: bigint;
  /** What the Functions' holdings cost. Default 0. */
  holdingsCost?: bigint;
  /** What they have locked in claims. Default 0. */
  claimsCost?: bigint;
  /** What may be in bets that the books have yet to find. Default 0. */
  untraced?: bigint;
  openPositions: number;
  /** The net worth that `MAX_DRAWDOWN` is measured from. */
  peak: bigint;
};

export async function gatherFacts(
  store: Store,
  { market, caller, snapshot }: Pick<Facts, "caller" | "snapshot"> & Pick<Payment, "market">,
): Promise<Facts> {
  const today = await getSpending(store, { since: snapshot.head.time - DAY });
  const holding = market && (await getHolding(store, market));
  const known = market && (await findInCatalogue(store, { address: market }));
  const sheet = await getBalanceSheet(store, { snapshot });
  const { tokenCost, claimCost } = sheet.totals;
  const liquidity = market && tokenCost ? (await getHeldToken(store, market)).cost : 0n;
  return {
    snapshot,
    caller,
    sheet,
    vettedMarket: known && !known.flaw ? known.address : undefined,
    stakedToday: today.staked,
    gasToday: today.gas,
    marketCost: holding ? holding.yesCost + holding.noCost + liquidity : 0n,
    holdingsCost: tokenCost,
    claimsCost: claimCost,
    untraced: await getUntraced(store),
    openPositions: await countOpenPositions(store),
    peak: (await previewDrawdown(store, { sheet, limit: 1 })).peak,
  };
}
