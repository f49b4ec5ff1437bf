import type { Address, Hash } from "viem";
import type { Payer } from "./payment.js";
import type { Wallet } from "./wallet.js";

/** Sends xDAI, if the operator has approved the recipient. */
export async function send(
  wallet: Wallet,
  { payer, to, amount }: { payer: Payer; to: Address; amount: bigint },
): Promise<{ hash: Hash }> {
  const entries = await wallet.pay(payer, () => ({
    purpose: "send",
    steps: [{ type: "send", to, amount }],
    fingerprint: `send ${to} ${amount}`,
  }));
  return { hash: entries.at(-1)?.hash as Hash };
}
