import {
  type Address,
  erc4626Abi,
  formatTransaction,
  getAddress,
  isAddressEqual,
  type Log,
  type Transaction,
} from "viem";
import { contracts } from "../../chain/gnosis.js";
import type { Head, Rpc } from "../../chain/rpc.js";
import type { Store } from "../../store/store.js";
import { ONE } from "../../utils/amounts.js";
import { inChunks } from "../../utils/inChunks.js";
import { readTag } from "../claimTag.js";
import { findBlock, findTransactions, getReceipt, measurePaidOut, readOld } from "./findOutcome.js";
import type { FoundTransaction } from "./gap.js";
import { readPayees } from "./readPayees.js";
import { readTransfers } from "./readTransfers.js";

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
    (block && (await findTransactions(rpc, place.block))?.find(({ hash }) => hash === place.hash));
  const sender = receipt?.from ?? sent?.from;
  if (sender && !isAddressEqual(sender, store.address)) return undefined;
  const transfers = readTransfers(receipt?.logs ?? logs, store.address);
  const tag = receipt?.status === "reverted" ? undefined : readTag(sent?.input);
  const simulated = tag?.paidOut || undefined;
  const isPaid = receipt && sent && (simulated || (transfers.other?.amount ?? 0n) < 0n);
  const called = sent?.to && getAddress(sent.to);
  const movesSavings = transfers.sdai !== 0n || transfers.elsewhere;
  return {
    ...transfers,
    ...place,
    payees: readPayees(receipt?.logs ?? logs, { self: store.address, called }),
    sdaiRate: movesSavings ? await readRateAt(rpc, place.block) : undefined,
    paidOut: isPaid
      ? await measurePaidOut(rpc, { receipt, value: sent.value, simulated })
      : simulated,
    tag,
    // A second for each block errs late, so that a daily cap counts too much rather than too little.
    at:
      Number(block?.timestamp ?? logs[0]?.blockTimestamp ?? 0) ||
      head.time - (head.number - place.block),
    gas: receipt && receipt.gasUsed * receipt.effectiveGasPrice,
    sent: sent && {
      nonce: sent.nonce,
      to: called ?? null,
      value: receipt?.status === "reverted" ? 0n : sent.value,
    },
  };
}

/** What one sDAI was worth in `block`, if the RPC still has that state. */
export function readRateAt({ client }: Rpc, block: number): Promise<bigint | undefined> {
  return readOld(() =>
    client.readContract({
      address: contracts.sdai,
      abi: erc4626Abi,
      functionName: "convertToAssets",
      args: [ONE],
      blockNumber: BigInt(block),
    }),
  );
}

/** The `near` blocks nearest to `from` and `to`. They hold most: the steps of a waking come close together. */
export function listNearEnds({ from, to, near }: Record<"from" | "to" | "near", number>): number[] {
  const offsets = Array.from({ length: Math.min(near, to - from + 1) }, (_, index) => index);
  return [...new Set(offsets.flatMap((it) => [to - it, from + it]))];
}

/**
 * The first of the wallet's transactions that `blocks` have, from above the nonce `below` up to
 * `nonce`. It needs no old state. It stops at blocks that are all pruned, with `undefined`.
 */
export async function findInBlocks(
  rpc: Rpc,
  options: { address: Address; nonce: number; below: number; blocks: readonly number[] },
): Promise<Transaction[] | undefined> {
  const { address, nonce, below, blocks } = options;
  for (const chunk of inChunks(blocks, 8)) {
    const read = await Promise.all(chunk.map((block) => findTransactions(rpc, block)));
    if (!read.some(Boolean)) return undefined;
    const own = read
      .flatMap((it) => it ?? [])
      .filter((it) => isAddressEqual(it.from, address) && it.nonce > below && it.nonce <= nonce);
    if (own.length > 0) return own;
  }
  return [];
}
