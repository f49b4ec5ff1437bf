import { RefusalError } from "../errors.js";
import { createQueue } from "../queue.js";
import type { Account } from "./account.js";
import type { WalletClient } from "./client.js";
import type { Entry } from "./ledger.js";
import { pay } from "./pay.js";
import type { Payer, Payment } from "./payment.js";
import { bookFindings, reconcile } from "./reconcile.js";
import type { Settlement } from "./settle.js";

/** Works a payment out from the wallet as it stands. `undefined` means that there is nothing to do. */
export type Plan = (account: Account) => Promise<Payment | undefined> | Payment | undefined;

/** The signer and its guard, as the other rooms see them. */
export type Wallet = {
  /** Makes the books agree with the chain, and returns the wallet as it then stands. */
  reconcile(): Promise<Account>;
  /** Returns one ledger entry for each transaction that was mined. */
  pay(payer: Payer, plan: Plan): Promise<Entry[]>;
  /** Books changes that took no transaction of ours, such as a lost bet. */
  note(entries: readonly Entry[]): Promise<void>;
};

export function createWallet(
  client: WalletClient & { onSettled(settlement: Settlement): void },
): Wallet {
  /** Payments that went through after their caller had been left not knowing, by fingerprint. */
  const late = new Map<string, string>();
  // One at a time: two payments planned on the same balance would share a nonce and a limit.
  const inTurn = createQueue();

  const catchUp = () =>
    reconcile(client, (settlement) => {
      const { fingerprint, hash } = settlement.attempt;
      if (settlement.status === "confirmed" && fingerprint) late.set(fingerprint, hash);
      client.onSettled(settlement);
    });

  return {
    reconcile: () => inTurn(catchUp),
    note: (entries) => bookFindings(client, entries),
    pay: (payer, plan) =>
      inTurn(async () => {
        const account = await catchUp();
        const payment = await plan(account);
        if (!payment) return [];
        const twin = late.get(payment.fingerprint ?? "");
        if (twin) {
          throw new RefusalError(
            `The same payment was still in flight and has now gone through, as ${twin}. It was not made again. If you do want a second one, ask in a later run.`,
          );
        }
        return pay(client, { payment, payer, account });
      }),
  };
}
