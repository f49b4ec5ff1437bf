import { isDeep, SETTLED } from "../../chain/depth.js";
import type { Head, Rpc } from "../../chain/rpc.js";
import type { WalletSnapshot } from "../../chain/snapshot.js";
import {
  addEntry,
  book,
  type Entry,
  getLatestEntries,
  getTotals,
  negate,
  type Totals,
} from "../../ledger/ledger.js";
import type { Store } from "../../store/store.js";
import { groupBy } from "../../utils/groupBy.js";
import type { WalletDeps } from "../deps.js";
import { readOwnSnapshot, type WalletReader } from "../ownSnapshot.js";
import { alertUnexplained, assertNotStale, auditCash, blankEntry, provisionally } from "./audit.js";
import { findMined, findNonceUser, readOld } from "./findOutcome.js";
import { type GapSearch, openGap, restored, widenGap } from "./gap.js";
import { type Attempt, closeNonce, getInFlight, listInFlight } from "./journal.js";
import { planRecovery, type RecoveryRules } from "./planRecovery.js";
import { readReceipt } from "./readReceipt.js";
import { fillLostNonce, isInChain, noteIfFinal, undoReorg } from "./reorgs.js";
import { type Settlement, settle } from "./settle.js";
import { findTaking, findTheft, isNewTheft, noteTheft } from "./theft.js";
import { traceSafe } from "./traceSafe.js";

/** How far back a stale balance is recognised. */
const RECENT_ENTRIES = 8;

/**
 * Makes the books agree with the chain: takes back what a reorg undid, finishes what is in flight,
 * and books what came or went from outside. Nonces that the ledger lacks open a gap, for `recover`.
 * It throws while any outcome is unknown.
 */
export async function reconcile(
  deps: WalletDeps,
  onSettled: (settlement: Settlement) => void,
): Promise<WalletSnapshot> {
  const { rpc, store, limits: rules } = deps;
  if (store.isPaper) {
    const { snapshot, entries } = await previewPaperBooks({ rpc, store, rules });
    await bookFindings(deps, entries);
    return snapshot;
  }
  for (;;) {
    const latest = await getLatestEntries(store, RECENT_ENTRIES);
    const head = await getHeadAfter(rpc, latest[0]);
    const [isIntact, snapshot] = await Promise.all([
      !latest[0] || isInChain(deps, { entry: latest[0], head }),
      readOwnSnapshot({ rpc, store, rules }, head),
    ]);
    if (!isIntact) {
      await undoReorg(deps, head);
      continue;
    }
    if (latest[0]) await noteIfFinal(store, { entry: latest[0], head });

    const attempts = await getInFlight(store);
    const [first] = attempts;
    const nextNonce = latest[0]?.nonce ?? 0;
    if (first && first.nonce > Math.max(snapshot.nonce, nextNonce)) {
      await fillLostNonce(deps, { blocked: first, snapshot });
      continue;
    }
    // Booked now, one of ours would hide a nonce before it that someone else has used.
    if (first && first.nonce <= nextNonce && !(await isUntraceable(deps, { attempts, snapshot }))) {
      onSettled(await settle(deps, { attempts }));
      continue;
    }

    const totals = await getTotals(store);
    const { inSafe, inCash } = await audit(deps, { snapshot, totals, latest, approvals: rules });
    // Without a new nonce, no missing transaction explains a difference, even while a gap is open.
    if (!first && snapshot.nonce <= nextNonce) {
      await bookFindings(deps, [...inSafe, ...inCash]);
      if (await restored.get(store)) await restored.set(store, undefined);
      return snapshot;
    }

    // The search books all that the gap spans, so none of it may also be booked from a receipt.
    const untraceable = (await listInFlight(store)).filter(({ nonce }) => nonce < snapshot.nonce);
    const gap = await widenGap(deps, { snapshot, totals, latest: latest[0], untraceable });
    const findings = [blankEntry(snapshot, "transfer"), ...inSafe, ...provisionally(inCash)];
    await bookFindings(deps, findings, async (store) => {
      await openGap.set(store, gap);
      await restored.set(store, undefined);
      for (const { nonce } of untraceable) await closeNonce(store, { nonce });
    });
    if (!first) return snapshot;
  }
}

/** What others did to the Safe, and then what still differs from the chain. */
async function audit(...[client, books]: Parameters<typeof traceSafe>) {
  await assertNotStale(client, books);
  const inSafe = await traceSafe(client, books);
  return { inSafe, inCash: auditCash({ ...books, totals: inSafe.reduce(addEntry, books.totals) }) };
}

/** Gives an RPC that is a block behind the books a moment to catch up. */
function getHeadAfter(rpc: Rpc, entry: Entry | undefined): Promise<Head> {
  return rpc.getHead({ seen: entry && { number: entry.block, time: entry.at }, orRecent: true });
}

async function isUntraceable(
  deps: WalletDeps,
  { attempts, snapshot: { head, nonce } }: { attempts: Attempt[]; snapshot: WalletSnapshot },
): Promise<boolean> {
  const [first] = attempts;
  if (!first || nonce <= first.nonce) return false;
  if (!isDeep({ number: first.signedBlock, time: first.signedAt }, { head, seconds: SETTLED }))
    return false;
  if (await readOld(() => findMined(deps.rpc, attempts))) return false;
  return (await findNonceUser(deps, { attempts, head: head.number })) === "untraceable";
}

/** Books what an audit found, in one transaction with `also`, and tells of anything that left without us. */
export async function bookFindings(
  deps: WalletDeps,
  entries: readonly Entry[],
  also?: (store: Store) => Promise<void>,
): Promise<void> {
  if (entries.length === 0) return;
  const block = findTaking(entries, deps.limits);
  await deps.store.transaction(async (store) => {
    await deps.lease.assertHeld(store);
    await also?.(store);
    for (const entry of entries) await book(store, entry);
    if (block !== undefined) await noteTheft(store, { block, head: block });
  });
  await alertUnexplained(deps, { entries });
}

type BooksPreview = {
  snapshot: WalletSnapshot;
  totals: Totals;
  /** Those that `totals` has and the store has not. */
  entries: Entry[];
  isClear: boolean;
  /** Whether booking them would set the theft stop. */
  showsTheft?: boolean;
};

/** On paper nothing is ever in flight, undone or sent from outside. All there is to book is the first deposit. */
async function previewPaperBooks(reader: WalletReader): Promise<BooksPreview> {
  const { rpc, store } = reader;
  const [latest] = await getLatestEntries(store, 1);
  const snapshot = await readOwnSnapshot(reader, await getHeadAfter(rpc, latest));
  const totals = await getTotals(store);
  const entries = totals.deposit === 0n ? auditCash({ snapshot, totals }) : [];
  return { snapshot, entries, totals: entries.reduce(addEntry, totals), isClear: true };
}

/** What `reconcile` would book, without the lease and without writing: for commands that only read. */
export async function previewBooks(
  { rpc, store, rules }: WalletReader & { rules: RecoveryRules },
  search: GapSearch,
): Promise<BooksPreview> {
  const reader = { rpc, store, rules };
  if (store.isPaper) return previewPaperBooks(reader);
  const read = (store: Store) =>
    Promise.all([getLatestEntries(store, RECENT_ENTRIES), getTotals(store), listInFlight(store)]);
  for (let tries = 1; ; tries++) {
    const [latest, stored, attempts] = await store.transaction(read);
    const head = await getHeadAfter(rpc, latest[0]);
    const snapshot = await readOwnSnapshot(reader, head);
    const entries: Entry[] = [];
    /** The first nonce in flight that has no receipt yet. */
    let waiting: number | undefined;
    for (const [nonce, atNonce] of groupBy(attempts, (it) => it.nonce)) {
      const mined = await readOld(() => findMined(rpc, atNonce));
      if (!mined || mined.receipt.blockNumber > head.number) waiting = nonce;
      if (!mined || waiting !== undefined) break;
      entries.push(...(await readReceipt(store, mined)));
    }

    // The lease's holder may have paid meanwhile, which would look like money from nowhere.
    const [latestNow, , attemptsNow] = await store.transaction(read);
    const hasMoved = latestNow[0]?.id !== latest[0]?.id || attemptsNow.length !== attempts.length;
    if (hasMoved && tries < 10) continue;

    const totals = entries.reduce(addEntry, stored);
    // Until the holder has sorted out a reorg or an open outcome, a difference has no name yet.
    const [entry] = latest;
    const isUnclear =
      hasMoved ||
      (waiting !== undefined && snapshot.nonce > waiting) ||
      (entry && (head.number < entry.block || !(await isInChain(reader, { entry, head }))));
    const adding = (found: Entry[]) => ({
      snapshot,
      totals: found.reduce(addEntry, totals),
      entries: [...entries, ...found],
    });
    if (isUnclear) return { ...adding([]), isClear: false };

    const known = [...entries.toReversed(), ...latest];
    const isAhead = snapshot.nonce > (known[0]?.nonce ?? 0);
    const open = await openGap.get(store);
    const books = { snapshot, totals, latest: known, approvals: rules };
    const { inSafe, inCash } = await audit(reader, books);
    if (!isAhead && !open) {
      const found = [...inSafe, ...inCash];
      const showsTheft = await isNewTheft(store, findTaking(found, rules));
      return { ...adding(found), isClear: true, showsTheft };
    }
    if (entries.length > 0) return { ...adding([]), isClear: false };

    const widened = open && !isAhead ? open : await widenGap(reader, { ...books, latest: entry });
    const gap = await search(widened, snapshot);
    const plan = await planRecovery(store, { gap, snapshot, rules, unbooked: inSafe });
    const theft = findTaking(inSafe, rules) ?? (await findTheft(store, { gap, plan, rules }));
    const found = [...plan.undone.map(negate), ...plan.entries];
    return {
      ...adding(found),
      isClear: gap.isSearched,
      showsTheft: await isNewTheft(store, theft),
    };
  }
}
