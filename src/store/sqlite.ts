import { existsSync, linkSync, mkdirSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";
import { type Dialect, type SqliteDatabase, SqliteDialect } from "kysely";
import { DamagedStoreError, describeError, TardigradeError } from "../errors.js";
import { toColumnValue } from "./text.js";

const PAGE_BYTES = 4096;
/** `SQLITE_FULL`, `SQLITE_IOERR_WRITE` and `SQLITE_IOERR_SHMSIZE`. */
const FAILED_WRITES: unknown[] = [13, 778, 4874];

/** A connection that waits for another process's write to end. */
export function connectSqlite(path: string): DatabaseSyncInstance {
  return new DatabaseSync(path, { timeout: 15_000 });
}

/** Opens the SQLite file at `path`, or `:memory:`, creating it only where nothing was before. */
export function sqliteDialect(path: string): Dialect {
  function explain(error: unknown): unknown {
    const reason = describeError(error);
    // A quota, or a limit on a file's size, comes as a failed write and not as a full disk.
    if (FAILED_WRITES.includes((error as { sqliteExtendedCode?: number }).sqliteExtendedCode)) {
      return new TardigradeError(
        `The store ${path} cannot be written (${reason}). Its disk is probably full: free some space, and keep the store as it is.`,
      );
    }
    const isDamage = /malformed|not a database|unable to open|disk I\/O/i.test(reason);
    return isDamage ? new DamagedStoreError(path, reason) : error;
  }

  if (path !== ":memory:") ensureFile(path);
  let database: DatabaseSyncInstance;
  try {
    database = connectSqlite(path);
    // A payment's journal row must be on the disk, not in its cache, before the broadcast.
    database.exec("pragma synchronous = full");
  } catch (error) {
    const known = explain(error);
    throw known === error ? new DamagedStoreError(path, describeError(error)) : known;
  }

  // Preparing costs more than running, and the driver frees a statement only when it is collected.
  const statements = new Map<string, ReturnType<SqliteDatabase["prepare"]>>();
  const guarded =
    <input, output>(run: (input: input) => output) =>
    (input: input): output => {
      try {
        return run(input);
      } catch (error) {
        statements.clear();
        throw explain(error);
      }
    };
  const prepare = guarded((text: string) => {
    const known = statements.get(text);
    if (known) return known;
    // The driver takes Postgres's `$1` for a name, and SQLite's own `?1` for a position.
    const statement = database.prepare(text.replace(/\$(?=\d)/g, "?"));
    const wrapped = {
      reader: statement.columns().length > 0,
      all: guarded((values: readonly unknown[]) => statement.all(...toValues(values))),
      run: guarded((values: readonly unknown[]) =>
        // On a full disk SQLite has rolled back already, and an error here would hide that one.
        text === "rollback" && !database.isTransaction
          ? { changes: 0, lastInsertRowid: 0 }
          : statement.run(...toValues(values)),
      ),
      iterate: (values: readonly unknown[]) => statement.iterate(...toValues(values)),
    };
    if (statements.size >= 500) statements.clear();
    statements.set(text, wrapped);
    return wrapped;
  });
  const close = () => {
    // Statements keep the file open until they are collected, and a copy of it should be whole now.
    try {
      database.exec("pragma busy_timeout = 0; pragma wal_checkpoint(truncate)");
    } catch {
      // Another process is using it, and will fold the log in when it closes.
    }
    database.close();
  };
  return new SqliteDialect({ database: { prepare, close } });
}

const toValues = (values: readonly unknown[]) => values.map(toColumnValue);

/** SQLite takes an empty file for a new database. Ours appear whole, so an empty one was cut. */
function ensureFile(path: string): void {
  const hasLog = (statSync(`${path}-wal`, { throwIfNoEntry: false })?.size ?? 0) > 0;
  if (existsSync(path)) {
    // SQLite would fill in the missing end of a page with zeros, unless the log has that page.
    const { size } = statSync(path);
    if (size < PAGE_BYTES || (size % PAGE_BYTES !== 0 && !hasLog))
      throw new DamagedStoreError(path, "the file was cut short");
    return;
  }
  if (hasLog) throw new DamagedStoreError(path, "the file is gone, but its -wal file remains");

  mkdirSync(dirname(path), { recursive: true });
  const draft = `${path}.${process.pid}.new`;
  const database = connectSqlite(draft);
  database.exec("pragma journal_mode = wal");
  database.close();
  try {
    linkSync(draft, path);
  } catch (error) {
    if (!existsSync(path)) throw error;
  } finally {
    for (const suffix of ["", "-wal", "-shm"]) rmSync(draft + suffix, { force: true });
  }
}
