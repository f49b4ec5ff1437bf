import { type Kysely, sql } from "kysely";
import type { Tables } from "./schema.js";

type Row = Record<string, unknown>;
type AnyDatabase = Kysely<Record<string, Row>>;

/** Within what SQLite and Postgres let one statement bind. */
const VALUES_PER_CHUNK = 10_000;

/**
 * Copies one agent's rows, as they are at one moment, from every table with an `agent` column into
 * another database of the same format. They go to the agent `as` (default: the same id), whose row
 * in `agents` is the caller's to make. All or nothing.
 */
export async function copyAgent(
  source: Kysely<Tables>,
  { agent, to, as = agent }: { agent: string; to: Kysely<Tables>; as?: string },
): Promise<void> {
  // Without plugins, names stay as introspection gives them.
  const bare = (db: Kysely<Tables>) => db.withoutPlugins() as unknown as AnyDatabase;
  const tables = await bare(source).introspection.getTables();
  const isSqlite = await sql`select sqlite_version()`.execute(source).then(
    () => true,
    () => false,
  );
  // SQLite reads from one snapshot anyway, and has no words for asking for it.
  const reading = bare(source).transaction();
  const snapshot = isSqlite ? reading : reading.setIsolationLevel("repeatable read");

  await snapshot.execute((from) =>
    bare(to)
      .transaction()
      .execute(async (into) => {
        for (const { name, columns, isView } of tables) {
          if (isView || !columns.some((column) => column.name === "agent")) continue;
          const size = Math.floor(VALUES_PER_CHUNK / columns.length);
          // Either is a total order that holds for as long as the snapshot does.
          const query = from
            .selectFrom(name)
            .selectAll()
            .where("agent", "=", agent)
            .orderBy(isSqlite ? "rowid" : "ctid")
            .limit(size);
          for (let offset = 0; ; offset += size) {
            const rows = await query.offset(offset).execute();
            const copies = rows.map((row) => ({ ...row, agent: as }));
            if (rows.length > 0) await into.insertInto(name).values(copies).execute();
            if (rows.length < size) break;
          }
        }
      }),
  );
}
