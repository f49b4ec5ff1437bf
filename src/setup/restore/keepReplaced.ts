import { existsSync, renameSync } from "node:fs";
import { BusyError, DamagedStoreError, describeError, TardigradeError } from "../../errors.js";
import { nameStore } from "../../networks/agentStore.js";
import type { Settings } from "../../settings/load.js";
import { listAgents } from "../../store/agents.js";
import { writeArchive } from "../../store/archive.js";
import { backUp, findDamage, placeBackup } from "../../store/backup.js";
import { isLeased, walletName } from "../../store/lease.js";
import { isPostgresUrl } from "../../store/location.js";
import { openDatabase, type Store, toStore } from "../../store/store.js";
import { writeWhole } from "../../utils/writeWhole.js";

/** `undefined` for a store that is gone, or is damaged and free to be set aside. */
export async function openIfWhole(location: string): Promise<Store["db"] | undefined> {
  if (!isPostgresUrl(location) && !existsSync(location)) return undefined;
  let db: Store["db"] | undefined;
  try {
    db = await openDatabase(location);
    if (!(await findDamage(db).catch(describeError))) return db;
    for (const { name, network, ...agent } of await listAgents(db)) {
      if (await isLeased(toStore(db, agent), walletName(network, agent)))
        throw new BusyError(`A process holds the wallet of "${name}". Stop it, then restore.`);
    }
  } catch (error) {
    if (!(error instanceof DamagedStoreError)) {
      await db?.destroy();
      throw error;
    }
  }
  await db?.destroy();
  return undefined;
}

/** Moves what is left of a damaged store among the backups beside it. */
export function setAside(settings: Settings): string | undefined {
  const path = nameStore(settings);
  const suffixes = ["", "-wal", "-shm"].filter((suffix) => existsSync(path + suffix));
  if (suffixes.length === 0) return undefined;
  const kept = placeBackup({ DATA_DIR: settings.DATA_DIR }, "before-restore", "damaged.db");
  for (const suffix of suffixes) renameSync(path + suffix, kept + suffix);
  return kept + suffixes[0];
}

/** Backs up an agent that is about to be replaced, in `DATA_DIR`, and says where. */
export async function keepReplaced(settings: Settings, store: Store): Promise<string> {
  const { DATA_DIR, DATABASE_URL } = settings;
  try {
    if (!DATABASE_URL) return backUp(nameStore(settings), "before-restore");
    const file = placeBackup({ DATA_DIR }, "before-restore", "jsonl");
    await writeWhole(file, (write) => writeArchive(store, write));
    return file;
  } catch (cause) {
    throw new TardigradeError(
      `What would be replaced cannot be kept (${describeError(cause)}), so nothing was changed. Make room in ${DATA_DIR}.`,
      { cause },
    );
  }
}
