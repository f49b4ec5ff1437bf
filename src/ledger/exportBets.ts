import type { WalletSnapshot } from "../chain/snapshot.js";
import { UsageError } from "../errors.js";
import { findInCatalogue } from "../store/catalogue.js";
import type { Store } from "../store/store.js";
import { max, min, sum } from "../utils/amounts.js";
import { groupBy } from "../utils/groupBy.js";
import { DAY, isoTime } from "../utils/time.js";
import { judge } from "./bets.js";
import { type Cell, toLine } from "./csv.js";
import { markPaper } from "./exportBooks.js";
import { amountOf, type Entry, readEntries } from "./ledger.js";
import { type Lot, type Overhead, toLots } from "./lots.js";
import { findPosition } from "./positions.js";
import { accrueYield, savedShares } from "./savingsYield.js";
import { readCharges } from "./thinkingCosts.js";

const COLUMNS = [
  "type",
  "opened",
  "closed",
  "outcome",
  "result",
  "cost",
  "proceeds",
  "gas",
  "gain",
  "open_cost",
  "market",
  "question",
  "transaction",
  "source",
] as const;

/** The first and the last day, in UTC, as `2026-01-31`. Default: all of them. */
export type ExportDays = { from?: string | undefined; to?: string | undefined };

type ExportBetsOptions = ExportDays & {
  /** Called only while sDAI is held, for its rate, and for what has moved and is not yet booked. */
  readSnapshot(): Promise<Pick<WalletSnapshot, "head" | "sdaiRate"> & { unbooked?: Entry[] }>;
};

/** Chain times from `start`, up to but without `end`. */
type Interval = { start: number; end: number };
type GainRow = Partial<Record<(typeof COLUMNS)[number], Cell>> &
  Record<"cost" | "proceeds" | "gas", bigint>;
type DatedRow = GainRow & { at: number };

/**
 * What a tax return needs, as CSV: a row for each lot, for each other transaction, and for each
 * month's yield and thinking. The gains sum to the profit in the books, with open bets at cost. Only
 * what happened on the chosen days counts, so the exports of two years add up to that of both.
 */
export async function* exportBets(store: Store, options: ExportBetsOptions): AsyncIterable<string> {
  const period = toInterval(options);
  const entries: Entry[] = [];
  for await (const entry of readEntries(store)) entries.push(entry);
  const now = sum(entries.map(savedShares)) > 0n ? await options.readSnapshot() : undefined;
  const lessOwnGas = entries.map((it) => (hasOwnRow(it) ? { ...it, gas: 0n } : it));
  const { lots, overheads } = toLots(lessOwnGas);

  const rows: GainRow[] = [];
  const lastAt = entries.reduce((it, { at }) => Math.max(it, at), now?.head.time ?? 0);
  const firstAt = entries.reduce((it, { at }) => Math.min(it, at), lastAt);
  const lived = { start: Math.max(period.start, firstAt), end: Math.min(period.end, lastAt + 1) };
  for (const lot of lots) {
    const isHeld = lot.openedAt < lived.end && (lot.closedAt ?? lastAt) >= lived.start;
    if (isHeld || during(lot.events, period).length > 0)
      rows.push(await toLotRow(store, lot, period));
  }
  const dated = [...overheads.map(toOverheadRow), ...toOwnRows(entries)];
  const others: GainRow[] = during(dated, period).sort((a, b) => a.at - b.at);
  const yieldBefore = accrueYield([...entries, ...(now?.unbooked ?? [])], now);
  for (const { start, end } of toMonths(lived)) {
    const proceeds = yieldBefore(end) - yieldBefore(start);
    others.push({ ...toRow(start, 0n), type: "yield", closed: isoTime(end - 1), proceeds });
  }
  others.push(...(await toThinkingRows(store, period)));

  yield toLine(COLUMNS);
  for (const row of [...rows, ...others.filter((it) => it.cost || it.proceeds || it.gas)]) {
    const cells = { ...row, ...markPaper(store), gain: row.proceeds - row.cost - row.gas };
    yield toLine(COLUMNS.map((column) => cells[column]));
  }
}

async function toLotRow(store: Store, lot: Lot, period: Interval): Promise<GainRow> {
  const { market, outcome, events, openedAt, closedAt = Infinity } = lot;
  const soFar = during(events, { start: 0, end: period.end });
  const counted = during(events, period);
  const known = await findInCatalogue(store, { address: market });
  const answer = (await findPosition(store, market))?.result;
  const isClosed = closedAt < period.end;

  function nameEnding(): string {
    if (lot.isRemoved) return "removed";
    // Nothing is sold once a market has closed, or redeemed before.
    if (closedAt < (known?.closesAt ?? Infinity)) return "sold";
    return answer ? judge(outcome, answer) : "settled";
  }
  return {
    type: "bet",
    opened: isoTime(openedAt),
    closed: isClosed ? isoTime(closedAt) : null,
    outcome,
    result: isClosed ? nameEnding() : "open",
    cost: sum(counted.map(({ cost }) => cost)),
    proceeds: sum(counted.map(({ proceeds }) => proceeds)),
    gas: sum(counted.map(({ gas }) => gas)),
    open_cost: sum(soFar.map(({ stake }) => stake)),
    market,
    question: known?.title,
    // A loss is written off with no transaction, so its row is shown by that of its purchase.
    transaction: soFar.flatMap(({ hash }) => hash ?? []).join(" "),
  };
}

/** Gas that served no one bet, or what a Function paid to or got from a contract. */
function toOverheadRow({ at, hash, gas, traded }: Overhead): DatedRow {
  const type = traded === 0n ? "gas" : "calls";
  return { ...toRow(at, traded), type, gas, transaction: hash };
}

/** A claim is gained or lost when it ends, and until then only its gas counts. */
function toOwnRows(entries: readonly Entry[]): DatedRow[] {
  const lockedAt = new Map<string, number>();
  return entries.filter(hasOwnRow).map((entry) => {
    const { at, account, gas, claim, claimCost, market } = entry;
    const source = [entry.source, claim].filter(Boolean).join(" ");
    const known = { gas, market, source, transaction: entry.hash ?? entry.paidIn };
    if (!claim) return { ...toRow(at, amountOf(entry)), ...known, type: account };

    const since = lockedAt.get(source) ?? at;
    const row = { ...toRow(at, 0n), ...known, type: "claim", opened: isoTime(since) };
    if (claimCost > 0n) {
      lockedAt.set(source, since);
      return { ...row, closed: null, result: "locked" };
    }
    lockedAt.delete(source);
    return { ...row, result: "ended", cost: -claimCost, proceeds: amountOf(entry) };
  });
}

function hasOwnRow({ account }: Entry): boolean {
  return account === "income" || account === "unexplained";
}

/** By the month of the charge, whenever it was paid. What the operator wrote off is in `proceeds`. */
async function toThinkingRows(store: Store, period: Interval): Promise<GainRow[]> {
  const charges: { at: number; cost: bigint }[] = [];
  for await (const { at, cost } of readCharges(store))
    charges.push({ at: Math.floor(at / 1000), cost: BigInt(cost) });
  const months = groupBy(during(charges, period), ({ at }) => isoTime(at).slice(0, 7));
  return [...months.values()].map((month) => ({
    ...toRow(month[0]?.at ?? 0, 0n),
    type: "thinking",
    closed: isoTime(month.at(-1)?.at ?? 0),
    cost: sum(month.map(({ cost }) => max(cost, 0n))),
    proceeds: -sum(month.map(({ cost }) => min(cost, 0n))),
  }));
}

/** Of one flow into the wallet, at one time. */
function toRow(at: number, flow: bigint): DatedRow {
  const [opened, closed] = [isoTime(at), isoTime(at)];
  return { at, opened, closed, cost: -min(flow, 0n), proceeds: max(flow, 0n), gas: 0n };
}

function during<item extends { at: number }>(items: readonly item[], period: Interval): item[] {
  return items.filter(({ at }) => period.start <= at && at < period.end);
}

/** Cuts an interval where the calendar's months begin. */
function* toMonths({ start, end }: Interval): Generator<Interval> {
  for (let from = start; from < end; ) {
    const date = new Date(from * 1000);
    const next = Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + 1) / 1000;
    yield { start: from, end: Math.min(next, end) };
    from = next;
  }
}

function toInterval({ from, to }: ExportDays): Interval {
  const start = from === undefined ? 0 : parseDay(from);
  const end = to === undefined ? Infinity : parseDay(to) + DAY;
  if (from !== undefined && start >= end)
    throw new UsageError(`The first day, ${from}, is after the last, ${to}. Swap them.`);
  return { start, end };
}

function parseDay(text: string): number {
  const date = new Date(`${text}T00:00:00Z`);
  // A date such as 30 February would roll over into March.
  if (date.toJSON()?.slice(0, 10) === text) return date.getTime() / 1000;
  throw new UsageError(`"${text}" is not a day. Write one like 2026-01-31.`);
}
