import { parseGwei } from "viem";
import { worth } from "../../chain/snapshot.js";
import type { SettledBet } from "../../context.js";
import { RevertedError } from "../../errors.js";
import {
  DUST,
  getHolding,
  type Holding,
  moveShares,
  updatePosition,
} from "../../ledger/positions.js";
import type { Market } from "../../store/catalogue.js";
import { min } from "../../utils/amounts.js";
import { DAY } from "../../utils/time.js";
import { gasPrices } from "../../wallet/fees.js";
import { blankEntry } from "../../wallet/transactions/audit.js";
import type { Plan } from "../../wallet/wallet.js";
import type { Trader } from "../client.js";
import { getSettledBets, mayRepayGas, payoutOf } from "../positions.js";
import { readMarket } from "./readMarkets.js";
import { planClaim } from "./trade.js";

/** A win that only a higher base fee makes too small waits for that to pass, until this long after its close. */
const USUAL_BASE_FEE = parseGwei("2");
const MAX_WAIT = 30 * DAY;

/**
 * Settles a position whose answer is final. Nothing resolves an Omen market by itself, so a win
 * does that first. A loss, or a win that would not repay its gas, is only written off.
 */
export async function redeem(
  trader: Trader,
  { market }: { market: Market },
): Promise<SettledBet | undefined> {
  const { store, rules, wallet, caller } = trader;
  const { address } = market;

  const plan: Plan = async (snapshot) => {
    const live = await readMarket(trader, { market, block: snapshot.head.number });
    const holding = await getHolding(store, address);
    const repaysGasAt = (baseFee: bigint) => mayRepayGas(live, gasPrices(baseFee, rules));
    const isWorthIt = repaysGasAt(snapshot.head.baseFee);
    if (!live.isFinal || !(isWorthIt || holdsShares(holding))) return undefined;
    const isUsuallyWorthIt = repaysGasAt(min(snapshot.head.baseFee, USUAL_BASE_FEE));
    if (!isWorthIt && isUsuallyWorthIt && live.now < market.closesAt + MAX_WAIT) return undefined;
    const result = live.answer === "void" ? "invalid" : (live.answer ?? null);
    await updatePosition(store, { market: address, result });
    const recovers = worth(payoutOf(live, "yes") + payoutOf(live, "no"), live.rate);
    if (isWorthIt) return { purpose: "redeem", market: address, steps: planClaim(live), recovers };
    const lost = moveShares(holding, { yes: -holding.yes, no: -holding.no, paid: 0n });
    await wallet.note([{ ...blankEntry(snapshot, "trading"), ...lost, market: address }]);
    return undefined;
  };
  const isBet = holdsShares(await getHolding(store, address));
  const claimed = await wallet.pay(caller, plan).catch(async (error) => {
    // Someone else may have resolved it first.
    if (!(error instanceof RevertedError && (await readMarket(trader, { market })).isResolved))
      throw error;
    return wallet.pay(caller, plan);
  });
  // A merge leaves the unpaired shares behind, and a second pass writes them off.
  if (claimed.length > 0 && holdsShares(await getHolding(store, address)))
    await wallet.pay(caller, plan);
  return isBet ? (await getSettledBets(store, { since: 0, market: address }))[0] : undefined;
}

function holdsShares({ yes, no }: Holding): boolean {
  return yes > DUST || no > DUST;
}
