import { type Dialect, PostgresDialect, type PostgresPool } from "kysely";
import pg from "pg";
import { describeError, TransientError } from "../errors.js";
import { describeLocation } from "./location.js";
import { toStorable } from "./text.js";

/** Connections that were lost or refused, a server that is shutting down or full, and timeouts. */
const UNREACHABLE = /^(E[A-Z_]+|08\w+|53300|57\w+|25P03)$/;

export function postgresDialect(url: string): Dialect {
  const pool = new pg.Pool({
    connectionString: url,
    application_name: "tardigrade",
    // Dozens of agents share a server, and one does little at once.
    max: 3,
    keepAlive: true,
    connectionTimeoutMillis: 15_000,
    query_timeout: 120_000,
    // A process that stalls inside a transaction would otherwise hold its agent's lock for ever.
    idle_in_transaction_session_timeout: 30_000,
    // Every `bigint` column is a time, a block or a count. Money is text.
    types: {
      getTypeParser: (type: number) =>
        type === pg.types.builtins.INT8 ? Number : pg.types.getTypeParser(type),
    },
  });
  // A restart drops every connection. That fails the query that meets it, and must not end the process.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));

  const unreachable = (error: unknown) => {
    const why = describeError(error) || (error as NodeJS.ErrnoException).code;
    return new TransientError(
      `The database ${describeLocation(url)} cannot be used: ${why}. Check DATABASE_URL, and that the server is up.`,
    );
  };

  async function connect() {
    const client = await pool.connect().catch((error) => Promise.reject(unreachable(error)));
    let isBroken = false;
    return {
      release: () => client.release(isBroken),
      query: (text: string, values: unknown[]) =>
        client
          .query(
            text,
            values.map((value) => (typeof value === "string" ? toStorable(value) : value)),
          )
          .catch((error) => {
            isBroken ||= !(error instanceof pg.DatabaseError) || UNREACHABLE.test(error.code ?? "");
            throw isBroken ? unreachable(error) : error;
          }),
    };
  }
  return new PostgresDialect({
    pool: { connect, end: () => pool.end() } as unknown as PostgresPool,
  });
}
