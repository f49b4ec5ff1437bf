import { type Address, erc20Abi, getAbiItem, type Hash, isAddressEqual } from "viem";
import { contracts } from "../../chain/gnosis.js";
import type { Rpc } from "../../chain/rpc.js";
import { ALLOWANCE_MODULES, allowanceModuleAbi } from "../../chain/safe.js";
import { worth } from "../../chain/snapshot.js";
import { addEntry, type Entry, getHashesSince } from "../../ledger/ledger.js";
import { estimateRates } from "../../ledger/savingsYield.js";
import { sum } from "../../utils/amounts.js";
import { groupBy } from "../../utils/groupBy.js";
import type { WalletDeps } from "../deps.js";
import { type BlockRange, scanNewest } from "../scanLogs.js";
import { auditSafe, type BooksAndChain, blankEntry } from "./audit.js";
import type { Approvals } from "./explain.js";
import { findBlock, getReceipt, readOld } from "./findOutcome.js";
import { readRateAt } from "./traceTransaction.js";

/** A snapshot must not age out of a pruned RPC's state meanwhile. */
const MAX_SECONDS = 60;

/** What one transaction did to the Safe's sDAI: by one draw, which paid `to`, or by all else. */
type SafeMove = { hash: Hash; block: number; shares: bigint; to?: Address };

/**
 * The entries for what others did to the Safe since the books last agreed with it: its owner's
 * transfers, and draws that were relayed. Each has its own time and rate. What the logs do not
 * show is left to `auditSafe`, and the wallet's own transactions to the search.
 */
export async function traceSafe(
  client: Pick<WalletDeps, "rpc" | "store" | "signal">,
  { snapshot, totals: stored, latest, approvals }: BooksAndChain & { approvals: Approvals },
): Promise<Entry[]> {
  const { rpc, store, signal } = client;
  let totals = stored;
  const safe = totals.safeAddress;
  const isLevel = () => auditSafe({ snapshot, totals }).length === 0;
  if (!safe || safe !== snapshot.safe?.address || isLevel()) return [];

  // A payment is booked from its receipt, with no look at the Safe.
  const from = ((latest.find(({ hash }) => !hash) ?? latest.at(-1))?.block ?? 0) + 1;
  const booked = new Set([latest[0]?.hash, ...(await getHashesSince(store, { block: from }))]);
  const rateAt = await estimateRates(store, snapshot);
  const hasMissedNonces = snapshot.nonce > (latest[0]?.nonce ?? 0);

  async function isOthers(hash: Hash): Promise<boolean> {
    if (!hasMissedNonces) return true;
    const receipt = await readOld(() => getReceipt(rpc, hash));
    return receipt !== undefined && !isAddressEqual(receipt.from, store.address);
  }

  async function toEntry({ hash, block, shares, to }: SafeMove): Promise<Entry> {
    const at = Number((await findBlock(rpc, block))?.timestamp ?? snapshot.head.time);
    const sdai = to === store.address ? -shares : 0n;
    const isApproved = [approvals.OPERATOR_ADDRESS, ...approvals.ALLOWED_RECIPIENTS].includes(to);
    const outflow = !to || isApproved ? "withdrawal" : "unexplained";
    return {
      ...blankEntry(snapshot, sdai > 0n ? "transfer" : shares > 0n ? "deposit" : outflow),
      ...{ hash, at, sdai, safeSdai: shares, safeDraws: to ? 1n : 0n },
      sdaiValue: worth(sdai + shares, (await readRateAt(rpc, block)) ?? rateAt(at)),
    };
  }

  const entries: Entry[] = [];
  const until = Date.now() + MAX_SECONDS * 1000;
  try {
    for (let to = snapshot.head.number; to >= from && !isLevel() && Date.now() < until; ) {
      const read = (range: BlockRange) => readMoves(rpc, { safe, self: store.address, ...range });
      const scanned = await scanNewest(client, { from, to, read });
      for (const move of scanned.logs.filter(({ hash }) => !booked.has(hash)).reverse()) {
        const [safeSdai, safeDraws] = [move.shares, move.to ? 1n : 0n];
        totals = addEntry(totals, { ...blankEntry(snapshot, "transfer"), safeSdai, safeDraws });
        if (await isOthers(move.hash)) entries.unshift(await toEntry(move));
      }
      to = scanned.from - 1;
    }
  } catch (error) {
    // An RPC without logs must not keep the wallet from its money.
    if (signal?.aborted) throw error;
  }
  return entries;
}

async function readMoves(
  { client }: Rpc,
  { safe, self, ...range }: BlockRange & { safe: Address; self: Address },
): Promise<SafeMove[]> {
  const transfers = {
    ...range,
    address: contracts.sdai,
    event: getAbiItem({ abi: erc20Abi, name: "Transfer" }),
    strict: true,
  } as const;
  const [received, sent, drawn] = await Promise.all([
    client.getLogs({ ...transfers, args: { to: safe } }),
    client.getLogs({ ...transfers, args: { from: safe } }),
    client.getLogs({
      ...range,
      address: [...ALLOWANCE_MODULES],
      event: getAbiItem({ abi: allowanceModuleAbi, name: "ExecuteAllowanceTransfer" }),
      args: { safe },
      strict: true,
    }),
  ]);
  const draws = drawn.filter(({ args }) => args.delegate === self && args.token === contracts.sdai);
  const toMove = (log: { transactionHash: Hash; blockNumber: bigint }, shares: bigint) => ({
    hash: log.transactionHash,
    block: Number(log.blockNumber),
    shares,
  });
  const byHash = groupBy(
    [
      ...received.map((log) => toMove(log, log.args.value)),
      ...sent.map((log) => toMove(log, -log.args.value)),
      // A draw is among what was sent, and is a move of its own.
      ...draws.map((log) => toMove(log, log.args.value)),
    ],
    ({ hash }) => hash,
  );
  return [
    ...draws.map((log) => ({ ...toMove(log, -log.args.value), to: log.args.to })),
    ...[...byHash.values()]
      .map((parts) => ({ ...(parts[0] as SafeMove), shares: sum(parts.map((it) => it.shares)) }))
      .filter(({ shares }) => shares !== 0n),
  ].sort((a, b) => a.block - b.block);
}
