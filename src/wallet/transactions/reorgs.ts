import { MAX_LAG } from "../../chain/catchUp.js";
import { countSpanning, FINAL, isDeep } from "../../chain/depth.js";
import type { Head, Rpc } from "../../chain/rpc.js";
import type { WalletSnapshot } from "../../chain/snapshot.js";
import { TransientError, UsageError } from "../../errors.js";
import { book, type Entry, getLatestEntries, unbook } from "../../ledger/ledger.js";
import { defineState } from "../../store/state.js";
import type { Store } from "../../store/store.js";
import type { WalletDeps } from "../deps.js";
import { openingFees } from "../fees.js";
import { paused } from "../stops.js";
import { findBlock, getReceipt } from "./findOutcome.js";
import { trimGap } from "./gap.js";
import { type Attempt, reopenNonce, signCancellation } from "./journal.js";

type EntryAtHead = { entry: Entry; head: Head };

/** The newest block of the ledger that was seen to stand once it was final. */
const finalBlock = defineState<number>("finalBlock", -1);

/** Blocks are chained, so while the newest entry's block stands, every older one does too. */
export async function isInChain(
  { rpc, store }: { rpc: Rpc; store: Store },
  { entry, head }: EntryAtHead,
): Promise<boolean> {
  const isKnownFinal = isFinal(entry, head) && entry.block <= (await finalBlock.get(store));
  return isKnownFinal || askIfInChain(rpc, { entry, head });
}

function isFinal({ block, at }: Entry, head: Pick<Head, "number" | "time">): boolean {
  return isDeep({ number: block, time: at }, { head, seconds: FINAL });
}

async function askIfInChain(rpc: Rpc, { entry, head }: EntryAtHead): Promise<boolean> {
  if (head.number === entry.block) return head.hash === entry.blockHash;
  if (head.number > entry.block) {
    const block = await findBlock(rpc, entry.block);
    if (block) return block.hash === entry.blockHash;
    // A node cannot reorganise what it has pruned.
    if (head.number - entry.block > MAX_LAG) return true;
    throw new TransientError(
      `The RPC is at block ${head.number}, but does not show block ${entry.block}, so this wallet's books cannot be checked for a reorg. Nothing is spent until it does, or until that block is over ${MAX_LAG} deep. If it goes on, change RPC_URL.`,
    );
  }
  // A chain that is shorter but later has been reorganised. One that is shorter and earlier lags.
  if (head.time > entry.at) return false;
  throw new TransientError(
    `The RPC is at block ${head.number}, behind this wallet's books at block ${entry.block}. Nothing is spent until it catches up. If it never does, change RPC_URL.`,
  );
}

/** Notes that `entry`, which stands, need not be asked for again if it is final. */
export async function noteIfFinal(store: Store, { entry, head }: EntryAtHead): Promise<void> {
  if (isFinal(entry, head) && (await finalBlock.get(store)) !== entry.block)
    await finalBlock.set(store, entry.block);
}

/** Takes back the entries whose blocks have gone: all of them, or none if no reorg is that deep. */
export async function undoReorg(deps: WalletDeps, head: Head): Promise<void> {
  const { rpc, store, lease } = deps;
  const final = await finalBlock.get(store);
  const gone: (Entry & { id: number })[] = [];
  for (;;) {
    const entry = (await getLatestEntries(store, gone.length + 1))[gone.length];
    if (!entry) break;
    const isKnownGone = entry.blockHash === gone.at(-1)?.blockHash;
    // Here even a final block is asked for: it alone may tell a reorg from another chain.
    if (!isKnownGone && (await askIfInChain(rpc, { entry, head }))) break;
    gone.push(entry);
    const { block: number, at: time } = gone[0] ?? entry;
    const lacking = number - head.number;
    const isTooDeep =
      entry.block <= final ||
      isFinal(entry, { number, time }) ||
      (lacking > 0 && lacking > (await countSpanning(rpc, { head, seconds: FINAL })));
    if (isTooDeep) {
      throw new UsageError(
        `The RPC's chain lacks block ${entry.block} of this wallet's books, which is too deep for a reorg: it is another chain. Nothing was undone or sent. Put RPC_URL back, or give that chain a DATA_DIR of its own.`,
      );
    }
  }
  const earned = await findStandingIncome(rpc, gone);
  await store.transaction(async (store) => {
    await lease.assertHeld(store);
    const isExpired = (await paused.get(store)) ?? false;
    for (const entry of gone) {
      await unbook(store, entry);
      if (entry.hash && entry.account !== "unexplained")
        await reopenNonce(store, { nonce: entry.nonce - 1, hash: entry.hash, isExpired });
    }
    const [last] = await getLatestEntries(store, 1);
    await trimGap(store, last ?? { id: 0, block: 0 });
    if (!last) return;
    const { block, blockHash, nonce } = last;
    for (const entry of earned) await book(store, { ...entry, block, blockHash, nonce });
  });
}

/** Income whose payment is still in the chain. Its Function may never declare it again, while a claim is read anew. */
async function findStandingIncome(rpc: Rpc, gone: readonly Entry[]): Promise<Entry[]> {
  const standing: Entry[] = [];
  for (const { paidIn } of gone.filter((it) => it.account === "income" && !it.claim)) {
    const receipt = paidIn && (await getReceipt(rpc, paidIn));
    const block = receipt && (await findBlock(rpc, Number(receipt.blockNumber)));
    if (block && block.hash === receipt.blockHash)
      standing.unshift(...gone.filter((it) => it.paidIn === paidIn).reverse());
  }
  return standing;
}

/**
 * A reorg can take away a transaction whose bytes the journal never had, such as one that was
 * recovered after a restore. Nothing behind it can then be mined, so a cancellation takes its nonce.
 */
export async function fillLostNonce(
  deps: WalletDeps,
  { blocked, snapshot }: { blocked: Attempt; snapshot: WalletSnapshot },
): Promise<void> {
  const lost = { ...blocked, nonce: snapshot.nonce, earned: "0", fingerprint: null };
  await signCancellation(deps, lost, openingFees(snapshot.head.baseFee, deps.limits));
}
