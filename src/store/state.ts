import type { Store } from "./store.js";

type State<value> = {
  get(store: Store): Promise<value | undefined>;
  /** `undefined` removes it. */
  set(store: Store, value: value | undefined): Promise<void>;
};

/**
 * Names a small value that each agent keeps, as JSON that may hold bigints.
 *
 * @example
 * const paused = defineState<boolean>("paused");
 * await paused.set(store, true);
 */
export function defineState<value>(key: string): State<value> {
  return {
    async get({ db, agent }) {
      const row = await db
        .selectFrom("state")
        .select("value")
        .where("agent", "=", agent)
        .where("key", "=", key)
        .executeTakeFirst();
      return (
        row &&
        JSON.parse(row.value, (_, it) =>
          typeof it?.$bigint === "string" ? BigInt(it.$bigint) : it,
        )
      );
    },
    async set({ db, agent }, next) {
      if (next === undefined) {
        await db.deleteFrom("state").where("agent", "=", agent).where("key", "=", key).execute();
        return;
      }
      const value = JSON.stringify(next, (_, it) =>
        typeof it === "bigint" ? { $bigint: `${it}` } : it,
      );
      await db
        .insertInto("state")
        .values({ agent, key, value })
        .onConflict((conflict) => conflict.columns(["agent", "key"]).doUpdateSet({ value }))
        .execute();
    },
  };
}
