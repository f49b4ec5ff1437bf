import type { Tables } from "./schema.js";
import { appendRow, type Store, selectRows } from "./store.js";

/** Something that needs the operator. Its `key` names the condition, which is reported once. */
export type Alert = { key: string; text: string };

export const DIGEST_KEY = "digest";

/** Notes that a condition holds. Returns whether that is news. If not, its text is brought up to date. */
export function raiseAlert(store: Store, { key, text }: Alert): Promise<boolean> {
  return store.transaction(async (store) => {
    const update = updateAlerts(store, { text }).where("active", "=", 1).where("key", "=", key);
    if ((await update.executeTakeFirstOrThrow()).numUpdatedRows > 0n) return false;
    await appendRow(store, "alerts", { key, text, active: 1, raisedAt: Date.now(), delivered: 0 });
    return true;
  });
}

/** A digest is delivered as an alert is, but is no condition. */
export async function postDigest(store: Store, text: string): Promise<void> {
  const raisedAt = Date.now();
  await appendRow(store, "alerts", { key: DIGEST_KEY, text, active: 0, raisedAt, delivered: 0 });
}

/** Notes that a condition has passed, so that it is news if it comes back. */
export async function clearAlert(store: Store, key: string): Promise<void> {
  await updateAlerts(store, { active: 0 }).where("active", "=", 1).where("key", "=", key).execute();
}

/** The rows stay, since each channel remembers the number of the last one that it was sent. */
export async function dismissAlerts(store: Store): Promise<void> {
  await updateAlerts(store, { active: 0, delivered: 1 }).execute();
}

export function getActiveAlerts(store: Store): Promise<Alert[]> {
  return selectAlerts(store).where("active", "=", 1).execute();
}

/** Those that some channel has yet to accept, oldest first. */
export function listUndelivered(store: Store): Promise<(Alert & { id: number; active: number })[]> {
  return selectAlerts(store).select(["id", "active"]).where("delivered", "=", 0).execute();
}

export async function markDelivered(store: Store, ids: readonly number[]): Promise<void> {
  if (ids.length > 0) await updateAlerts(store, { delivered: 1 }).where("id", "in", ids).execute();
}

function selectAlerts(store: Store) {
  return selectRows(store, "alerts").select(["key", "text"]).orderBy("id");
}

function updateAlerts({ db, agent }: Store, changes: Partial<Tables["alerts"]>) {
  return db.updateTable("alerts").set(changes).where("agent", "=", agent);
}
