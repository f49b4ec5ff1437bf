import { type Address, isAddressEqual, type Transaction } from "viem";
import type { Rpc } from "./rpc.js";
import { isRefusal } from "./rpcFault.js";

type BlockSearch = { from: number; to: number; holds(blockNumber: bigint): Promise<boolean> };

/**
 * The first block in `from..to` for which `holds`, given that it holds at `to` and ever after the
 * first. Most RPCs have forgotten old state, and a block that they refuse counts as too early, so
 * the caller checks what it finds.
 */
export async function findFirstBlock({ from, to, holds }: BlockSearch): Promise<number> {
  let [low, high] = [from, to];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    const found = await holds(BigInt(middle)).catch((error) => {
      if (isRefusal(error)) return false;
      throw error;
    });
    if (found) high = middle;
    else low = middle + 1;
  }
  return high;
}

/** The transaction that used up `nonce` of `address` in the blocks `from..to`, if it can be found. */
export async function findByNonce(
  { client }: Rpc,
  { address, nonce, from, to }: { address: Address; nonce: number; from: number; to: number },
): Promise<Transaction | undefined> {
  const holds = async (blockNumber: bigint) =>
    (await client.getTransactionCount({ address, blockNumber })) > nonce;
  const blockNumber = BigInt(await findFirstBlock({ from, to, holds }));
  const { transactions } = await client.getBlock({ blockNumber, includeTransactions: true });
  return transactions.find((it) => it.nonce === nonce && isAddressEqual(it.from, address));
}
