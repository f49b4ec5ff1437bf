import type { Head } from "../../chain/rpc.js";
import { type WalletSnapshot, worth } from "../../chain/snapshot.js";
import type { SettledBet } from "../../context.js";
import { BusyError } from "../../errors.js";
import { type Entry, getLatestEntries, getTotals } from "../../ledger/ledger.js";
import { listOpenPositions } from "../../ledger/positions.js";
import type { MarketClient } from "../../markets/client.js";
import { measureFinances, type Portfolio } from "../../markets/finances.js";
import { reconcilePositions } from "../../markets/reconcilePositions.js";
import { searchFor } from "../../markets/recoverStore.js";
import { readMarkets, redeem } from "../../markets/venue.js";
import { type ChoreFailure, describeChore, noteChores } from "../../operator/alerts/chores.js";
import { showXdai, sum } from "../../utils/amounts.js";
import { DAY } from "../../utils/time.js";
import { getBilledToday, planBill } from "../../wallet/bills.js";
import { getFloat } from "../../wallet/float.js";
import type { Caller, Payment } from "../../wallet/payment.js";
import { planRefill } from "../../wallet/refill.js";
import { describeLimit, isLimitSpent } from "../../wallet/safe.js";
import { planSaving } from "../../wallet/savings.js";
import { isDebtInDoubt } from "../../wallet/transactions/gap.js";
import { getSpending } from "../../wallet/transactions/journal.js";
import { isInChain } from "../../wallet/transactions/reorgs.js";
import { type Session, tradeAs } from "./session.js";

/** Finishes what was left in flight, and makes the books agree with the chain. */
export function reconcileAll(session: Session): Promise<Portfolio> {
  const { marketClient } = session;
  const { rpc, store } = marketClient;
  return rpc.withOneHead(async () => {
    readAheadOfBooks(marketClient, await rpc.getHead({ orRecent: true }));
    const snapshot = await session.wallet.reconcile(searchFor(marketClient));
    const heldMarkets = await reconcilePositions(tradeAs(session, session.upkeep), snapshot);
    return { snapshot, heldMarkets, totals: await getTotals(store) };
  });
}

/** Within `withOneHead`, has the positions and the check for a reorg share the wallet's round trip. */
export function readAheadOfBooks(client: MarketClient, head: Head): void {
  const { store } = client;
  Promise.allSettled([
    listOpenPositions(store).then((markets) =>
      readMarkets(client, { markets, block: head.number }),
    ),
    getLatestEntries(store, 1).then(([entry]) => entry && isInChain(client, { entry, head })),
  ]);
}

/** Chores that need no model. With none due, it asks the chain nothing. Returns the portfolio after them. */
export async function doUpkeep(session: Session, found: Portfolio): Promise<Portfolio> {
  const { settings, store, emit, upkeep: caller } = session;
  const failures: ChoreFailure[] = [];
  let portfolio = found;

  async function chore(
    what: string,
    plan: (snapshot: WalletSnapshot) => Payment | undefined,
    report: (xdai: string, entries: Entry[]) => string,
  ): Promise<void> {
    if (!plan(portfolio.snapshot)) return;
    try {
      const entries = await session.wallet.pay(caller, plan);
      const paid = showXdai(-sum(entries.map(({ xdai, gas }) => xdai + gas)));
      if (entries.length > 0) emit({ type: "upkeep", text: report(paid, entries) });
    } catch (error) {
      failures.push(giveUp(session, { what, error }));
    }
    portfolio = await reconcileAll(session);
  }

  if (
    found.heldMarkets.some(({ market }) => market.isFinal) ||
    planRefill(found.snapshot, { limits: settings, ifLow: false, float: await getFloat(store) })
  ) {
    const { settled, unredeemed } = await collect(session, { portfolio, caller });
    const unrefilled = await topUpGas(session, { ifLow: false });
    failures.push(...unredeemed, ...(unrefilled ? [unrefilled] : []));
    for (const bet of settled) emit({ type: "upkeep", text: describeBet(bet) });
    portfolio = await reconcileAll(session);
  }
  if (settings.OPERATOR_ADDRESS && !(await isDebtInDoubt(store))) {
    const owing = await measureFinances(session, portfolio);
    const billedToday = await getBilledToday(store, portfolio.snapshot.head.time);
    await chore(
      "The bill for thinking could not be paid.",
      (snapshot) => planBill(snapshot, { ...owing, settings, billedToday }),
      (xdai) => `Paid the operator ${xdai} xDAI for thinking.`,
    );
  }
  const limit = isLimitSpent(portfolio.snapshot) && describeLimit(portfolio.snapshot);
  if (limit) emit({ type: "upkeep", text: limit });
  if (settings.SAVINGS !== "off") {
    const finances = await measureFinances(session, portfolio);
    const week = await getSpending(store, { since: portfolio.snapshot.head.time - 7 * DAY });
    await chore(
      "Idle xDAI could not be saved.",
      (snapshot) => planSaving(snapshot, { ...finances, stakedThisWeek: week.staked, settings }),
      (xdai, entries) => {
        const toSafe = worth(sum(entries.map((it) => it.safeSdai)), portfolio.snapshot.sdaiRate);
        return toSafe > 0n
          ? `Put ${showXdai(toSafe)} idle xDAI into the Safe, as sDAI.`
          : `Put ${xdai} idle xDAI into savings.`;
      },
    );
  }
  await noteChores(session, { stage: "upkeep", failures, signal: session.marketClient.signal });
  return portfolio;
}

/** Settles every position whose answer is final. One that fails stops no other. */
export async function collect(
  session: Session,
  { portfolio, caller }: { portfolio: Portfolio; caller: Caller },
): Promise<{ settled: SettledBet[]; unredeemed: ChoreFailure[] }> {
  const settled: SettledBet[] = [];
  const unredeemed: ChoreFailure[] = [];
  for (const { market } of portfolio.heldMarkets.filter(({ market }) => market.isFinal)) {
    // With little gas, each win pays for claiming the next.
    if (portfolio.snapshot.xdai < session.settings.RESERVE_XDAI)
      await topUpGas(session, { ifLow: true });
    try {
      const bet = await redeem(tradeAs(session, caller), { market });
      if (bet) settled.push(bet);
    } catch (error) {
      unredeemed.push(giveUp(session, { what: `${market.handle} could not be redeemed.`, error }));
    }
  }
  return { settled, unredeemed };
}

/** A refill that fails is tried again at the next waking, and must not hide what came before it. */
export async function topUpGas(
  session: Session,
  { ifLow }: { ifLow: boolean },
): Promise<ChoreFailure | undefined> {
  try {
    const options = { limits: session.settings, ifLow, float: await getFloat(session.store) };
    const entries = await session.wallet.pay(session.upkeep, (it) => planRefill(it, options));
    const entry = entries.at(-1);
    if (!entry) return undefined;
    const source = entry.sdai === 0n ? "wxDAI" : "savings";
    const text = `Turned ${showXdai(entry.xdai + entry.gas)} of ${source} into xDAI.`;
    session.emit({ type: "upkeep", text });
    return undefined;
  } catch (error) {
    return giveUp(session, { what: "xDAI could not be refilled.", error });
  }
}

/** A chore that fails stops no other, unless the wallet is no longer this session's. */
export function giveUp({ marketClient }: Session, failure: ChoreFailure): ChoreFailure {
  if (failure.error instanceof BusyError) throw failure.error;
  marketClient.notice(describeChore(failure));
  return failure;
}

export function describeBet({ handle, outcome, result, staked, returned }: SettledBet): string {
  const verdict = result === "invalid" ? "was invalid" : result === outcome ? "won" : "lost";
  return `The ${outcome === "yes" ? "Yes" : "No"} bet on ${handle} ${verdict}: staked ${showXdai(staked)} xDAI, got back ${showXdai(returned)}.`;
}
