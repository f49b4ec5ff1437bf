import { RefusalError, TardigradeError, UsageError } from "../errors.js";
import type { Tables } from "../store/schema.js";
import { defineState } from "../store/state.js";
import type { Store } from "../store/store.js";
import { assertStorable, dropsMost, replaceOnce } from "./promptText.js";

/** One version of the agent's own part of its system prompt. Versions never change. */
export type StoredPrompt = {
  version: number;
  text: string;
  /** `birth`, `agent`, `operator` or `probation`. */
  author: string;
  /** The id of the waking that wrote it, if one did. */
  waking: number | null;
  /** Where the text came from, such as "rollback to version 2". */
  note: string | null;
  /** Wall-clock time, in milliseconds. */
  createdAt: number;
};

/** `replaced` is a version that gave way to another before it had passed or failed. */
export type PromptStanding = Tables["prompts"]["standing"];

export type Authorship = { author: "agent" | "operator"; waking?: number | undefined };

const frozenState = defineState<boolean>("promptFrozen");
const bornToStudy = defineState<boolean>("bornToStudy");

/** The current prompt. An agent that has none is born with `text` as version 1. */
export async function ensurePrompt(
  store: Store,
  { text }: { text: string },
): Promise<StoredPrompt> {
  return (
    (await findPrompt(store)) ??
    store.transaction(async (store) => {
      const latest = await findPrompt(store);
      if (!latest) await bornToStudy.set(store, true);
      return latest ?? insert(store, { version: 1, text, author: "birth" });
    })
  );
}

/** False for an agent born in format 1, whose prompt expects to be woken for every new market. */
export async function isBornToStudy(store: Store): Promise<boolean> {
  return (await bornToStudy.get(store)) ?? false;
}

/** The prompt at `version`, by default the current one. */
export async function getPrompt(
  store: Store,
  { version }: { version?: number | undefined } = {},
): Promise<StoredPrompt> {
  const latest = await findPrompt(store);
  if (!latest) throw new TardigradeError("This agent has no prompt yet. Run it once.");
  if (version === undefined) return latest;
  if (!Number.isInteger(version) || version < 1 || version > latest.version)
    throw new UsageError(
      `There is no prompt version ${version}. Choose from 1 to ${latest.version}.`,
    );
  return selectPrompts(store).where("version", "=", version).executeTakeFirstOrThrow();
}

/** Every version, oldest first. */
export async function listPrompts(
  store: Store,
): Promise<(StoredPrompt & { standing: PromptStanding })[]> {
  return selectPrompts(store).select("standing").orderBy("version").execute();
}

/** The versions that came after `version`, oldest first. */
export function listPromptsAfter(store: Store, version: number): Promise<StoredPrompt[]> {
  return selectPrompts(store).where("version", ">", version).orderBy("version").execute();
}

/** The operator's last version, or else the first. */
export async function getOriginVersion(store: Store): Promise<number> {
  const set = selectPrompts(store).where("author", "=", "operator").orderBy("version", "desc");
  return (await set.limit(1).executeTakeFirst())?.version ?? 1;
}

/** Replaces the whole text. The agent must `confirm` a rewrite that drops most of a long one. */
export async function rewritePrompt(
  store: Store,
  { text, confirm, ...authorship }: Authorship & { text: string; confirm?: boolean | undefined },
): Promise<StoredPrompt> {
  return revise(store, authorship, (current) => {
    assertStorable(text);
    if (authorship.author === "agent" && !confirm && dropsMost(current, text)) {
      throw new RefusalError(
        `This would drop most of your prompt's ${current.length} characters, and you would forget them. Change a part with EditMySystemPrompt, or call again with confirm set to true.`,
      );
    }
    return text;
  });
}

/** Replaces the one place where `find` stands, literally. An empty `find` appends a line. */
export async function editPrompt(
  store: Store,
  { find, replace, ...authorship }: Authorship & { find: string; replace: string },
): Promise<StoredPrompt> {
  return revise(store, authorship, (current) => {
    const text = replaceOnce(current, { find, replace });
    assertStorable(text);
    if (authorship.author === "agent" && dropsMost(current, text)) {
      throw new RefusalError(
        "This edit would drop most of your prompt. Change a smaller part, or call UpdateMySystemPrompt with confirm set to true.",
      );
    }
    return text;
  });
}

/** The operator's undo: a new version with the text of an old one. */
export async function rollbackPrompt(
  store: Store,
  { version }: { version: number },
): Promise<StoredPrompt> {
  const { text } = await getPrompt(store, { version });
  return revise(store, { author: "operator", note: `rollback to version ${version}` }, () => text);
}

/** The newest version that is not on probation and has not failed it. */
export async function getLastGoodPrompt(store: Store): Promise<StoredPrompt> {
  return selectPrompts(store)
    .where("standing", "=", "good")
    .orderBy("version", "desc")
    .limit(1)
    .executeTakeFirstOrThrow();
}

/** Ends the probation of `version`, and of those that it has replaced. */
export async function passPrompt(store: Store, { version }: { version: number }): Promise<void> {
  await settle(store, "replaced").where("version", "<", version).execute();
  await settle(store, "good").where("version", "=", version).execute();
}

/** Fails every version on probation, and brings the last good text back as a new one. */
export async function restorePrompt(store: Store, { why }: { why: string }): Promise<StoredPrompt> {
  return store.transaction(async (store) => {
    const { version, text } = await getLastGoodPrompt(store);
    await settle(store, "rolled back").execute();
    return insert(store, {
      version: (await getPrompt(store)).version + 1,
      text,
      author: "probation",
      note: `back to version ${version}: ${why}`,
    });
  });
}

function settle({ db, agent }: Store, standing: PromptStanding) {
  return db
    .updateTable("prompts")
    .set({ standing })
    .where("agent", "=", agent)
    .where("standing", "=", "probation");
}

/** While its prompt is frozen the agent cannot change it, nor its forecast notes. The operator still can. */
export async function freezePrompt(store: Store, { frozen }: { frozen: boolean }): Promise<void> {
  await store.transaction((store) => frozenState.set(store, frozen));
}

export async function isPromptFrozen(store: Store): Promise<boolean> {
  return (await frozenState.get(store)) ?? false;
}

/** Reads and writes in one transaction, so that of two changes at once neither is lost. */
function revise(
  store: Store,
  origin: Authorship & { note?: string },
  change: (current: string) => string,
): Promise<StoredPrompt> {
  return store.transaction(async (store) => {
    if (origin.author === "agent" && (await isPromptFrozen(store)))
      throw new RefusalError("Your operator has frozen your prompt. Carry on without changing it.");
    const current = await getPrompt(store);
    const text = change(current.text);
    // What the operator sets is theirs, even if the agent wrote the same words first.
    if (origin.author === "operator") {
      await (text === current.text
        ? passPrompt(store, current)
        : settle(store, "replaced").execute());
    }
    if (text === current.text) return current;
    return insert(store, { ...origin, version: current.version + 1, text });
  });
}

type Draft = Pick<StoredPrompt, "version" | "text" | "author"> & {
  waking?: number | undefined;
  note?: string;
};

async function insert(
  { db, agent }: Store,
  { version, text, author, waking, note }: Draft,
): Promise<StoredPrompt> {
  assertStorable(text);
  const prompt = {
    version,
    text,
    author,
    waking: waking ?? null,
    note: note ?? null,
    createdAt: Date.now(),
  };
  await db
    .insertInto("prompts")
    .values({ agent, ...prompt, standing: author === "agent" ? "probation" : "good" })
    .execute();
  return prompt;
}

/** The current prompt, unless the agent has yet to be born. */
export function findPrompt(store: Store): Promise<StoredPrompt | undefined> {
  return selectPrompts(store).orderBy("version", "desc").limit(1).executeTakeFirst();
}

function selectPrompts({ db, agent }: Store) {
  return db
    .selectFrom("prompts")
    .select(["version", "text", "author", "waking", "note", "createdAt"])
    .where("agent", "=", agent);
}
