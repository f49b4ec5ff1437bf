import {
  type Address,
  formatTransaction,
  getAddress,
  isAddressEqual,
  type Log,
  type Transaction,
} from "viem";
import { BLOCK_SECONDS } from "../../chain/gnosis.js";
import type { Head, Rpc } from "../../chain/rpc.js";
import type { Store } from "../../store/store.js";
import { inChunks } from "../../utils/inChunks.js";
import { findBlock, getReceipt, measurePaidOut, readOld } from "./findOutcome.js";
import type { FoundTransaction } from "./gap.js";
import { readTransfers } from "./readTransfers.js";

/** How far from a known transaction whole blocks are read for one that left no log. */
const NEAR_BLOCKS = 32;

type TransactionClues = Pick<FoundTransaction, "hash" | "block" | "blockHash"> & {
  logs: readonly Log[];
  head: Head;
  sent?: Transaction;
};

/** All that the RPC still has of a transaction, or `undefined` if someone else sent it. */
export async function describeTransaction(
  { rpc, store }: { rpc: Rpc; store: Store },
  { logs, head, sent: given, ...place }: TransactionClues,
): Promise<FoundTransaction | undefined> {
  const [receipt, block, indexed] = await Promise.all([
    // Only the receipt has all the logs of a new block: a node that lags leaves them out silently.
    readOld(() => rpc.awaitInBlock(place.block, () => getReceipt(rpc, place.hash))),
    findBlock(rpc, place.block),
    given ??
      readOld(() =>
        rpc.client.request({ method: "eth_getTransactionByHash", params: [place.hash] }),
      ).then((it) => (it ? formatTransaction(it) : undefined)),
  ]);
  // A node may keep a block for longer than its index of transactions.
  const sent =
    indexed ??
    (block && (await readTransactions(rpc, place.block)).find(({ hash }) => hash === place.hash));
  const sender = receipt?.from ?? sent?.from;
  if (sender && !isAddressEqual(sender, store.address)) return undefined;
  const transfers = readTransfers(receipt?.logs ?? logs, store.address);
  const isSale = receipt && sent && (transfers.other?.amount ?? 0n) < 0n;
  return {
    ...transfers,
    ...place,
    paidOut: isSale ? await measurePaidOut(rpc, { receipt, value: sent.value }) : undefined,
    // The estimate errs late, so that a daily cap counts too much rather than too little.
    at: Number(block?.timestamp ?? head.time - (head.number - place.block) * BLOCK_SECONDS),
    gas: receipt && receipt.gasUsed * receipt.effectiveGasPrice,
    sent: sent && {
      nonce: sent.nonce,
      to: sent.to && getAddress(sent.to),
      value: receipt?.status === "reverted" ? 0n : sent.value,
    },
  };
}

/**
 * The wallet's transactions from above the nonce `below` up to `nonce`, in the blocks nearest to
 * `from` and `to`. It needs no old state, and finds most: the steps of a waking come close together.
 */
export async function findNearEnds(
  rpc: Rpc,
  {
    address,
    nonce,
    below,
    from,
    to,
  }: { address: Address } & Record<"nonce" | "below" | "from" | "to", number>,
): Promise<Transaction[]> {
  const offsets = Array.from({ length: Math.min(NEAR_BLOCKS, to - from + 1) }, (_, index) => index);
  for (const chunk of inChunks([...new Set(offsets.flatMap((it) => [to - it, from + it]))], 8)) {
    const own = (await Promise.all(chunk.map((block) => readTransactions(rpc, block))))
      .flat()
      .filter((it) => isAddressEqual(it.from, address) && it.nonce > below && it.nonce <= nonce);
    if (own.length > 0) return own;
  }
  return [];
}

async function readTransactions({ client }: Rpc, number: number): Promise<Transaction[]> {
  const block = await readOld(() =>
    client.getBlock({ blockNumber: BigInt(number), includeTransactions: true }),
  );
  return block?.transactions ?? [];
}
