import { type JoinBuilder, sql } from "kysely";

/**
 * Joins `markets` to the rows of `table` that name one. Each agent has a catalogue of its own.
 *
 * @example
 * db.selectFrom("positions").innerJoin("markets", onMarket("positions"))
 */
export function onMarket(
  table: "forecasts" | "ledger" | "pastMarkets" | "positions" | "transactions",
): <tables, from extends keyof tables>(
  join: JoinBuilder<tables, from>,
) => JoinBuilder<tables, from> {
  const row = sql.table(table);
  return (join) =>
    join.on(sql<boolean>`markets.agent = ${row}.agent and markets.address = ${row}.market`);
}
