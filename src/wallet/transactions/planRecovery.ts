import type { Address } from "viem";
import type { WalletSnapshot } from "../../chain/snapshot.js";
import { getBalanceSheet } from "../../ledger/balanceSheet.js";
import {
  addEntry,
  amountOf,
  type Entry,
  getEntriesAfter,
  getTotals,
  negate,
  type Totals,
} from "../../ledger/ledger.js";
import { withCosts } from "../../ledger/trades.js";
import type { Store } from "../../store/store.js";
import { max, min } from "../../utils/amounts.js";
import { type GasPrices, gasPrices } from "../fees.js";
import type { Limits } from "../guard/limits.js";
import { auditCash, blankEntry, provisionally } from "./audit.js";
import { type Approvals, createExplainer } from "./explain.js";
import { countMissing, type FoundTransaction, type LedgerGap } from "./gap.js";
import { transactionOf } from "./journal.js";
import { readTransfers } from "./readTransfers.js";

export type RecoveryRules = Approvals &
  Pick<Limits, "MAX_FEE_GWEI" | "MIN_TIP_GWEI" | "SAFE_ADDRESS">;

export type Recovery = {
  /** The entries to take back, newest first, and those to book in their place. */
  undone: (Entry & { id: number })[];
  entries: Entry[];
  /** What each transaction that was found turned out to be. */
  recovered: Map<FoundTransaction, Entry>;
  /** The last of `entries`, for what no transaction shows. */
  rest: Entry[];
  /** The Safe that the books knew, and the one that is set. */
  safes: (Address | undefined)[];
};

/**
 * The ledger since the gap, written anew with what has been found, in the chain's order: a cost
 * depends on the trades before it. It changes nothing.
 */
export async function planRecovery(
  store: Store,
  options: {
    gap: LedgerGap;
    snapshot: WalletSnapshot;
    rules: RecoveryRules;
    /** Known, and not in the store. */
    unbooked?: readonly Entry[];
  },
): Promise<Recovery> {
  const { gap, snapshot, rules, unbooked = [] } = options;
  const undone = await getEntriesAfter(store, { id: gap.afterId });
  const start = undone.map(negate).reduce(addEntry, await getTotals(store));
  const safes = [start.safeAddress, snapshot.safe?.isGranted ? snapshot.safe.address : undefined];
  const explain = await createExplainer(store, { gap, snapshot, approvals: rules, safes });
  const recovered = new Map(gap.found.map((found) => [found, explain(found)]));
  const hashes = new Set(gap.found.map(({ hash }) => hash));
  // What an audit booked is worked out again. Payments made here, lost bets, income and later thefts stay.
  const kept = undone.filter(({ hash, account, source }) =>
    hash ? !hashes.has(hash) : source || account === "trading" || account === "unexplained",
  );
  const events = [...recovered.values(), ...kept.reverse(), ...unbooked]
    // A trade whose market has yet to be found is left for later.
    .filter(
      (entry) =>
        gap.isSearched ||
        entry.account !== "unexplained" ||
        !gap.found.some((it) => it.hash === entry.hash && Object.keys(it.shares).length > 0),
    )
    .sort((a, b) => a.block - b.block);

  const prices = gasPrices(snapshot.head.baseFee, rules);
  // A send leaves no log, so one of ours that has no receipt is known by the money being gone.
  let shortfall = events.reduce(addEntry, start).xdai - snapshot.xdai;
  for (const attempt of gap.isSearched ? gap.untraceable : []) {
    const { to, value, nonce } = transactionOf(attempt);
    const isSettled = [...recovered.keys()].some((it) => it.sent?.nonce === nonce);
    // A top-up may hide a part of it. If no other transaction is missing, the rest can be nothing else.
    const isOnlyOne = countMissing(gap) - recovered.size === 1;
    const isGone = shortfall >= value || (isOnlyOne && shortfall > prices.worst(["buy"]));
    if (attempt.step !== "send" || isSettled || !isGone) continue;
    const { block, blockHash } = blankEntry(snapshot, "withdrawal");
    const place = { hash: attempt.hash, block, blockHash, at: attempt.signedAt };
    const found = { ...readTransfers([], to), ...place, sent: { nonce, to, value } };
    const entry: Entry = { ...explain(found), account: "withdrawal" };
    recovered.set(found, entry);
    events.push(entry);
    shortfall -= value;
  }

  const toOperator = [...recovered].flatMap(([{ sent }, entry]) =>
    sent && sent.to === rules.OPERATOR_ADDRESS ? entry : [],
  );
  const sheet = await getBalanceSheet(store, { snapshot, totals: kept.reduce(addEntry, start) });
  const entries = await replay(store, { events, undone, debt: sheet.debt, toOperator });
  const totals = entries.reduce(addEntry, start);
  const { debt, thinking } = await getBalanceSheet(store, { snapshot, totals });
  const owed = debt - max(0n, thinking - (gap.thinking ?? thinking));
  const mayHaveBilled =
    rules.OPERATOR_ADDRESS && gap.afterId > 0 && countMissing(gap) > recovered.size;
  const began = gap.stretches.at(-1)?.to ?? 0;
  // A new store knows nothing of how the wallet was used before it, and calls none of that theft.
  const asKnown = (entry: Entry): Entry =>
    gap.afterId === 0 && entry.account === "unexplained"
      ? { ...entry, account: "withdrawal" }
      : entry;
  const left = close(gap, { snapshot, totals, prices, debt: mayHaveBilled ? owed : 0n });
  const rest = left.map(asKnown);
  const traced = entries.map((it) => (it.block > began ? it : asKnown(it)));
  return { undone, recovered, rest, safes, entries: [...traced, ...rest] };
}

/** Gives each trade its cost. What went to the operator pays the `debt` first, so that no bill is paid twice. */
async function replay(
  store: Store,
  options: { events: Entry[]; undone: Entry[]; debt: bigint; toOperator: Entry[] },
): Promise<Entry[]> {
  const { events, toOperator } = options;
  const takenBack = options.undone.map(negate);
  let { debt } = options;
  let nonce = 0;
  const entries: Entry[] = [];
  for (const event of events) {
    nonce = Math.max(nonce, event.nonce);
    const entry = { ...event, nonce };
    const bill = toOperator.includes(event) ? min(debt, -amountOf(entry)) : 0n;
    if (bill > 0n) {
      debt -= bill;
      entries.push(
        { ...entry, account: "bill", xdai: -bill, gas: 0n },
        { ...entry, xdai: entry.xdai + bill },
      );
    } else entries.push(...(await withCosts(store, entry, takenBack.concat(entries))));
  }
  return entries;
}

/**
 * What is left between the books and the chain. A send that left no trace is taken to have paid
 * the `debt`, unless just gas is missing: a top-up may hide it, and no bill must be paid twice.
 * A little more that is missing is the gas that no receipt showed.
 */
function close(
  gap: LedgerGap,
  options: { snapshot: WalletSnapshot; totals: Totals; prices: GasPrices; debt: bigint },
): Entry[] {
  const { snapshot, totals, prices, debt } = options;
  const unpriced = countMissing(gap) - gap.found.filter(({ gas }) => gas !== undefined).length;
  const mostGas = BigInt(unpriced) * prices.worst(["buy"]);
  const missing = totals.xdai - snapshot.xdai;
  const isJustGas =
    missing > 0n && missing < debt && missing <= BigInt(unpriced) * prices.likely(["buy"]);
  const bill = gap.isSearched && debt > 0n && !isJustGas ? debt : 0n;
  const gas = missing > bill && missing - bill <= mostGas ? missing - bill : 0n;
  // The gas is booked even if there is none, to note that these nonces are used.
  const known: Entry[] = [{ ...blankEntry(snapshot, "transfer"), xdai: -gas, gas }];
  if (bill > 0n) known.push({ ...blankEntry(snapshot, "bill"), xdai: -bill });
  const rest = auditCash({ snapshot, totals: known.reduce(addEntry, totals) });
  return [...known, ...(gap.isSearched ? rest : provisionally(rest))];
}
