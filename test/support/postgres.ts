import { randomBytes } from "node:crypto";
import { onTestFinished } from "vitest";

/** Whether this file is being run for the second time, on the server in `TEST_DATABASE_URL`. */
export const isOnPostgres = process.env.TEST_STORE === "postgres";

/** The URL of an empty database, which is dropped after the test. */
export async function createDatabase(): Promise<string> {
  const { Client } = (await import("pg")).default;
  const url = new URL(process.env.TEST_DATABASE_URL ?? "");
  const server = url.href;
  const name = `test_${randomBytes(6).toString("hex")}`;
  async function run(statement: string) {
    const client = new Client(server);
    await client.connect();
    await client.query(statement).finally(() => client.end());
  }
  await run(`create database ${name}`);
  onTestFinished(() => run(`drop database ${name} with (force)`));
  url.pathname = name;
  return url.href;
}

/** An empty store of the kind that this run is testing. */
export async function createLocation(): Promise<string> {
  return isOnPostgres ? createDatabase() : ":memory:";
}
