import { type Address, erc20Abi } from "viem";
import type { Rpc } from "../chain/rpc.js";
import { defineState } from "../store/state.js";
import type { Store } from "../store/store.js";
import type { Caller } from "./payment.js";
import type { Plan, Wallet } from "./wallet.js";

export type Spender = { token: Address; spender: Address };

/** The approvals of actions that have begun, and may not have come to their end. */
const unfinished = defineState<Spender[]>("approvals", []);

export async function noteApprovals(store: Store, spenders: readonly Spender[]): Promise<void> {
  const all = [...(await unfinished.get(store)), ...spenders];
  await unfinished.set(store, [...new Map(all.map((it) => [it.token + it.spender, it])).values()]);
}

export async function hasUnfinishedApprovals(store: Store): Promise<boolean> {
  return (await unfinished.get(store)).length > 0;
}

/** Takes back what an action that was cut short has left approved. With none, it asks the chain nothing. */
export async function revokeApprovals(
  { wallet, rpc, store }: { wallet: Wallet; rpc: Rpc; store: Store },
  caller: Caller,
): Promise<void> {
  if (!(await hasUnfinishedApprovals(store))) return;
  const plan: Plan = async ({ head }) => {
    const standing: Spender[] = [];
    for (const { token, spender } of await unfinished.get(store)) {
      const left = await rpc.client.readContract({
        address: token,
        abi: erc20Abi,
        functionName: "allowance",
        args: [store.address, spender],
        blockNumber: BigInt(head.number),
      });
      if (left > 0n) standing.push({ token, spender });
    }
    // They stay noted until a second look finds them gone.
    await unfinished.set(store, standing.length > 0 ? standing : undefined);
    if (standing.length === 0) return undefined;
    return { purpose: "revoke", steps: standing.map((it) => ({ type: "revoke", ...it })) };
  };
  if ((await wallet.pay(caller, plan)).length > 0) await wallet.pay(caller, plan);
}
