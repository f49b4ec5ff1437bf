import { existsSync } from "node:fs";
import {
  CamelCasePlugin,
  type Dialect,
  type Insertable,
  Kysely,
  type SelectQueryBuilder,
  sql,
} from "kysely";
import type { Address } from "viem";
import { TardigradeError, UsageError } from "../errors.js";
import { closeOnError } from "../utils/closeOnError.js";
import { addAgent, findAgent, lockAgent } from "./agents.js";
import { isPostgresUrl } from "./location.js";
import { migrate } from "./migrate.js";
import type { Tables } from "./schema.js";
import { sqliteDialect } from "./sqlite.js";

/** One agent's part of a database. Every query names `agent`. */
export type Store = {
  db: Kysely<Tables>;
  agent: string;
  address: Address;
  /** On `NETWORK=paper` the chain knows nothing of the wallet, and these books are all there is of it. */
  isPaper: boolean;
  /** Runs `work` atomically, and alone among this agent's transactions in any process. */
  transaction<result>(work: (store: Store) => Promise<result>): Promise<result>;
  close(): Promise<void>;
};

type OpenStoreOptions = {
  /** A SQLite file, `:memory:`, or a `postgres://` URL. */
  location: string;
  name: string;
  network: string;
  /** Without one, the agent must exist already. */
  address?: Address | undefined;
};

/** Opens the books of the agent `name` on `network`, and refuses those of another wallet. */
export async function openStore(options: OpenStoreOptions): Promise<Store> {
  const db = await openDatabase(options.location);
  const close = () => db.destroy();
  return toStore(db, await closeOnError(close, () => ensureAgent(db, options)));
}

/** As it is: nothing is migrated. */
export function toDatabase(dialect: Dialect): Kysely<Tables> {
  return new Kysely({ dialect, plugins: [new CamelCasePlugin()] });
}

const outages = new WeakMap<Kysely<Tables>, number>();

/** How often the database has been out of reach since this store was opened. */
export function countOutages({ db }: Store): number {
  return outages.get(db) ?? 0;
}

/** Opens a database for all of its agents, and brings it to `format`, by default the current one. */
export async function openDatabase(
  location: string,
  { format }: { format?: number } = {},
): Promise<Kysely<Tables>> {
  const onOutage = (): void => void outages.set(db, (outages.get(db) ?? 0) + 1);
  const dialect = isPostgresUrl(location)
    ? (await import("./postgres.js")).postgresDialect(location, { onOutage })
    : sqliteDialect(location);
  const db = toDatabase(dialect);
  const close = () => db.destroy();
  return closeOnError(close, async () => {
    await migrate(db as unknown as Kysely<unknown>, format);
    // A backup that was put back by hand keeps no log, so its readers would hold up its writers.
    // This fails while another process has the file locked, and the next to open it tries again.
    if (!isPostgresUrl(location)) await sql`pragma journal_mode = wal`.execute(db).catch(() => {});
    return db;
  });
}

/** Reads a SQLite store or a backup of any format, as it is. `undefined` if it is gone or damaged. */
export async function peekInFile<result>(
  path: string,
  look: (db: Kysely<Tables>) => Promise<result>,
): Promise<result | undefined> {
  if (!existsSync(path)) return undefined;
  try {
    const db = toDatabase(sqliteDialect(path));
    return await look(db).finally(() => db.destroy());
  } catch {
    return undefined;
  }
}

async function ensureAgent(db: Kysely<Tables>, { name, network, address }: OpenStoreOptions) {
  let agent = await findAgent(db, { name, network });
  if (!agent && address) {
    await addAgent(db, { name, network, address, createdAt: Date.now() });
    agent = await findAgent(db, { name, network });
  }
  if (!agent) {
    throw new UsageError(
      `This store has no agent "${name}" on ${network}. Set PRIVATE_KEY to start one, or check DATA_DIR and AGENT_NAME.`,
    );
  }
  if (address && agent.address !== address) {
    throw new TardigradeError(
      `The stored agent "${name}" on ${network} belongs to the wallet ${agent.address}, but the key in use is for ${address}. Use that wallet's key, or give this one its own AGENT_NAME or DATA_DIR. To carry the agent over to the new key, restore a backup of it with --new-wallet.`,
    );
  }
  return agent;
}

/** One agent's part of a database that is open already. */
export function toStore(
  db: Kysely<Tables>,
  row: { id: string; address: Address; network?: string },
): Store {
  const { id: agent, address, network } = row;
  const store: Store = {
    db,
    agent,
    address,
    isPaper: network === "paper",
    close: () => db.destroy(),
    transaction(work) {
      if (db.isTransaction) return work(store);
      return db.transaction().execute(async (trx) => {
        await lockAgent(trx, agent);
        return work(toStore(trx, row));
      });
    },
  };
  return store;
}

type TableWith<columns> = {
  [name in keyof Tables]: Tables[name] extends columns ? name : never;
}[keyof Tables];
type OwnedTable = TableWith<{ agent: string }>;
type NumberedTable = TableWith<{ agent: string; id: number }>;

/**
 * Starts a query of this agent's rows in `table`.
 *
 * @example
 * selectRows(store, "alerts").selectAll().where("active", "=", 1).execute()
 */
export function selectRows<table extends OwnedTable>({ db, agent }: Store, table: table) {
  const query = db.selectFrom(table as OwnedTable).where(sql.ref(`${table}.agent`), "=", agent);
  return query as unknown as SelectQueryBuilder<Tables, table, object>;
}

/** The id for this agent's next row in `table`. Call it within a transaction. */
export async function nextId(store: Store, table: NumberedTable): Promise<number> {
  const query = selectRows(store, table).select("id").orderBy("id", "desc");
  return ((await query.limit(1).executeTakeFirst())?.id ?? 0) + 1;
}

/** Adds a row under this agent's next id, and returns that. */
export function appendRow<table extends NumberedTable>(
  store: Store,
  table: table,
  row: Omit<Insertable<Tables[table]>, "agent" | "id">,
): Promise<number> {
  return store.transaction(async (store) => {
    const id = await nextId(store, table);
    const insert = store.db.insertInto(table);
    await insert.values({ ...row, agent: store.agent, id } as never).execute();
    return id;
  });
}
