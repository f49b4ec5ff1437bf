import type { Store } from "../store/store.js";
import { isoTime } from "../utils/time.js";
import { type Cell, toLine } from "./csv.js";
import { amountOf, readEntries } from "./ledger.js";
import { readCharges } from "./thinkingCosts.js";

const COLUMNS = [
  "time",
  "account",
  "amount",
  "gas",
  "xdai",
  "wxdai",
  "sdai",
  "sdai_value",
  "yes",
  "no",
  "in_kind",
  "xdai_balance",
  "market",
  "question",
  "transaction",
  "source",
  "token",
  "token_cost",
  "claim",
  "claim_cost",
] as const;

type CsvRow = { at: number } & Partial<Record<(typeof COLUMNS)[number], Cell>>;

/**
 * The books as CSV: a header, then each ledger entry and thinking charge, oldest first. Every line
 * ends in a newline and holds no other. Amounts are exact, and what flows in is positive, so that
 * `amount` sums to its account and each asset's column to what is held. `gas` is what was paid.
 */
export async function* exportBooks(store: Store): AsyncIterable<string> {
  yield toLine(COLUMNS);
  let balance = 0n;
  for await (const row of mergeByTime(readLedger(store), readThinking(store))) {
    if (typeof row.xdai === "bigint") balance += row.xdai;
    const cells = { ...row, ...markPaper(store), time: isoTime(row.at), xdai_balance: balance };
    yield toLine(COLUMNS.map((column) => cells[column]));
  }
}

/** A file outlives the warning that it was made with, and no chain has a paper transaction. */
export function markPaper({ isPaper }: Store): { transaction?: string } {
  return isPaper ? { transaction: "paper trading with play money" } : {};
}

async function* readLedger(store: Store): AsyncGenerator<CsvRow> {
  for await (const entry of readEntries(store)) {
    yield {
      ...entry,
      amount: amountOf(entry),
      sdai: entry.sdai + entry.safeSdai,
      sdai_value: entry.sdaiValue,
      in_kind: entry.inKind,
      question: entry.title,
      transaction: entry.hash ?? entry.paidIn,
      token_cost: entry.token && entry.tokenCost,
      claim_cost: entry.claim && entry.claimCost,
    };
  }
}

/** A charge is a debt, so it moves no asset. The `bill` entry that pays it does. */
async function* readThinking(store: Store): AsyncGenerator<CsvRow> {
  for await (const { at, source, cost } of readCharges(store))
    yield { at: Math.floor(at / 1000), account: "thinking", amount: -BigInt(cost), source };
}

/** Each side keeps its own order, which the running balance depends on. */
async function* mergeByTime(
  first: AsyncGenerator<CsvRow>,
  second: AsyncGenerator<CsvRow>,
): AsyncGenerator<CsvRow> {
  let waiting = await second.next();
  for await (const row of first) {
    for (; !waiting.done && waiting.value.at < row.at; waiting = await second.next())
      yield waiting.value;
    yield row;
  }
  if (!waiting.done) yield waiting.value;
  yield* second;
}
