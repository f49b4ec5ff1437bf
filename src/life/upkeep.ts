import { showXdai } from "../amounts.js";
import type { SettledBet } from "../context.js";
import { planBill } from "../economy/bills.js";
import { getStakedThisWeek, planSaving } from "../economy/savings.js";
import { BusyError, describeError } from "../errors.js";
import { reconcileStakes } from "../markets/reconcileStakes.js";
import { redeem } from "../markets/redeem.js";
import type { Account } from "../wallet/account.js";
import { getTotals } from "../wallet/ledger.js";
import type { Payer, Payment } from "../wallet/payment.js";
import { planRefill, refill } from "../wallet/refill.js";
import type { Life } from "./life.js";
import type { Session } from "./session.js";
import { measureVitals, type Standing } from "./vitals.js";

/** Finishes what was left in flight, and makes the books agree with the chain. */
export async function catchUp(session: Session): Promise<Standing> {
  const account = await session.wallet.reconcile();
  const stakes = await reconcileStakes(session.as("upkeep"), account);
  return { account, stakes, totals: await getTotals(session.omen.store) };
}

/** Chores that need no model. With none due, it asks the chain nothing. Returns the standing after them. */
export async function doUpkeep(life: Life, session: Session, found: Standing): Promise<Standing> {
  const { settings, store } = life;
  let standing = found;
  if (
    standing.stakes.some(({ market }) => market.isFinal) ||
    planRefill(standing.account, { limits: settings, ifLow: false })
  ) {
    const { settled } = await collect(life, session, { standing, payer: "upkeep" });
    for (const bet of settled) life.emit({ type: "upkeep", text: describeBet(bet) });
    standing = await catchUp(session);
  }

  async function chore(
    plan: (account: Account) => Payment | undefined,
    report: (xdai: string) => string,
  ): Promise<void> {
    if (!plan(standing.account)) return;
    try {
      const entry = (await session.wallet.pay("upkeep", plan)).at(-1);
      if (entry) life.emit({ type: "upkeep", text: report(showXdai(-entry.xdai - entry.gas)) });
    } catch (error) {
      if (error instanceof BusyError) throw error;
      session.omen.notice(`A chore has to wait. ${describeError(error)}`);
    }
    standing = await catchUp(session);
  }
  if (settings.OPERATOR_ADDRESS) {
    const owing = await measureVitals(life, standing);
    await chore(
      (account) => planBill(account, { ...owing, settings }),
      (xdai) => `Paid the operator ${xdai} xDAI for thinking.`,
    );
  }
  if (settings.SAVINGS === "off") return standing;

  const needs = {
    ...(await measureVitals(life, standing)),
    stakedThisWeek: await getStakedThisWeek(store, standing.account.head.time),
  };
  await chore(
    (account) => planSaving(account, { ...needs, settings }),
    (xdai) => `Put ${xdai} idle xDAI into savings.`,
  );
  return standing;
}

/** Settles every position whose answer is final, and turns what that brings into xDAI. */
export async function collect(
  life: Life,
  session: Session,
  { standing, payer }: { standing: Standing; payer: Payer },
): Promise<{ settled: SettledBet[]; failures: unknown[] }> {
  const settled: SettledBet[] = [];
  const failures: unknown[] = [];
  for (const { market } of standing.stakes.filter(({ market }) => market.isFinal)) {
    // With little gas, each win pays for claiming the next.
    if (standing.account.xdai < life.settings.RESERVE_XDAI)
      await topUpGas(life, session, { ifLow: true });
    try {
      const bet = await redeem(session.as(payer), { market });
      if (bet) settled.push(bet);
    } catch (error) {
      if (error instanceof BusyError) throw error;
      failures.push(error);
      session.omen.notice(`${market.handle} could not be redeemed. ${describeError(error)}`);
    }
  }
  await topUpGas(life, session, { ifLow: false });
  return { settled, failures };
}

/** A refill that fails is tried again at the next waking, and must not hide what came before it. */
export async function topUpGas(
  life: Life,
  session: Session,
  { ifLow }: { ifLow: boolean },
): Promise<void> {
  try {
    const entry = (await refill(session.wallet, { limits: life.settings, ifLow })).at(-1);
    if (!entry) return;
    const source = entry.sdai === 0n ? "wxDAI" : "savings";
    life.emit({
      type: "upkeep",
      text: `Turned ${showXdai(entry.xdai + entry.gas)} of ${source} into xDAI.`,
    });
  } catch (error) {
    if (error instanceof BusyError) throw error;
    session.omen.notice(`xDAI could not be refilled. ${describeError(error)}`);
  }
}

export function describeBet({ handle, outcome, result, staked, returned }: SettledBet): string {
  const verdict = result === "invalid" ? "was invalid" : result === outcome ? "won" : "lost";
  return `The ${outcome === "yes" ? "Yes" : "No"} bet on ${handle} ${verdict}: staked ${showXdai(staked)} xDAI, got back ${showXdai(returned)}.`;
}
