import { type Kysely, PostgresAdapter } from "kysely";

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
  const [, host = "", path = ""] = /^[^/]*\/\/(?:[^?]*@)?([^/?]*)([^?]*)/.exec(location) ?? [];
  return `postgres://${host.toLowerCase().replace(/:5432$/, "")}${path}`;
}
