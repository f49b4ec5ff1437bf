import { listRules, type StoredRule } from "../../forecasting/rules/rules.js";
import { type Bet, toBet } from "../../ledger/bets.js";
import type { Books } from "../../ledger/books.js";
import { getEntriesAfter } from "../../ledger/ledger.js";
import { findWorth } from "../../ledger/netWorth.js";
import { listStakedPositions } from "../../ledger/positions.js";
import { listNotes } from "../../memory/forecastNotes.js";
import { listPromptsAfter } from "../../memory/prompt.js";
import { defineState } from "../../store/state.js";
import type { Store } from "../../store/store.js";
import { max, sum } from "../../utils/amounts.js";
import type { Stop } from "../../wallet/stops.js";
import { asPlainText } from "../alerts/plainText.js";
import { getLastStatus } from "./lastStatus.js";
import type { Subject } from "./openReports.js";
import { summarise } from "./summary.js";

/** What has happened since the last digest was sent. Money is in wei, and times are the chain's. */
export type Digest = {
  from: Date;
  /** When the agent last looked at the chain. */
  to: Date;
  /** Nothing happened. Yield, prices that moved and alerts that were sent already do not count. */
  isQuiet: boolean;
  netWorth: bigint;
  /** Of net worth: `result`, plus deposits, less withdrawals. */
  change: bigint;
  /** What the agent itself gained or lost, after all costs. */
  result: bigint;
  /** How much each line of the books has grown. */
  books: Books;
  placed: { count: number; staked: bigint };
  /** The largest gain or loss first. */
  settled: Pick<Bet, "market" | "title" | "side" | "verdict" | "staked" | "profit">[];
  /** To the prompt, the forecast notes and the rules. */
  changes: string[];
  /** What needs the operator now. */
  alerts: string[];
  paused: boolean;
  stops: Stop[];
};

/** Where a digest ends, and so where the next begins. */
type Bookmark = {
  /** In seconds. */
  at: number;
  netWorth: bigint;
  books: Partial<Books>;
  /** The newest ledger entry, and the newest version of the prompt and of the notes. */
  entry: number;
  prompt: number;
  notes: number;
  /** The keys of the changes to rules that have been told. */
  rules: string[];
};

export const bookmark = defineState<Bookmark>("digest");

const AUTHORS: Record<string, string> = {
  agent: "written by the agent",
  operator: "set by you",
  probation: "restored after a failed probation",
};

const RETIRERS = { agent: "by the agent", operator: "by you", record: "on its record" };

/** Only reads. `undefined` until the agent has looked at the chain. */
export async function readDigest(
  store: Subject,
): Promise<{ digest: Digest; end: Bookmark } | undefined> {
  const status = await getLastStatus(store);
  if (!status) return undefined;
  const start = await findStart(store);
  const entries = await getEntriesAfter(store, { id: start.entry });
  const prompts = await listPromptsAfter(store, start.prompt);
  const notes = (await listNotes(store)).filter(({ version }) => version > start.notes);
  const rules = (await listRules(store)).flatMap(listRuleChanges);
  const { alerts, paused, stops } = await summarise(store);

  const books = { ...status.books };
  for (const line of Object.keys(books) as (keyof Books)[]) books[line] -= start.books[line] ?? 0n;
  const stakes = entries.map((it) => it.yesCost + it.noCost).filter((cost) => cost > 0n);
  const traded = new Set(entries.flatMap(({ market }) => market ?? []));
  const size = ({ profit = 0n }: Pick<Bet, "profit">) => max(profit, -profit);
  const since = entries.reduce((first, { at }) => Math.min(first, at), start.at);
  const settled = (await listStakedPositions(store, { isOpen: false, since }))
    .filter(({ market }) => traded.has(market))
    .map((row) => {
      const { market, title, side, verdict, staked, profit } = toBet(row, status);
      return { market, title, side, verdict, staked, profit };
    })
    .sort((a, b) => Number(size(b) - size(a)));
  const changes = [
    ...describeVersions("The prompt is", prompts),
    ...describeVersions("The forecast notes are", notes),
    ...rules.flatMap(({ key, text }) => (start.rules.includes(key) ? [] : text)),
  ];
  const { trading: _, savings: __, ...flows } = books;
  const change = status.netWorth - start.netWorth;
  return {
    digest: {
      from: new Date(start.at * 1000),
      to: status.time,
      isQuiet: entries.length + changes.length === 0 && !Object.values(flows).some(Boolean),
      netWorth: status.netWorth,
      change,
      result: change - books.deposits + books.withdrawals,
      books,
      placed: { count: stakes.length, staked: sum(stakes) },
      settled,
      changes,
      alerts,
      paused,
      stops,
    },
    end: {
      at: status.time.getTime() / 1000,
      netWorth: status.netWorth,
      books: status.books,
      entry: entries[0]?.id ?? start.entry,
      prompt: Math.max(start.prompt, ...prompts.map(({ version }) => version)),
      notes: notes.at(-1)?.version ?? start.notes,
      rules: rules.map(({ key }) => key),
    },
  };
}

/** The first digest covers the agent's whole life. */
export async function findStart(store: Store): Promise<Bookmark> {
  const last = await bookmark.get(store);
  if (last) return last;
  const at = (await findWorth(store, 0))?.at ?? 0;
  return { at, netWorth: 0n, books: {}, entry: 0, prompt: 1, notes: 0, rules: [] };
}

function describeVersions(
  subject: string,
  versions: readonly { version: number; author: string }[],
): string[] {
  const [newest] = versions.toSorted((a, b) => b.version - a.version);
  if (!newest) return [];
  const often = versions.length > 1 ? ` (${versions.length} changes)` : "";
  return [
    `${subject} now at version ${newest.version}, ${AUTHORS[newest.author] ?? newest.author}${often}.`,
  ];
}

function listRuleChanges(stored: StoredRule): { key: string; text: string }[] {
  const { name, version, retiredBy } = stored;
  const [key, rule] = [`${name}@${version}`, `The rule ${asPlainText(name)}`];
  const saved = {
    key,
    text: `${rule} was ${version > 1 ? `rewritten, as version ${version}` : "saved"}.`,
  };
  if (retiredBy === null || retiredBy === "version") return [saved];
  return [saved, { key: `-${key}`, text: `${rule} was retired ${RETIRERS[retiredBy]}.` }];
}
