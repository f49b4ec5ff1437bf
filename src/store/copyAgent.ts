import type { Kysely } from "kysely";
import { isPostgres } from "./location.js";
import type { Tables } from "./schema.js";

type TableRow = Record<string, unknown>;

/** Rows of one table, by the database's own column names and without their `agent`. */
export type Chunk = { table: string; rows: TableRow[] };

/** SQLite lets one statement bind 32,766 values, so a table may have 65 columns. */
const ROWS_PER_CHUNK = 500;

/** Without plugins, names stay as introspection gives them. */
const bare = (db: Kysely<Tables>) =>
  db.withoutPlugins() as unknown as Kysely<Record<string, TableRow>>;

/** Every table that has an `agent` column. */
export async function listAgentTables(db: Kysely<Tables>): Promise<string[]> {
  const tables = await bare(db).introspection.getTables();
  const format = tables.find(({ name }) => name === "format");
  const ours = tables.filter(
    ({ columns, isView, schema }) =>
      !isView && schema === format?.schema && columns.some(({ name }) => name === "agent"),
  );
  return ours.map(({ name }) => name);
}

/** Hands `use` all of one agent's rows, as they are at one moment. Returns how many. */
export async function readAgent(
  db: Kysely<Tables>,
  { agent, use }: { agent: string; use(chunk: Chunk): Promise<void> },
): Promise<number> {
  const tables = await listAgentTables(db);
  let count = 0;
  // SQLite reads from one snapshot anyway, and has no words for asking for it.
  const plain = bare(db).transaction();
  const snapshot = isPostgres(db) ? plain.setIsolationLevel("repeatable read") : plain;
  // Either is a total order that holds for as long as the snapshot does.
  const order = isPostgres(db) ? "ctid" : "rowid";
  await snapshot.execute(async (from) => {
    for (const table of tables) {
      const query = from.selectFrom(table).selectAll().where("agent", "=", agent).orderBy(order);
      for (let offset = 0; ; offset += ROWS_PER_CHUNK) {
        const rows = await query.limit(ROWS_PER_CHUNK).offset(offset).execute();
        if (rows.length > 0) await use({ table, rows: rows.map(({ agent: _, ...row }) => row) });
        count += rows.length;
        if (rows.length < ROWS_PER_CHUNK) break;
      }
    }
  });
  return count;
}

export async function writeChunk(
  db: Kysely<Tables>,
  { agent, table, rows }: Chunk & { agent: string },
): Promise<void> {
  const owned = rows.map((row) => ({ ...row, agent }));
  await bare(db).insertInto(table).values(owned).execute();
}

export async function deleteAgentRows(
  db: Kysely<Tables>,
  { agent, tables }: { agent: string; tables: Iterable<string> },
): Promise<void> {
  for (const table of tables) await bare(db).deleteFrom(table).where("agent", "=", agent).execute();
}

/**
 * Copies one agent into another database of the same format, and counts its rows. They go to the
 * agent `as` (default: the same id), whose row in `agents` is the caller's to make.
 */
export function copyAgent(
  source: Kysely<Tables>,
  { agent, to, as = agent }: { agent: string; to: Kysely<Tables>; as?: string },
): Promise<number> {
  return readAgent(source, { agent, use: (chunk) => writeChunk(to, { ...chunk, agent: as }) });
}
