import { randomBytes } from "node:crypto";
import {
  closeSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import type { DatabaseSyncInstance } from "@photostructure/sqlite";
import { type Kysely, sql } from "kysely";
import { UsageError } from "../errors.js";
import { HOUR } from "../utils/time.js";
import { isPostgres } from "./location.js";
import { connectSqlite } from "./sqlite.js";

/** How many of each kind are kept. The operator's own, and what a restore replaced, stay for good. */
const KEPT = { daily: 5, "before-upgrade": 3, "before-restore": Infinity, manual: Infinity };

type BackupKind = keyof typeof KEPT;
type BackupSettings = { DATA_DIR: string; BACKUP_DIR?: string | undefined };

/** The files of a play-money agent's world, by name and in base 64. */
export type WorldFiles = Record<string, string>;

/** The file that a database is in. There is none on Postgres or in memory. */
export async function findStoreFile<tables>(db: Kysely<tables>): Promise<string | undefined> {
  if (isPostgres(db)) return undefined;
  const { rows } = await sql<{ file: string }>`pragma database_list`.execute(db);
  return rows[0]?.file || undefined;
}

/** The folder of backups beside the store at `path`. */
export function backupFolder(path: string): string {
  return join(dirname(path), "backups");
}

/** The folder that backups go to. The operator's own is never made: its disk may not be mounted. */
export function prepareFolder({ DATA_DIR, BACKUP_DIR }: BackupSettings): string {
  const folder = BACKUP_DIR ?? join(DATA_DIR, "backups");
  if (BACKUP_DIR === undefined) mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (isFolder(folder)) return folder;
  throw new UsageError(`BACKUP_DIR, ${folder}, is not a folder. Mount its disk, or make it.`);
}

/** Where a copy goes if it is made now. */
export function placeBackup(settings: BackupSettings, kind: BackupKind, ending = "db"): string {
  const now = new Date().toISOString().replaceAll(":", "");
  return join(prepareFolder(settings), `${kind}-${now}.${ending}`);
}

/** The paths of the copies in `folder`, newest first. */
export function listBackups(folder: string, ending = "db"): string[] {
  const stamp = (name: string) => name.match(`\\d{4}-[\\d.TZ-]+(?=\\.${ending}$)`)?.[0] ?? "";
  return (isFolder(folder) ? readdirSync(folder) : [])
    .filter(stamp)
    .sort((a, b) => (stamp(a) < stamp(b) ? 1 : -1))
    .map((name) => join(folder, name));
}

function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

/** What the names of today's daily backups start with. */
export function nameToday(): string {
  return `daily-${new Date().toISOString().slice(0, 10)}`;
}

/**
 * Copies the store, unless the day's copy is there. Only then do old
 * ones go, and never one with an agent that the store lacks.
 */
export function backUp(path: string, kind: BackupKind, BACKUP_DIR?: string): string {
  let file = placeBackup({ DATA_DIR: dirname(path), BACKUP_DIR }, kind);
  const folder = dirname(file);
  const listOwn = (prefix: string) =>
    listBackups(folder).filter((it) => basename(it).startsWith(prefix) && supersedes(path, it));
  if (kind === "daily") {
    const [todays] = listOwn(nameToday());
    if (todays) return todays;
    // Another store's may have that name.
    const byDay = join(folder, `${nameToday()}.db`);
    if (!existsSync(byDay)) file = byDay;
  }
  copyStore(path, { to: file });
  removeOlder(file, { kind, own: listOwn(`${kind}-`) });
  return file;
}

/** Removes those of `own`, newest first, that `file` has made too old, and any draft that a kill has left. */
export function removeOlder(
  file: string,
  { kind, own }: { kind: BackupKind; own: string[] },
): void {
  const drafts = readdirSync(dirname(file))
    .filter((name) => /\.(db\.\w{8}\.draft(-journal)?|jsonl\.\w{8}\.tmp)$/.test(name))
    .map((name) => join(dirname(file), name));
  const isLeft = (draft: string) =>
    (statSync(draft, { throwIfNoEntry: false })?.mtimeMs ?? 0) < Date.now() - HOUR * 1000;
  // One from the future takes no place of these. It is kept, since the wrong clock may be today's.
  for (const old of [...own.slice(own.indexOf(file) + KEPT[kind]), ...drafts.filter(isLeft)])
    rmSync(old, { force: true });
}

/** Whether the store at `path` has every agent that `copy` has. False if that cannot be read. */
export function supersedes(path: string, copy: string): boolean {
  // A restore gives an agent a new id, and keeps these two. One with no prompt has never been started.
  const query = `select address || created_at as birth from agents
    where exists (select 1 from prompts where agent = agents.id)`;
  const listBirths = (file: string): string[] =>
    statSync(file).size === 0
      ? []
      : withFile(file, (it) => it.prepare(query).all()).map(({ birth }) => birth);
  try {
    const present = listBirths(path);
    return listBirths(copy).every((birth) => present.includes(birth));
  } catch {
    return false;
  }
}

/**
 * Writes the store as it is at one moment, whoever else is writing to it. `to` appears whole and
 * checked, or not at all. `files` are the world of `agent`.
 */
export function copyStore(
  path: string,
  { to, agent, files = {} }: { to: string; agent?: string | undefined; files?: WorldFiles },
): void {
  const draft = `${to}.${randomBytes(4).toString("hex")}.draft`;
  const handle = openSync(draft, "wx", 0o600);
  try {
    withFile(path, (store) => store.exec(`vacuum into '${draft.replaceAll("'", "''")}'`));
    withFile(draft, (copy) => {
      for (const [name, content] of Object.entries(files)) {
        copy.exec("create table if not exists world_files (path text, content text)");
        copy.prepare("insert into world_files values (?, ?)").run(`${agent}/${name}`, content);
      }
      const verdict = copy.prepare("pragma quick_check(1)").get().quick_check;
      if (verdict !== "ok") throw new Error(`the copy is not whole: ${verdict}`);
    });
    fsyncSync(handle);
    renameSync(draft, to);
  } finally {
    closeSync(handle);
    for (const suffix of ["", "-journal"]) rmSync(draft + suffix, { force: true });
  }
}

/** The `files` that a backup was made with for `agent`. */
export async function readWorldFiles<tables>(
  db: Kysely<tables>,
  agent: string,
): Promise<WorldFiles> {
  const found = await sql`select 1 from sqlite_master where name = 'world_files'`.execute(db);
  if (found.rows.length === 0) return {};
  const query = sql<{ path: string; content: string }>`select path, content from world_files`;
  const { rows } = await query.execute(db);
  const own = rows.flatMap(({ path, content }) => {
    const [, id, name] = /^(\w+)\/(\w[\w.-]*)$/.exec(path) ?? [];
    return id === agent ? [[name, content]] : [];
  });
  return Object.fromEntries(own);
}

/** What SQLite finds wrong with its file, if anything. It reads all of it. */
export async function findDamage<tables>(db: Kysely<tables>): Promise<string | undefined> {
  if (isPostgres(db)) return undefined;
  const { rows } = await sql<Record<string, string>>`pragma integrity_check(1)`.execute(db);
  const [verdict] = Object.values(rows[0] ?? {});
  return verdict === "ok" ? undefined : `${verdict}`;
}

/** On a connection of its own, so that a failure of the copy is not taken for damage to the store. */
function withFile<result>(path: string, use: (database: DatabaseSyncInstance) => result): result {
  const database = connectSqlite(path);
  try {
    return use(database);
  } finally {
    database.close();
  }
}
