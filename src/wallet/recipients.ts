import { type Address, size, toFunctionSelector } from "viem";
import { arbitrators, contracts } from "../chain/gnosis.js";
import { findVerdict, type Rpc } from "../chain/rpc.js";
import { ALLOWANCE_MODULES } from "../chain/safe.js";
import { RefusalError, UsageError } from "../errors.js";

type Send = { from: Address | undefined; to: Address };

const KNOWN: readonly Address[] = [
  ...Object.values(contracts),
  ...Object.values(arbitrators),
  ...ALLOWANCE_MODULES,
];

/** The precompiles and the usual burn addresses, such as 0x…dEaD, are at or below this. */
const LAST_KEYLESS = 0xffffn;

/** Throws unless `to` could be the operator's wallet. Without an `rpc`, it goes by the address alone. */
export async function assertOperator(rpc: Rpc | undefined, send: Send): Promise<void> {
  const fault =
    BigInt(send.to) <= LAST_KEYLESS
      ? "is an address to which nobody has the key"
      : await findFault(rpc, send);
  if (fault)
    throw new UsageError(
      `OPERATOR_ADDRESS, ${send.to}, ${fault}, so nothing is sent to it. Set it to your own wallet or Safe on Gnosis Chain.`,
    );
}

/** Being approved does not make an address a wallet. */
export async function assertWallet(rpc: Rpc, send: Send): Promise<void> {
  const fault = await findFault(rpc, send);
  if (fault)
    throw new RefusalError(
      `${send.to} ${fault}, so nothing was signed. The operator should correct OPERATOR_ADDRESS or ALLOWED_RECIPIENTS.`,
    );
}

/** Why xDAI that is sent to `to` would reach nobody. It completes a sentence about `to`. */
async function findFault(rpc: Rpc | undefined, { from, to }: Send): Promise<string | undefined> {
  if (to === from) return "is the agent's own wallet";
  if (KNOWN.includes(to)) return "is one of the contracts that the agent works with, and no wallet";
  if (!rpc || !(await rpc.client.getCode({ address: to }))) return undefined;

  const [supply, payment] = await Promise.all([
    rpc.client.call({ to, data: toFunctionSelector("totalSupply()") }).catch(toVerdict),
    rpc.client.estimateGas({ account: from, to, value: 1n, prepare: false }).catch(toVerdict),
  ]);
  if (typeof supply !== "string" && size(supply.data ?? "0x") === 32)
    return "is the contract of a token or a market, and no wallet";
  // A sender with no xDAI learns nothing of the recipient.
  if (typeof payment === "string" && !/funds|balance/i.test(payment))
    return "is a contract that refuses xDAI";
  return undefined;
}

/** What the RPC says of the call itself. Its own troubles are thrown on. */
function toVerdict(error: unknown): string {
  const reply = findVerdict(error);
  if (!reply) throw error;
  return reply.message;
}
