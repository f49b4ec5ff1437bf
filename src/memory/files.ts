import { RefusalError } from "../errors.js";
import { type Store, selectRows } from "../store/store.js";
import { toStorable } from "../store/text.js";
import { readChainClock } from "./clock.js";
import { forget, remember } from "./remember.js";

/** `size` is in bytes of UTF-8, and `changedAt` in milliseconds of the wall clock. */
export type StoredFile = { name: string; size: number; changedAt: number };

const MAX_FILES = 100;
const MAX_TOTAL_BYTES = 1_000_000;
const MAX_NAME_LENGTH = 100;
const NAMES_SHOWN = 10;

export function listFiles(store: Store): Promise<StoredFile[]> {
  return selectRows(store, "files").select(["name", "size", "changedAt"]).orderBy("name").execute();
}

export async function readFile(store: Store, { name }: { name: string }): Promise<string> {
  assertName(name);
  const content = await findContent(store, name);
  if (content !== undefined) return content;
  const files = (await listFiles(store)).sort((a, b) => b.changedAt - a.changedAt);
  const others = files.length > 0 ? `The latest are ${showNames(files)}.` : "There are none yet.";
  throw new RefusalError(`There is no file ${JSON.stringify(name)}. ${others}`);
}

/** A name is only a key in the store, and reaches no disk. A file left empty is deleted. */
export async function writeFile(
  store: Store,
  options: { name: string; content: string; append?: boolean | undefined },
): Promise<Pick<StoredFile, "name" | "size">> {
  const { name, append } = options;
  assertName(name);
  return store.transaction(async (store) => {
    const { db, agent } = store;
    const before = append ? await findContent(store, name) : undefined;
    const content = (before ?? "") + toStorable(options.content);
    const size = Buffer.byteLength(content);
    if (size === 0) {
      await db.deleteFrom("files").where("agent", "=", agent).where("name", "=", name).execute();
      await forget(store, { kind: "file", name });
      return { name, size };
    }

    const others = (await listFiles(store)).filter((file) => file.name !== name);
    assertRoom(size, others);
    const file = { content, size, changedAt: Date.now() };
    await db
      .insertInto("files")
      .values({ agent, name, ...file })
      .onConflict((conflict) => conflict.columns(["agent", "name"]).doUpdateSet(file))
      .execute();
    const text = `${name}: ${content}`;
    await remember(store, { kind: "file", name, part: 0, at: await readChainClock(store), text });
    return { name, size };
  });
}

function assertName(name: string): void {
  if (name.trim() && name.length <= MAX_NAME_LENGTH && !/[\p{Cc}\p{Cs}\p{Zl}\p{Zp}]/u.test(name))
    return;
  throw new RefusalError(
    `A file's name is one line of 1 to ${MAX_NAME_LENGTH} plain characters, such as "notes.md".`,
  );
}

function assertRoom(size: number, others: StoredFile[]): void {
  const largest = showNames(others.toSorted((a, b) => b.size - a.size));
  const remedy = `delete a file by writing "" to it. The largest are ${largest}.`;
  if (others.length >= MAX_FILES)
    throw new RefusalError(`The limit is ${MAX_FILES} files. Add to one of them, or ${remedy}`);
  const excess = others.reduce((total, file) => total + file.size, size) - MAX_TOTAL_BYTES;
  if (excess <= 0) return;
  throw new RefusalError(
    `All files together may hold ${MAX_TOTAL_BYTES} bytes, and this is ${excess} too many. Write less${others.length > 0 ? `, or ${remedy}` : "."}`,
  );
}

function showNames(files: StoredFile[]): string {
  return files
    .slice(0, NAMES_SHOWN)
    .map(({ name }) => JSON.stringify(name))
    .join(", ");
}

async function findContent(store: Store, name: string): Promise<string | undefined> {
  const query = selectRows(store, "files").select("content").where("name", "=", name);
  return (await query.executeTakeFirst())?.content;
}
