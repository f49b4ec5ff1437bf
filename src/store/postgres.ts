import { type Dialect, PostgresDialect, type PostgresPool } from "kysely";
import pg from "pg";
import { describeError, TardigradeError, TransientError } from "../errors.js";
import { assertReadableUrl, describeLocation } from "./location.js";
import { toColumnValue } from "./text.js";

/** A lost connection, a server that is stopping, full or now a standby, and timeouts. */
const UNREACHABLE = /^(08|53|57|25P03|25006|55P03)/;
const NOT_PERMITTED = "42501";

/**
 * Whatever the server's defaults, a transaction sees what the one before it wrote, is on disk before
 * a signature is sent, and lets go of its agent's lock if its process stalls.
 */
const BEGIN = `begin isolation level read committed;
  set local idle_in_transaction_session_timeout = '30s';
  set local lock_timeout = '60s';
  select set_config('synchronous_commit', 'on', true) where current_setting('synchronous_commit') = 'off'`;

/** By the code of Node's error or of the server's. The first that matches counts. */
const REMEDIES: [RegExp, string][] = [
  [/ALTNAME/, "It is up, but its certificate is for another name. Put that name in DATABASE_URL."],
  [
    /CERT_HAS_EXPIRED|CERT_NOT_YET_VALID/,
    "It is up, but its certificate is out of date. Renew that, or check this machine's clock.",
  ],
  [
    /SELF_SIGNED|UNABLE_TO_(VERIFY|GET_ISSUER)/,
    "It is up, but its certificate is not trusted, and sslmode=require checks it here. Add sslrootcert=/path/to/ca.pem to DATABASE_URL, or use sslmode=no-verify to encrypt without checking.",
  ],
  [/^28P01/, "It is up. Check the user and the password in DATABASE_URL."],
  [/^28000/, "It is up. Check the user and sslmode in DATABASE_URL against its pg_hba.conf."],
  [/^3D000/, "It is up. Make that database with createdb, or fix its name in DATABASE_URL."],
];

function findRemedy(error: unknown): string {
  const { code = "", syscall, message = "" } = error as NodeJS.ErrnoException;
  if (syscall === "open") return "Check the certificate files that DATABASE_URL names.";
  // pg gives this one no code.
  if (/does not support SSL/.test(message))
    return "It is up. Turn its ssl on, or put sslmode=disable in DATABASE_URL.";
  const remedy = REMEDIES.find(([pattern]) => pattern.test(code))?.[1];
  return remedy ?? "Check DATABASE_URL, and that the server is up.";
}

/** `onOutage` hears of each query that the server could not be asked, or did not answer. */
export function postgresDialect(url: string, { onOutage }: { onOutage?(): void } = {}): Dialect {
  assertReadableUrl(url);
  const name = describeLocation(url);
  const pool = new pg.Pool({
    connectionString: url,
    application_name: "tardigrade",
    // Dozens of agents share a server, and one does little at once.
    max: 3,
    keepAlive: true,
    connectionTimeoutMillis: 15_000,
    query_timeout: 120_000,
    // Every `bigint` column is a time, a block or a count. Money is text.
    types: {
      getTypeParser: (type: number) =>
        type === pg.types.builtins.INT8 ? Number : pg.types.getTypeParser(type),
    },
  });
  // A restart drops every connection. That fails the query that meets it, and must not end the process.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));

  function toOutage(error: unknown, warning = ""): TransientError {
    onOutage?.();
    const why = describeError(error) || (error as NodeJS.ErrnoException).code;
    return new TransientError(
      `The database ${name} cannot be used: ${why}. ${warning}${findRemedy(error)}`,
    );
  }

  async function connect() {
    // A certificate file that is missing is thrown, not rejected.
    const client = await Promise.resolve()
      .then(() => pool.connect())
      .catch((error) => Promise.reject(toOutage(error)));
    let outage: TransientError | undefined;

    function explain(error: unknown, text: string): unknown {
      if (!(error instanceof pg.DatabaseError) || UNREACHABLE.test(error.code ?? "")) {
        const warning = "The last change may have been stored, so look before repeating it. ";
        outage = toOutage(error, text === "commit" ? warning : "");
        return outage;
      }
      if (error.code !== NOT_PERMITTED) return error;
      return new TardigradeError(
        `The database ${name} says: ${error.message}. Make the user in DATABASE_URL its owner.`,
      );
    }

    async function query(text: string, values: unknown[]) {
      // A rollback would only hide the cause behind a second failure. Closing does its work.
      if (outage) throw outage;
      const result = await client
        .query(text === "begin" ? BEGIN : text, values.map(toColumnValue))
        .catch((error) => Promise.reject(explain(error, text)));
      // SQLite goes on after a statement fails. Postgres drops it all, and calls that no error.
      if (text === "commit" && result.command === "ROLLBACK")
        throw new TardigradeError(`The database ${name} refused part of a change, and kept none.`);
      return result;
    }
    return { query, release: () => client.release(outage !== undefined) };
  }
  return new PostgresDialect({
    pool: { connect, end: () => pool.end() } as unknown as PostgresPool,
  });
}
