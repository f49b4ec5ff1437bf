import { type Kysely, sql } from "kysely";
import { describeError, TardigradeError } from "../errors.js";
import { backUp, findStoreFile } from "./backup.js";
import { createCore } from "./migrations/core.js";
import { createForecastNotes } from "./migrations/forecastNotes.js";
import { convertLedger } from "./migrations/format3/ledger.js";
import { convertStates } from "./migrations/format3/states.js";
import { linkSteps } from "./migrations/format3/steps.js";
import { extendTables } from "./migrations/format3/tables.js";
import { convertTexts } from "./migrations/format3/texts.js";
import { createHistory } from "./migrations/history.js";
import { addHoldings } from "./migrations/holdings.js";
import { createMarkets } from "./migrations/markets.js";
import { createMemory } from "./migrations/memory.js";
import { createMoney } from "./migrations/money.js";
import { createPastMarkets } from "./migrations/pastMarkets.js";
import { createRules } from "./migrations/rules.js";
import { addSafeToLedger } from "./migrations/safe.js";

/** A store's format version is how many of these it has had. Released ones never change. */
const migrations: ((db: Kysely<unknown>) => Promise<void>)[][] = [
  [createCore, createHistory, createMemory, createMoney, createMarkets],
  [createPastMarkets, createForecastNotes, createRules, addSafeToLedger, addHoldings],
  [convertLedger, convertTexts, linkSteps, convertStates, extendTables],
];

export const FORMAT = migrations.length;

type FormatTable = { format: { id: number; version: number } };

/**
 * Brings a store up to `format`, wholly or not at all. Kysely's own migrator takes no lock
 * between SQLite processes and runs outside a transaction there.
 */
export async function migrate(database: Kysely<unknown>, format = FORMAT): Promise<void> {
  const db = database as unknown as Kysely<FormatTable>;
  const readVersion = async (from: Kysely<FormatTable>) =>
    (await from.selectFrom("format").select("version").executeTakeFirst())?.version ?? 0;

  const found = await readVersion(db).catch(async (error) => {
    if (error instanceof TardigradeError) throw error;
    const create = sql`create table if not exists format (id integer primary key, version integer not null)`;
    // On Postgres, the loser of a race to create it gets an error in spite of `if not exists`.
    await create.execute(db).catch(() => create.execute(db));
    return readVersion(db);
  });
  if (found === format) return;
  if (found > format) {
    throw new TardigradeError(
      `This store has format ${found}, and this Tardigrade knows only up to ${format}. Upgrade Tardigrade. Nothing was changed.`,
    );
  }
  if (found > 0) await backUpFirst(db);
  await db.transaction().execute(async (trx) => {
    // Writing first takes the lock, so a second process waits here and then finds nothing to do.
    await trx
      .insertInto("format")
      .values({ id: 1, version: 0 })
      .onConflict((conflict) => conflict.column("id").doUpdateSet({ id: 1 }))
      .execute();
    for (const up of migrations.slice(await readVersion(trx), format).flat())
      await up(trx as unknown as Kysely<unknown>);
    await trx.updateTable("format").set({ version: format }).execute();
  });
}

/** An earlier release cannot open the migrated store, so its copy is the only way back. */
async function backUpFirst(db: Kysely<FormatTable>): Promise<void> {
  const path = await findStoreFile(db);
  try {
    if (path) backUp(path, "before-upgrade");
  } catch (cause) {
    throw new TardigradeError(
      `${path} has to be upgraded, and could not be backed up first (${describeError(cause)}). Nothing was changed. See that the folder backups beside it can be written to and has room, and try again.`,
      { cause },
    );
  }
}
