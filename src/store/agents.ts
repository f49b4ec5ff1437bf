import { randomBytes } from "node:crypto";
import type { Kysely } from "kysely";
import { deleteAgentRows, listAgentTables } from "./copyAgent.js";
import type { Tables } from "./schema.js";

/** Who lives in a database. One name on two networks is two agents. */
export type AgentRow = Tables["agents"];
export type AgentLife = AgentRow & { lived: boolean };

const SIGNS_OF_LIFE = [
  "wakings",
  "ledger",
  "transactions",
  "files",
  "forecasts",
  "goals",
  "prompts",
] as const;

export function listAgents(db: Kysely<Tables>): Promise<AgentRow[]> {
  return db.selectFrom("agents").selectAll().orderBy("name").orderBy("network").execute();
}

/** Each with whether it `hasLived`. */
export async function listLives(db: Kysely<Tables>): Promise<AgentLife[]> {
  const lives = [];
  for (const agent of await listAgents(db))
    lives.push({ ...agent, lived: await hasLived(db, agent.id) });
  return lives;
}

export function findAgent(
  db: Kysely<Tables>,
  key: Pick<AgentRow, "id"> | Pick<AgentRow, "name" | "network">,
): Promise<AgentRow | undefined> {
  return db
    .selectFrom("agents")
    .selectAll()
    .where((row) => row.and(key))
    .executeTakeFirst();
}

/** Returns its id, which is a new one unless the one given is free. A namesake is left as it is. */
export async function addAgent(
  db: Kysely<Tables>,
  { id: wanted, ...agent }: Omit<AgentRow, "id"> & { id?: string },
): Promise<string> {
  const id =
    wanted && !(await findAgent(db, { id: wanted })) ? wanted : randomBytes(6).toString("hex");
  await db
    .insertInto("agents")
    .values({ ...agent, id })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  return id;
}

/** A write that changes nothing takes SQLite's write lock, and Postgres's lock on the row. */
export async function lockAgent(db: Kysely<Tables>, id: string): Promise<void> {
  // No byte changes, so a transaction that changes nothing else does not wait for the disk.
  const update = db.updateTable("agents").set(({ ref }) => ({ createdAt: ref("createdAt") }));
  await update.where("id", "=", id).execute();
}

/** With all of its rows. */
export async function removeAgent(db: Kysely<Tables>, id: string): Promise<void> {
  await deleteAgentRows(db, { agent: id, tables: await listAgentTables(db) });
  await db.deleteFrom("agents").where("id", "=", id).execute();
}

/** False for one that commands have at most made, paused, or billed for a check or a dry run. */
export async function hasLived(db: Kysely<Tables>, id: string): Promise<boolean> {
  for (const table of SIGNS_OF_LIFE) {
    const query = db.selectFrom(table).select("agent").where("agent", "=", id).limit(2);
    // It is born with its first prompt.
    if ((await query.execute()).length > Number(table === "prompts")) return true;
  }
  return false;
}
