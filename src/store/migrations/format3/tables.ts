import { type Kysely, sql } from "kysely";
import { addColumns, createTable } from "../table.js";

/** The tables, columns and indexes that are new in this format. */
export async function extendTables(db: Kysely<unknown>): Promise<void> {
  const claims = { source: "text", claim: "text", claimCost: "text", paidIn: "text" } as const;
  await addColumns(db, "ledger", claims);
  await createTable(db, "functions", {
    columns: {
      agent: "text",
      name: "text",
      version: "integer",
      description: "text",
      example: "text",
      code: "text",
      waking: "integer?",
      savedAt: "bigint",
      calls: "integer",
      failures: "integer",
      failure: "text?",
      faults: "double precision",
      retiredAt: "bigint?",
      retiredBy: "text?",
      reason: "text?",
    },
    key: ["agent", "name", "version"],
  });
  await createTable(db, "passes", {
    columns: {
      agent: "text",
      market: "text",
      closesAt: "bigint",
      at: "bigint",
      reason: "text",
      name: "text?",
      detail: "text?",
    },
    key: ["agent", "market"],
    indexes: [
      ["agent", "at"],
      ["agent", "closesAt"],
    ],
  });

  // What it takes to set any period against savings alone.
  await addColumns(db, "worth", { sdaiRate: "text", costs: "text" });
  await sql`update worth set sdai_rate = (
    select sdai_rate from transactions where agent = worth.agent and mined_at <= worth.at
    order by mined_at desc limit 1
  )`.execute(db);

  // So that a report reads the forecasts that it counts, and not the free ones of every market.
  await sql`create index forecasts_latest on forecasts (agent, scored_at, id)`.execute(db);
  await sql`create index forecasts_paid on forecasts (agent, at, forecaster, cost)
    where cost <> '0'`.execute(db);
  await sql`create index forecasts_notes on forecasts (agent, notes_version, result, probability, price)
    where notes_version is not null`.execute(db);
}
