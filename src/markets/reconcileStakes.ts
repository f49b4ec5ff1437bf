import type { Account } from "../wallet/account.js";
import { DUST, getHolding } from "../wallet/ledger.js";
import type { Market } from "./catalogue.js";
import type { Trader } from "./omen.js";
import { auditStake, OUTCOMES, readStakes, type Stake } from "./positions.js";
import { readMarket } from "./readMarkets.js";
import { rebuildPositions } from "./rebuild.js";

/** Makes the ledger's positions agree with the chain as of a reconciled `account`. */
export async function reconcileStakes(trader: Trader, account: Account): Promise<Stake[]> {
  await rebuildPositions(trader, account);
  const stakes: Stake[] = [];
  for (const found of await readStakes(trader, { block: account.head.number })) {
    const { entries, stake } = auditStake(found, account);
    await trader.wallet.note(entries);
    if (OUTCOMES.some((outcome) => stake.holding[outcome] > DUST)) {
      stakes.push(stake);
    } else if (entries.length === 0) {
      const { db, agent } = trader.store;
      await db
        .updateTable("positions")
        .set({ open: 0 })
        .where("agent", "=", agent)
        .where("market", "=", stake.market.address)
        .execute();
    }
  }
  return stakes;
}

/** The same for one market that is about to be traded. */
export async function reconcileStake(
  trader: Trader,
  { market, account }: { market: Market; account: Account },
): Promise<Stake> {
  const live = await readMarket(trader, { market, block: account.head.number });
  const found = { market: live, holding: await getHolding(trader.store, market.address) };
  // Lost shares stay on the chain after they are written off, and must not come back as a deposit.
  if (live.isFinal) return found;
  const { entries, stake } = auditStake(found, account);
  await trader.wallet.note(entries);
  return stake;
}
