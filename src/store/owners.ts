import { RefusalError } from "../errors.js";
import type { Store } from "./store.js";

/**
 * Refuses unless this agent is the one, of all in its database, that spends from its wallet. With
 * `takes` it becomes that one if there is none. Machines that share a database share no home folder.
 */
export async function assertOwner(store: Store, { takes }: { takes: boolean }): Promise<void> {
  const { db, agent, address } = store;
  if (takes)
    await db
      .insertInto("wallets")
      .values({ address, owner: agent })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  const other = await findOtherOwner(store);
  if (!other) return;
  throw new RefusalError(
    `The wallet ${address} belongs to the agent "${other.name}" in this store. Use that AGENT_NAME, give this agent a key of its own, or run \`tardigrade adopt\` to move the wallet here.`,
  );
}

export function findOtherOwner(store: Store): Promise<{ id: string; name: string } | undefined> {
  return store.db
    .selectFrom("wallets")
    .innerJoin("agents", "agents.id", "wallets.owner")
    .select(["id", "name"])
    .where("wallets.address", "=", store.address)
    .where("owner", "<>", store.agent)
    .executeTakeFirst();
}

export async function takeOwnership({ db, agent, address }: Store): Promise<void> {
  await db
    .insertInto("wallets")
    .values({ address, owner: agent })
    .onConflict((conflict) => conflict.column("address").doUpdateSet({ owner: agent }))
    .execute();
}

export async function dropOwnership(db: Store["db"], agent: string): Promise<void> {
  await db.deleteFrom("wallets").where("owner", "=", agent).execute();
}
