import { findWaking, pageStoredWakings, type StoredWaking } from "../../memory/history/wakings.js";
import { isLeased, walletName } from "../../store/lease.js";
import type { Page, Paging } from "../../store/page.js";
import type { Subject } from "./openReports.js";

/** `state` is its outcome, or else `running` or `cut short`. */
export type WakingRow = StoredWaking & { state: string };

/** Newest first. */
export async function pageWakings(store: Subject, paging: Paging): Promise<Page<WakingRow>> {
  const running = await findRunning(store);
  const page = await pageStoredWakings(store, paging);
  return { ...page, rows: page.rows.map((row) => toRow(row, running)) };
}

export async function findWakingRow(store: Subject, id: number): Promise<WakingRow | undefined> {
  const running = await findRunning(store);
  const row = await findWaking(store, id);
  return row && toRow(row, running);
}

/**
 * The id of the newest waking, while a live process holds the wallet. Ask before reading the rows:
 * one that ends in between then has its outcome, and is not taken for cut short.
 */
async function findRunning(store: Subject): Promise<number> {
  if (!(await isLeased(store, walletName(store.network, store)))) return Infinity;
  return (await pageStoredWakings(store, { page: 1, size: 1 })).rows[0]?.id ?? 1;
}

function toRow(row: StoredWaking, running: number): WakingRow {
  return { ...row, state: row.outcome ?? (row.id >= running ? "running" : "cut short") };
}
