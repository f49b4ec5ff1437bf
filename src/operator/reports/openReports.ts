import { statSync } from "node:fs";
import { join } from "node:path";
import type { Kysely } from "kysely";
import { describeError, TardigradeError } from "../../errors.js";
import type { Settings } from "../../settings/load.js";
import { listAgents } from "../../store/agents.js";
import { migrate } from "../../store/migrate.js";
import type { Tables } from "../../store/schema.js";
import { sqliteDialect } from "../../store/sqlite.js";
import { type Store, toDatabase, toStore } from "../../store/store.js";

/** One agent's part of the store, with the network that it lives on. */
export type Subject = Store & { name: string; network: string };

export type Reports = {
  /** Every agent now in the store, with the one that the settings name first. */
  list(): Promise<Subject[]>;
  close(): Promise<void>;
};

/** How SQLite and Postgres say that no agent has set the database up yet. */
const NO_TABLE = /no such table|relation .* does not exist/;

/** Reads the store with no key, chain or lease. Where there is none yet, it creates none. */
export function openReports(settings: Settings): Reports {
  const { DATA_DIR, DATABASE_URL, AGENT_NAME, NETWORK } = settings;
  const path = join(DATA_DIR, "tardigrade.db");
  const postgres = DATABASE_URL
    ? import("../../store/postgres.js").then(({ postgresDialect }) => postgresDialect(DATABASE_URL))
    : undefined;
  let open: { db: Kysely<Tables>; inode: number | undefined } | undefined;

  async function connect(): Promise<Kysely<Tables> | undefined> {
    const dialect = await postgres;
    // A file that was deleted, or restored from a backup, is not the one that is open.
    const inode = dialect ? undefined : statSync(path, { throwIfNoEntry: false })?.ino;
    if (open && open.inode !== inode) return close().then(connect);
    if (!dialect && inode === undefined) return undefined;
    open ??= { db: toDatabase(dialect ?? sqliteDialect(path)), inode };
    return open.db;
  }

  async function close(): Promise<void> {
    const db = open?.db;
    open = undefined;
    await db?.destroy();
  }

  async function list(): Promise<Subject[]> {
    const db = await connect();
    if (!db) return [];
    const agents = await listAgents(db).catch((error) => {
      if (NO_TABLE.test(describeError(error))) return [];
      throw error;
    });
    if (agents.length === 0) return [];
    // Refuses a store in a later format than this version can read.
    await migrate(db as unknown as Kysely<unknown>);
    const rank = ({ name, network }: Tables["agents"]) =>
      Number(name !== AGENT_NAME || network !== NETWORK);
    return agents
      .sort((a, b) => rank(a) - rank(b))
      .map((row) => ({ ...row, ...toStore(db, row), transaction, close }));
  }
  return { list, close };
}

/** Reads one thing about the agent that the settings name. `undefined` if it has never woken. */
export async function readOwnReport<result>(
  settings: Settings,
  read: (store: Subject) => Promise<result>,
): Promise<result | undefined> {
  const reports = openReports(settings);
  try {
    const own = (await reports.list()).find(
      ({ name, network }) => name === settings.AGENT_NAME && network === settings.NETWORK,
    );
    return own && (await read(own));
  } finally {
    await reports.close();
  }
}

async function transaction(): Promise<never> {
  throw new TardigradeError("Reports only read the store.");
}
