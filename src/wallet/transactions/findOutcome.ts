import {
  type Block,
  BlockNotFoundError,
  formatTransactionReceipt,
  type Hash,
  isAddressEqual,
  parseEventLogs,
  type Transaction,
  type TransactionReceipt,
} from "viem";
import { wxdaiAbi } from "../../chain/abis.js";
import { MAX_LAG } from "../../chain/catchUp.js";
import { findDeepBlock, isDeep, SETTLED } from "../../chain/depth.js";
import { contracts } from "../../chain/gnosis.js";
import { logsOf } from "../../chain/logsOf.js";
import type { Rpc } from "../../chain/rpc.js";
import { isRefusal, rpcFault } from "../../chain/rpcFault.js";
import { findByNonce } from "../../chain/searchChain.js";
import type { Store } from "../../store/store.js";
import { max, sum } from "../../utils/amounts.js";
import { type Attempt, transactionOf } from "./journal.js";

export type Mined = {
  attempt: Attempt;
  receipt: Pick<TransactionReceipt, "status" | "logs" | "blockNumber" | "blockHash">;
  /** What it cost, in wei. */
  gas: bigint;
  /** Its block's time. */
  at: number;
  /** The native xDAI that it paid the wallet, where its simulation paid some. */
  paidOut?: bigint | undefined;
};

/** The attempt that is in the chain, if one is. */
export async function findMined(
  rpc: Rpc,
  attempts: readonly Attempt[],
): Promise<Mined | undefined> {
  // Some nodes answer with an error for a receipt that they lack, which must not hide another's.
  const failures: unknown[] = [];
  const receipts = await Promise.all(
    attempts.map(({ hash }) => getReceipt(rpc, hash).catch((error) => void failures.push(error))),
  );
  for (const [index, attempt] of attempts.entries()) {
    const receipt = receipts[index];
    if (!receipt) continue;
    // An RPC can go on serving the receipt of a block that was reorganised away.
    const block = await findBlock(rpc, Number(receipt.blockNumber));
    const isPruned = !block && (await rpc.getHead()).number - Number(receipt.blockNumber) > MAX_LAG;
    if (!isPruned && block?.hash !== receipt.blockHash) continue;
    const at = block ? Number(block.timestamp) : attempt.signedAt;
    const mined = { attempt, receipt, at, gas: receipt.gasUsed * receipt.effectiveGasPrice };
    if (!attempt.paidOut || attempt.step === "cancel" || receipt.status !== "success") return mined;
    const call = {
      receipt,
      value: transactionOf(attempt).value,
      simulated: BigInt(attempt.paidOut),
    };
    return { ...mined, paidOut: await measurePaidOut(rpc, call) };
  }
  if (failures.length > 0) throw failures[0];
  return undefined;
}

/**
 * No log shows the xDAI that a contract pays the sender, so it is read off the balance. A top-up in
 * the same block is left out, and the audit books it as a deposit. Once the balances are pruned,
 * the simulation stands for them.
 */
export async function measurePaidOut(
  rpc: Rpc,
  options: { receipt: TransactionReceipt; value: bigint; simulated?: bigint | undefined },
): Promise<bigint | undefined> {
  const { receipt, value, simulated } = options;
  const { from: address, blockNumber } = receipt;
  const [before, after, inBlock] = await Promise.all([
    readOld(() => rpc.client.getBalance({ address, blockNumber: blockNumber - 1n })),
    readOld(() => rpc.client.getBalance({ address, blockNumber })),
    findTransactions(rpc, Number(blockNumber)),
  ]);
  if (before === undefined || after === undefined) return simulated;
  const others = inBlock?.filter(({ hash }) => hash !== receipt.transactionHash);
  const topUps = sum(
    (others ?? []).map((it) => (it.to && isAddressEqual(it.to, address) ? it.value : 0n)),
  );
  const gas = receipt.gasUsed * receipt.effectiveGasPrice;
  const measured = max(0n, after - before + value + gas - topUps);
  if (simulated === undefined || others?.length === 0) return measured;

  // A top-up by way of a contract shows nowhere. It is what neither the simulation nor an unwrapping explains.
  const logs = logsOf(receipt.logs, contracts.wxdai);
  const unwraps = parseEventLogs({ abi: wxdaiAbi, eventName: "Withdrawal", logs });
  const most = max(simulated, sum(unwraps.map(({ args }) => args.amount)));
  // Interest may have accrued since the simulation.
  return measured > most + most / 10_000n ? most : measured;
}

/** `undefined` if the RPC has pruned it, or does not have it yet. */
export function findBlock({ client }: Rpc, number: number): Promise<Block | undefined> {
  return readOld(() => client.getBlock({ blockNumber: BigInt(number) }));
}

/** The same, for a block's transactions. */
export async function findTransactions(
  { client }: Rpc,
  number: number,
): Promise<Transaction[] | undefined> {
  const query = { blockNumber: BigInt(number), includeTransactions: true } as const;
  return (await readOld(() => client.getBlock(query)))?.transactions;
}

/** For `catch`: passes on every error but a node's ways of saying that it no longer has something. */
function unlessForgotten(error: unknown): undefined {
  const fault = rpcFault(error);
  if (error instanceof BlockNotFoundError || fault === "pruned" || fault === "behind")
    return undefined;
  throw error;
}

/** Asks for what may be old. Hosts word a pruning in every way, so any refusal that comes twice counts as one. */
export function readOld<value>(read: () => Promise<value>): Promise<value | undefined> {
  const ask = () => read().catch(unlessForgotten);
  return ask()
    .catch((error) => (isRefusal(error) ? ask() : Promise.reject(error)))
    .catch((error) => (isRefusal(error) ? undefined : Promise.reject(error)));
}

export async function getReceipt(
  { client }: Rpc,
  hash: Hash,
): Promise<TransactionReceipt | undefined> {
  const receipt = await client
    .request({ method: "eth_getTransactionReceipt", params: [hash] })
    .catch(unlessForgotten);
  return receipt?.transactionHash === hash && receipt.blockHash
    ? formatTransactionReceipt(receipt)
    : undefined;
}

/**
 * Who has used up the attempts' nonce, when there is no receipt for any of them. A missing receipt
 * proves nothing, as the RPC may be slow to index, so `"other"` takes the other transaction itself.
 * After a long wait it is `"untraceable"`, and only its effects can tell.
 */
export async function findNonceUser(
  { rpc, store }: { rpc: Rpc; store: Store },
  { attempts, head }: { attempts: readonly Attempt[]; head: number },
): Promise<"nobody" | "unknown" | "untraceable" | "other"> {
  const [first] = attempts;
  if (!first) return "nobody";
  const { address } = store;
  const isUsedAt = async (block: number) =>
    (await rpc.client.getTransactionCount({ address, blockNumber: BigInt(block) })) > first.nonce;
  if (!(await isUsedAt(head))) return "nobody";

  // A reorg may have moved it back, by at most a block for each second that is unsettled.
  const from = Math.max(0, Math.min(first.signedBlock, head) - SETTLED);
  const query = { address, nonce: first.nonce, from, to: head };
  const user = await readOld(() => findByNonce(rpc, query));
  if (user && !attempts.some(({ hash }) => hash === user.hash)) return "other";
  const depth = { head: await rpc.getHead(), seconds: SETTLED };
  if (!isDeep({ number: first.signedBlock, time: first.signedAt }, depth)) return "unknown";
  const settled = Math.max(0, await findDeepBlock(rpc, depth));
  const isOld = user
    ? Number(user.blockNumber) <= settled
    : ((await readOld(() => isUsedAt(settled))) ?? true);
  return isOld && !(await readOld(() => findMined(rpc, attempts))) ? "untraceable" : "unknown";
}
