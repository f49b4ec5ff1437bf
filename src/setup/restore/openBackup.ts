import {
  chmodSync,
  copyFileSync,
  createReadStream,
  existsSync,
  mkdtempSync,
  rmSync,
} from "node:fs";
import { join } from "node:path";
import { text as readText } from "node:stream/consumers";
import { DamagedStoreError, describeError, TardigradeError, UsageError } from "../../errors.js";
import { type AgentLife, listLives } from "../../store/agents.js";
import { loadArchive } from "../../store/archive.js";
import { findDamage, readWorldFiles, type WorldFiles } from "../../store/backup.js";
import { openDatabase, type Store } from "../../store/store.js";

const SQLITE_MAGIC = "SQLite format 3\0";

export type SavedAgent = AgentLife & { files: WorldFiles };

type OpenBackup = { db: Store["db"]; agents: SavedAgent[]; close(): Promise<void> };

/**
 * A checked copy of a backup or an export, in the current format, in a new folder under `within`.
 * The file itself is only read.
 */
export async function openBackup(
  file: string,
  { within }: { within: string },
): Promise<OpenBackup> {
  const isStore = (await readStart(file)) === SQLITE_MAGIC;
  const folder = mkdtempSync(join(within, "restoring-"));
  const path = join(folder, "copy.db");
  let db: Store["db"] | undefined;
  async function close(): Promise<void> {
    await db?.destroy();
    rmSync(folder, { recursive: true, force: true });
  }

  try {
    const world = isStore ? undefined : await loadArchive(file, { into: path });
    // A store that was copied by hand has its newest rows in the log beside it.
    for (const suffix of isStore ? ["", "-wal"] : []) {
      if (!existsSync(file + suffix)) continue;
      copyFileSync(file + suffix, path + suffix);
      chmodSync(path + suffix, 0o600);
    }
    db = await openDatabase(path);
    const damage = await findDamage(db);
    if (damage) throw new Error(`It is damaged (${damage})`);
    const agents = [];
    for (const agent of await listLives(db))
      agents.push({ ...agent, files: world ?? (await readWorldFiles(db, agent.id)) });
    if (agents.length === 0) throw new Error("It holds no agent");
    return { db, agents, close };
  } catch (error) {
    await close();
    const isDamaged = error instanceof DamagedStoreError;
    if (error instanceof TardigradeError && !isDamaged) throw error;
    const why = isDamaged ? "It is damaged or cut short" : describeError(error);
    throw new UsageError(
      `${file} cannot be restored. ${why}. Nothing was changed. Use another file from \`tardigrade backup\` or \`tardigrade export --format jsonl\`.`,
    );
  }
}

async function readStart(file: string): Promise<string> {
  try {
    return await readText(createReadStream(file, { end: SQLITE_MAGIC.length - 1 }));
  } catch (error) {
    throw new UsageError(`Cannot read ${file} (${describeError(error)}).`);
  }
}
