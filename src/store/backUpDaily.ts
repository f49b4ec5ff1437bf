import { existsSync } from "node:fs";
import { join } from "node:path";
import { writeWhole } from "../utils/writeWhole.js";
import { writeArchive } from "./archive.js";
import {
  backUp,
  findStoreFile,
  listBackups,
  nameToday,
  prepareFolder,
  removeOlder,
} from "./backup.js";
import { isPostgres } from "./location.js";
import type { Store } from "./store.js";

/** Makes today's backup, unless there is one. On Postgres that is an export, and takes a `BACKUP_DIR`. */
export async function backUpDaily(
  store: Store,
  settings: Parameters<typeof prepareFolder>[0],
): Promise<void> {
  const path = await findStoreFile(store.db);
  if (path) backUp(path, "daily", settings.BACKUP_DIR);
  if (!settings.BACKUP_DIR || !isPostgres(store.db)) return;

  // Agents that share a database may share the folder too.
  const [folder, ending] = [prepareFolder(settings), `${store.agent}.jsonl`];
  const file = join(folder, `${nameToday()}.${ending}`);
  if (existsSync(file)) return;
  await writeWhole(file, (write) => writeArchive(store, write));
  removeOlder(file, { kind: "daily", own: listBackups(folder, ending) });
}
