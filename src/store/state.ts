import { CompiledQuery } from "kysely";
import { deleteAgentRows } from "./copyAgent.js";
import { STATES, type StateKey, TABLES } from "./scopes.js";
import type { Store } from "./store.js";

// A waking runs these dozens of times, and building a query costs more than running it.
const SELECT = "select value from state where agent = $1 and key = $2";
const UPSERT = `insert into state (agent, key, value) values ($1, $2, $3)
  on conflict (agent, key) do update set value = excluded.value`;

const markBigint = (_: string, it: unknown) => (typeof it === "bigint" ? { $bigint: `${it}` } : it);
const reviveBigint = (_: string, it: { $bigint?: unknown } | null) =>
  typeof it?.$bigint === "string" ? BigInt(it.$bigint) : it;

type State<value> = {
  get(store: Store): Promise<value>;
  /** `undefined` removes it. */
  set(store: Store, value: value | undefined): Promise<void>;
  /** Reads and sets it in one transaction, which `change` is handed too. */
  update(
    store: Store,
    change: (last: value, store: Store) => value | undefined | Promise<value | undefined>,
  ): Promise<void>;
};

/**
 * Names a small value that each agent keeps, as JSON that may hold bigints. A new key
 * needs a line in scopes.ts. Until it is set, it is a copy of `initial`.
 *
 * @example
 * const paused = defineState<boolean>("paused");
 * await paused.set(store, true);
 */
export function defineState<value>(key: StateKey): State<value | undefined>;
export function defineState<value>(key: StateKey, initial: value): State<value>;
export function defineState(key: StateKey, initial?: unknown): State<unknown> {
  const state: State<unknown> = {
    async get({ db, agent }) {
      const query = CompiledQuery.raw(SELECT, [agent, key]);
      const [row] = (await db.executeQuery<{ value: string }>(query)).rows;
      return row ? JSON.parse(row.value, reviveBigint) : structuredClone(initial);
    },
    async set({ db, agent }, next) {
      if (next === undefined) {
        await db.deleteFrom("state").where("agent", "=", agent).where("key", "=", key).execute();
        return;
      }
      const value = JSON.stringify(next, markBigint);
      await db.executeQuery(CompiledQuery.raw(UPSERT, [agent, key, value]));
    },
    update: (store, change) =>
      store.transaction(async (it) => state.set(it, await change(await state.get(it), it))),
  };
  return state;
}

/** Removes what is true only of the agent's present wallet, or only of its present chain. */
export async function forgetScope({ db, agent }: Store, scope: "wallet" | "chain"): Promise<void> {
  await deleteAgentRows(db, { agent, tables: [...TABLES.books, ...TABLES[scope]] });
  const states = Object.entries(STATES).filter(([, it]) => it === scope || it === "books");
  const keys = states.map(([key]) => key);
  await db.deleteFrom("state").where("agent", "=", agent).where("key", "in", keys).execute();
}
