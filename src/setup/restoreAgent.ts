import { existsSync, renameSync, statSync } from "node:fs";
import { followsChain } from "../chain/gnosis.js";
import {
  BusyError,
  DamagedStoreError,
  describeError,
  TardigradeError,
  UsageError,
} from "../errors.js";
import { locateStore } from "../networks/agentStore.js";
import { forgetChain } from "../networks/fork/forgetChain.js";
import type { Settings } from "../settings/load.js";
import {
  type AgentRow,
  addAgent,
  hasLived,
  listAgents,
  lockAgent,
  removeAgent,
} from "../store/agents.js";
import { dismissAlerts } from "../store/alerts.js";
import { writeArchive } from "../store/archive.js";
import { backUp, backupFolder, findDamage, placeBackup } from "../store/backup.js";
import { copyAgent } from "../store/copyAgent.js";
import { isLeased, takeLease, walletName } from "../store/lease.js";
import { describeLocation, isPostgresUrl } from "../store/location.js";
import { dropOwnership, findOtherOwner, takeOwnership } from "../store/owners.js";
import { forgetScope } from "../store/state.js";
import { openDatabase, type Store, toStore } from "../store/store.js";
import { getStops, paused, type Stop } from "../wallet/stops.js";
import { restored } from "../wallet/transactions/gap.js";
import { findLastHolder, keepStops, type LastHolder, readStops } from "./carryStops.js";
import { listMissingForecasters, type MissingForecaster } from "./missingForecasters.js";
import { openBackup } from "./openBackup.js";
import { type Move, planRestore, type RestoreMode } from "./planRestore.js";
import { takeWallet } from "./takeWallet.js";
import { restoreWorld } from "./worldFiles.js";

export type Restored = {
  store: string;
  agents: (Pick<AgentRow, "name" | "network" | "address"> & {
    rows: number;
    paused: boolean;
    windingDown?: true;
    stops: Stop[];
    /** Whether a live wallet now belongs to this store. */
    hasWallet: boolean;
    /** With `new-wallet`: the agent in the file that it was made from. */
    from?: Pick<AgentRow, "name" | "network">;
    /** When it goes live from paper. */
    missingForecasters?: MissingForecaster[];
  })[];
  /** Where what was replaced has been put, if anything was. */
  kept: string | undefined;
};

type RestoreOptions = {
  mode: RestoreMode;
  /** The command as it was typed, for advice. */
  words: string;
  /** Saves what is written to it as a file that only its owner can read. */
  save(
    file: string,
    fill: (write: (text: string) => Promise<void>) => Promise<number>,
  ): Promise<number>;
};

/** Puts agents back from a backup or an export, in one transaction, and keeps what they replace. */
export async function restoreAgent(
  settings: Settings,
  file: string,
  { mode, words, save }: RestoreOptions,
): Promise<Restored> {
  const location = locateStore(settings);
  if (isSameFile(file, location))
    throw new UsageError(
      `${file} is the store itself. Name a file in ${settings.DATA_DIR}/backups.`,
    );
  const backup = await openBackup(file, { within: settings.DATA_DIR });
  const closers = [backup.close];
  try {
    // Only a restore sets a damaged store aside.
    const current = await (mode === "import" ? openDatabase : openIfWhole)(location);
    if (current) closers.push(() => current.destroy());
    const present = [];
    for (const agent of current ? await listAgents(current) : [])
      present.push({ ...agent, lived: !!current && (await hasLived(current, agent.id)) });
    const moves = planRestore(settings, { saved: backup.agents, present, mode, words });

    // Before a damaged store is set aside, since it may still say.
    const arrivals: Arrival[] = [];
    for (const move of moves) {
      const { network, address } = move.to;
      const holder =
        network === "gnosis"
          ? await findLastHolder(address, { location, db: current, folder: settings.BACKUP_DIR })
          : undefined;
      arrivals.push({ ...move, holder });
    }

    let kept = current ? undefined : setAside(location);
    const db = current ?? (await openDatabase(location));
    if (!current) closers.push(() => db.destroy());
    for (const { replaces } of moves) {
      if (!replaces) continue;
      const wallet = walletName(replaces.network, replaces);
      closers.push((await takeLease(toStore(db, replaces), { wallet })).release);
    }
    const replaced = moves.find(({ replaces }) => replaces?.lived)?.replaces;
    if (replaced) kept = await keep(settings, { db, agent: replaced, save });

    const arrived = await db.transaction().execute(async (trx) => {
      const all = [];
      for (const it of arrivals) all.push(await putBack(trx, it, { from: backup.db, mode }));
      for (const { to, files } of moves) restoreWorld(settings, { agent: to, files });
      return all;
    });
    const agents = [];
    for (const { agent, rows, saved } of arrived) {
      const { name, network, address } = agent;
      const store = toStore(db, agent);
      // Two names can share a key, and only one of them had the wallet.
      const wasOwner = mode === "new-wallet" || !(await findOtherOwner(toStore(backup.db, saved)));
      // A copy that is only being looked at must not lock the real agent out.
      const hasWallet =
        network === "gnosis" &&
        wasOwner &&
        (await takeWallet(settings, { store, name, needsKey: true })).isTaken;
      const stops = await getStops(store);
      const has = (stop: Stop["name"]) => stops.some(({ name }) => name === stop);
      agents.push({
        ...{ name, network, address, rows, hasWallet, stops, paused: has("pause") },
        ...(has("wind-down") && { windingDown: true as const }),
        ...(mode === "new-wallet" && { from: { name: saved.name, network: saved.network } }),
        ...(saved.network === "paper" &&
          network === "gnosis" && {
            missingForecasters: await listMissingForecasters(toStore(backup.db, saved), settings),
          }),
      });
    }
    return { store: describeLocation(location), agents, kept };
  } finally {
    for (const close of closers.reverse()) await close();
  }
}

type Arrival = Move & { holder: LastHolder | undefined };

/**
 * An agent keeps its id only where it replaces itself. A process that still has a lost store open,
 * or another key, then finds at its next signature that the wallet is no longer its own.
 */
async function putBack(
  db: Store["db"],
  { saved, to, replaces, holder }: Arrival,
  { from, mode }: { from: Store["db"]; mode: RestoreMode },
): Promise<{ agent: AgentRow; rows: number; saved: AgentRow }> {
  if (replaces && !replaces.lived) {
    // No copy of it is kept, so it must not begin to live between the look and the delete.
    await lockAgent(db, replaces.id);
    if (await hasLived(db, replaces.id))
      throw new BusyError(`"${to.name}" has just been started here. Nothing was changed.`);
  }
  const stops = replaces && (await readStops(toStore(db, replaces)));
  if (replaces) {
    await dropOwnership(db, replaces.id);
    await removeAgent(db, replaces.id);
  }
  const isItself = replaces?.address === to.address;
  const id = await addAgent(db, { ...to, ...(isItself && { id: replaces.id }) });
  const rows = await copyAgent(from, { agent: saved.id, to: db, as: id });

  const store = toStore(db, { ...to, id });
  if (replaces?.lived && replaces.network === "gnosis")
    await takeOwnership({ ...store, address: replaces.address });
  if (mode === "new-wallet") {
    await forgetScope(store, "wallet");
    await dismissAlerts(store);
    // Records, and so trust, count only among the markets in which they were earned.
    if (!followsChain(saved.network) || !followsChain(to.network)) await forgetChain(store);
  }
  if (isItself) await keepStops(store, stops);
  await keepStops(store, holder?.stops);
  // A backup cannot know of a later pause, nor of what has been spent since. Nor can an import
  // that takes the place of a lost store.
  const isBehind = mode !== "import" || holder?.isLost;
  if ((isBehind && to.network === "gnosis") || stops?.isPaused) await paused.set(store, true);
  if (isBehind && mode !== "new-wallet" && !store.isPaper) await restored.set(store, true);
  return { agent: { ...to, id }, rows, saved };
}

/** `undefined` for a store that is gone or damaged. */
async function openIfWhole(location: string): Promise<Store["db"] | undefined> {
  if (!isPostgresUrl(location) && !existsSync(location)) return undefined;
  let db: Store["db"] | undefined;
  try {
    db = await openDatabase(location);
    if (!(await findDamage(db).catch(describeError))) return db;
    for (const agent of await listAgents(db)) {
      if (await isLeased(toStore(db, agent), walletName(agent.network, agent)))
        throw new BusyError(
          `A process holds the wallet of "${agent.name}". Stop it, then restore.`,
        );
    }
  } catch (error) {
    if (!(error instanceof DamagedStoreError)) {
      await db?.destroy();
      throw error;
    }
  }
  await db?.destroy();
  return undefined;
}

/** Moves what is left of a damaged store among the backups. */
function setAside(path: string): string | undefined {
  const suffixes = ["", "-wal", "-shm"].filter((suffix) => existsSync(path + suffix));
  if (suffixes.length === 0) return undefined;
  const kept = placeBackup(backupFolder(path), "before-restore", "damaged.db");
  for (const suffix of suffixes) renameSync(path + suffix, kept + suffix);
  return kept + suffixes[0];
}

async function keep(
  settings: Settings,
  {
    db,
    agent: { lived: _, ...agent },
    save,
  }: { db: Store["db"]; agent: NonNullable<Move["replaces"]> } & Pick<RestoreOptions, "save">,
): Promise<string> {
  const path = locateStore({ ...settings, DATABASE_URL: undefined });
  try {
    if (!settings.DATABASE_URL) return backUp(path, "before-restore");
    const file = placeBackup(backupFolder(path), "before-restore", "jsonl");
    await save(file, (write) => writeArchive(db, { agent, files: {}, write }));
    return file;
  } catch (cause) {
    throw new TardigradeError(
      `What would be replaced cannot be kept (${describeError(cause)}), so nothing was changed. Make room in ${settings.DATA_DIR}.`,
      { cause },
    );
  }
}

function isSameFile(...paths: [string, string]): boolean {
  const [a, b] = paths.map((path) => (existsSync(path) ? statSync(path) : undefined));
  return !!a && a.ino === b?.ino && a.dev === b.dev;
}
