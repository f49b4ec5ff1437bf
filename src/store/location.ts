import { type Kysely, PostgresAdapter } from "kysely";
import { UsageError } from "../errors.js";

/** A store is at a SQLite path, at `:memory:`, or at one of these. */
export function isPostgresUrl(location: string): boolean {
  return /^postgres(ql)?:\/\//i.test(location);
}

export function isPostgres<tables>(db: Kysely<tables>): boolean {
  return db.getExecutor().adapter instanceof PostgresAdapter;
}

/** Without its login or its options, so that it is safe to show and the same for every user. */
export function describeLocation(location: string): string {
  if (!isPostgresUrl(location)) return location;
  // It is not certain which part of this one is the password.
  if (/\?.*@/.test(location)) return "postgres://";
  const [, host = "", path = ""] = /^[^/]*\/\/(?:[^?]*@)?([^/?]*)([^?]*)/.exec(location) ?? [];
  return `postgres://${host.toLowerCase().replace(/:5432$/, "")}${path}`;
}

/** Refuses a URL in which part of the password could be taken for a host, a database or an option. */
export function assertReadableUrl(url: string): void {
  // A login with no host after it is how a Unix socket is named.
  if (!/#|\/\/.*[/?].*@/.test(url) && URL.canParse(url.replace("@/", "@socket/"))) return;
  throw new UsageError(
    "DATABASE_URL cannot be read as postgres://user:password@host:port/database. In a password or an option, write / as %2F, ? as %3F, # as %23 and @ as %40.",
  );
}
