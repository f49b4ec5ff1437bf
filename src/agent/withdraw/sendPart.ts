import { randomUUID } from "node:crypto";
import type { Address, Hash } from "viem";
import type { WalletSnapshot } from "../../chain/snapshot.js";
import { ReserveError, TransientError, UsageError } from "../../errors.js";
import { getBalanceSheet } from "../../ledger/balanceSheet.js";
import { countOpenPositions } from "../../ledger/positions.js";
import type { Runtime } from "../../runtime.js";
import { defineState } from "../../store/state.js";
import type { Store } from "../../store/store.js";
import { formatXdai, max, ONE, showXdai } from "../../utils/amounts.js";
import { gasPrices, reserveFor } from "../../wallet/fees.js";
import { FUNDING_STEPS, fundSteps } from "../../wallet/funding.js";
import { WITHDRAWAL } from "../../wallet/payment.js";
import type { TransactionStep } from "../../wallet/steps.js";
import { suspectedTheft } from "../../wallet/stops.js";
import { openGap } from "../../wallet/transactions/gap.js";
import { listAttempts } from "../../wallet/transactions/journal.js";
import { withoutDoubtfulDraws } from "../../wallet/wallet.js";
import type { Session } from "../session/session.js";

type Part = { to: Address; amount: bigint };

/** How far back in the journal a retry looks for the payment that it repeats. */
const RECENT_SENDS = 1_000;

/** A part that was begun, and whose caller has yet to be told how it ended. */
const untold = defineState<Part & { fingerprint: string }>("untoldWithdrawal");

/**
 * Sends exactly `amount`, in a reconciled session. If a run that never returned has already sent
 * the same, it sends nothing, and returns the hash of that transaction.
 */
export async function sendPart(session: Session, part: Part): Promise<Hash | undefined> {
  const { store, wallet, marketClient } = session;
  const last = await untold.get(store);
  const sends = last ? await listAttempts(store, { steps: ["send"], limit: RECENT_SENDS }) : [];
  const earlier = sends.find(
    (it) => it.status === "confirmed" && it.fingerprint === last?.fingerprint,
  );
  if (last && earlier) {
    if (last.amount === part.amount && last.to === part.to) return earlier.hash;
    marketClient.notice(
      `An earlier withdrawal of ${formatXdai(last.amount)} xDAI went through, as ${earlier.hash}. This one is made as well.`,
    );
  }
  const unknown = (await openGap.get(store))?.untraceable.find(
    (it) => it.fingerprint === last?.fingerprint,
  );
  if (unknown && !earlier) {
    throw new TransientError(
      `An earlier withdrawal (${unknown.hash}) may have gone through, and the RPC cannot show it yet. Nothing was sent. Try again, or change RPC_URL.`,
    );
  }
  // Its nonce is used, and a top-up can hide that the money has gone.
  const lost = sends.find((it) => it.status === "replaced" && it.fingerprint === last?.fingerprint);
  if (lost && !earlier && last?.amount === part.amount) {
    await markTold(store);
    throw new UsageError(
      `An earlier withdrawal (${lost.hash}) may have gone through, and the RPC does not show it. Nothing was sent. If it has not reached ${last.to}, run this again.`,
    );
  }
  await wallet.pay(WITHDRAWAL, async (snapshot) => {
    const steps = await planPart(session, { ...part, snapshot });
    const fingerprint = `withdraw ${randomUUID()}`;
    await untold.set(store, { ...part, fingerprint });
    return { purpose: "send", steps, fingerprint };
  });
  return undefined;
}

/** From here on, asking for the same amount means a second withdrawal. */
export function markTold(store: Store): Promise<void> {
  return untold.set(store, undefined);
}

/** The send, after what it takes to fund it. Throws `ReserveError` with the most that can be had. */
export async function planPart(
  { settings, store }: Pick<Runtime, "settings" | "store">,
  { to, amount, ...given }: Part & { snapshot: WalletSnapshot },
): Promise<TransactionStep[]> {
  const snapshot = await withoutDoubtfulDraws(store, given.snapshot);
  const prices = gasPrices(snapshot.head.baseFee, settings);
  const reserve = reserveFor(await countOpenPositions(store), { prices, limits: settings });
  const { cash, debt, beyondLimit } = await getBalanceSheet(store, { snapshot });
  const owed = max(0n, debt);
  const most = max(0n, cash - reserve - owed - prices.worst(["send", ...FUNDING_STEPS]));
  if (amount <= most)
    return fundSteps(snapshot, { steps: [{ type: "send", to, amount }], reserve, prices });

  const { safe, sdaiRate } = snapshot;
  const forThinking = owed > 0n ? `, the ${showXdai(owed)} owed for thinking` : "";
  const sentences = [
    `${formatXdai(amount)} xDAI is more than cash and savings can give beside the reserve of ${showXdai(reserve)}${forThinking} and gas.`,
    `The most you can withdraw is ${showXdai(most)}.`,
    safe && beyondLimit > 0n
      ? `Another ${showXdai(beyondLimit)} is in the Safe ${safe.address}, beyond ${(await suspectedTheft.get(store)) ? "the reach of a key that may be stolen" : "the agent's spending limit"}. Take that out yourself, in Safe's app: ${formatXdai(amount)} xDAI is about ${showXdai((amount * ONE) / sdaiRate)} sDAI, and is booked as a withdrawal.`
      : "Without --amount, withdraw also sells bets and empties the reserve.",
  ];
  throw new ReserveError(sentences.join(" "));
}
