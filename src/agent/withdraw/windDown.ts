import type { Address } from "viem";
import type { SafeState } from "../../chain/safe.js";
import { PausedError, UsageError } from "../../errors.js";
import { listClaims } from "../../ledger/claims.js";
import type { Portfolio } from "../../markets/finances.js";
import { watch } from "../../operator/alerts/alerts.js";
import { noteChores } from "../../operator/alerts/chores.js";
import type { Runtime } from "../../runtime.js";
import { showXdai } from "../../utils/amounts.js";
import type { Payment } from "../../wallet/payment.js";
import { assertOperator } from "../../wallet/recipients.js";
import { ALL_OUT_ALERT, paused, windingDown } from "../../wallet/stops.js";
import { mayHoldMore } from "../../wallet/transactions/gap.js";
import type { Wallet } from "../../wallet/wallet.js";
import type { Session } from "../session/session.js";
import { reconcileAll } from "../session/upkeep.js";
import { type Emptying, emptyWallet } from "./emptyWallet.js";

/** A waking's upkeep while the agent winds down: it sends what has settled. Returns the portfolio after. */
export async function windDown(session: Session): Promise<Portfolio> {
  const { settings, store, emit } = session;
  const to = settings.OPERATOR_ADDRESS;
  const asked = await windingDown.get(store);
  // A schedule keeps the settings that it began with, and the old address may be one that is lost.
  if (!to || (asked && asked !== to)) {
    throw new UsageError(
      `The withdrawal goes to ${asked}, and this process has OPERATOR_ADDRESS ${to ?? "unset"}, so nothing was sent. Restart the schedule, or run \`tardigrade withdraw --when-settled\` again to change the address.`,
    );
  }
  const { rpc, notice, signal } = session.marketClient;
  await assertOperator(rpc, { from: store.address, to });
  const heeding = { ...session, wallet: heedPause(session) };
  const emptying = await emptyWallet(heeding, { to, sells: false, searches: false });
  const { sent, problems, left } = emptying;
  for (const problem of problems) notice(problem);
  const failures = problems.map((what) => ({ what }));
  await noteChores(session, { stage: "upkeep", failures, signal });
  if (sent > 0n) emit({ type: "upkeep", text: `Sent ${showXdai(sent)} xDAI to ${to}.` });
  await checkAllOut(session, { ...emptying, to });
  return sent > 0n ? reconcileAll(session) : left;
}

export async function checkAllOut(
  runtime: Runtime,
  { to, left, problems }: Emptying & { to: Address },
): Promise<void> {
  const { safe } = left.snapshot;
  const open = left.heldMarkets.length + (await listClaims(runtime.store)).length;
  const isOut = open === 0 && problems.length === 0 && !(await mayHoldMore(runtime.store));
  const inSafe = safe?.sdai ? ` The savings in the Safe ${safe.address} are yours to take.` : "";
  const revoke = adviseRevoking(safe);
  await watch(
    runtime,
    ALL_OUT_ALERT,
    isOut &&
      `All is out: no bet is left, and the wallet's money has gone to ${to}.${inSafe}${revoke ? ` ${revoke}` : ""} You can stop the schedule.`,
  );
}

/** What to do about a spending limit that an emptied key still has, if it has one. */
export function adviseRevoking(safe: SafeState | undefined): string | undefined {
  return (
    safe?.limit &&
    `The key's spending limit on the Safe ${safe.address} still stands, for whoever has the key. Revoke it with \`tardigrade safe revoke\`, unless the agent is to bet again.`
  );
}

/** A withdrawal may sign during a pause, but one that nobody has just asked for must not. */
function heedPause({ wallet, store }: Session): Wallet {
  const heeding = (payment: Payment): Payment => ({
    ...payment,
    async recheck(step) {
      if (await paused.get(store)) throw new PausedError();
      await payment.recheck?.(step);
    },
  });
  return {
    ...wallet,
    pay: (caller, plan) =>
      wallet.pay(caller, async (snapshot) => {
        const payment = await plan(snapshot);
        return payment && heeding(payment);
      }),
  };
}
