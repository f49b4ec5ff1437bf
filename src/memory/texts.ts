import { RefusalError } from "../errors.js";
import type { Tables } from "../store/schema.js";
import { defineState } from "../store/state.js";
import { type Store, selectRows } from "../store/store.js";

/** One version of a text that the agent may rewrite. The highest is in force. */
export type TextVersion = Omit<Tables["prompts"], "agent" | "name" | "standing" | "failure">;

/** How a version has fared, which is all that ever changes about it. */
type TextStanding = Pick<Tables["prompts"], "standing" | "failure">;

export type Authorship = { author: "agent" | "operator"; waking?: number | undefined };

type Name = Tables["prompts"]["name"];
type TextOrigin = Pick<TextVersion, "author"> & { waking?: number | undefined; note?: string };

/** What every text is before its first version. */
export const UNWRITTEN: TextVersion = {
  version: 0,
  text: "",
  author: "birth",
  waking: null,
  note: null,
  createdAt: 0,
};

/** In characters, of about 4 to a token. Every request pays for the one, every forecast for the other. */
const MAX_LENGTH: Record<Name, number> = { prompt: 4000, notes: 1000 };

const frozen = defineState<boolean>("promptFrozen", false);

/** The newest version that matches. */
export function findVersion(
  store: Store,
  match: { name: Name } & Partial<Pick<Tables["prompts"], "version" | "author" | "standing">>,
): Promise<TextVersion | undefined> {
  return selectVersions(store)
    .where((row) => row.and(match))
    .orderBy("version", "desc")
    .limit(1)
    .executeTakeFirst();
}

/** Oldest first. */
export function listVersions(
  store: Store,
  { name, after = 0 }: { name: Name; after?: number },
): Promise<(TextVersion & TextStanding)[]> {
  return selectVersions(store)
    .select(["standing", "failure"])
    .where("name", "=", name)
    .where("version", ">", after)
    .orderBy("version")
    .execute();
}

/**
 * Stores what `change` makes of the text, unless that is the same. It reads and writes in one
 * transaction, so that of two changes at once neither is lost.
 */
export function reviseText(
  store: Store,
  { name, ...origin }: TextOrigin & { name: Name },
  change: (current: string, store: Store) => string | Promise<string>,
): Promise<TextVersion> {
  return store.transaction(async (store) => {
    if (origin.author === "agent") await assertNotFrozen(store, name);
    const current = (await findVersion(store, { name })) ?? UNWRITTEN;
    const text = await change(current.text, store);
    const version = current.version + Number(text !== current.text);
    // What the operator sets is theirs, even if the agent wrote the same words first.
    if (origin.author === "operator") await passVersion(store, { name, version });
    if (text === current.text) return current;
    const { author, waking = null, note = null } = origin;
    const next = { version, text, author, waking, note, createdAt: Date.now() };
    const standing = author === "agent" ? "probation" : "good";
    await store.db
      .insertInto("prompts")
      .values({ ...next, agent: store.agent, name, standing, failure: null })
      .execute();
    return next;
  });
}

/** Ends the probation of `version`, and of those that it has replaced. */
export async function passVersion(
  store: Store,
  { name, version }: { name: Name; version: number },
): Promise<void> {
  const tried = updateVersions(store, name).where("standing", "=", "probation");
  await tried.set({ standing: "replaced" }).where("version", "<", version).execute();
  await tried.set({ standing: "good" }).where("version", "=", version).execute();
}

/** Fails the versions after `good`, and brings its text back as a new one. Call it in a transaction. */
export async function restoreVersion(
  store: Store,
  { name, good, failure }: { name: Name; good: TextVersion; failure: string },
): Promise<TextVersion> {
  await updateVersions(store, name)
    .set({ standing: "rolled back", failure })
    .where("version", ">", good.version)
    .where("standing", "!=", "rolled back")
    .execute();
  const note = `back to version ${good.version}: ${failure}`;
  return reviseText(store, { name, author: "probation", note }, () => good.text);
}

export function assertFits(name: Name, { length }: string): void {
  const limit = MAX_LENGTH[name];
  if (length <= limit) return;
  throw new RefusalError(
    `The ${name} would be ${length} characters, and the limit is ${limit}. Cut at least ${length - limit}.`,
  );
}

/** While frozen, the agent cannot change its prompt, its notes, its code or its timers. The operator still can. */
export function setFrozen(store: Store, value: boolean): Promise<void> {
  return frozen.update(store, () => value);
}

export const isFrozen: (store: Store) => Promise<boolean> = frozen.get;

export async function assertNotFrozen(
  store: Store,
  name: Name | "rules" | "functions" | "timers",
): Promise<void> {
  if (await isFrozen(store))
    throw new RefusalError(`Your operator has frozen your ${name}. Carry on without a change.`);
}

function selectVersions(store: Store) {
  const columns = ["version", "text", "author", "waking", "note", "createdAt"] as const;
  return selectRows(store, "prompts").select(columns);
}

function updateVersions({ db, agent }: Store, name: Name) {
  return db.updateTable("prompts").where("agent", "=", agent).where("name", "=", name);
}
