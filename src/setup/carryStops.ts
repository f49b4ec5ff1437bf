import type { Address } from "viem";
import { getFall, isDrawnDown, keepFall, keepStopped } from "../ledger/drawdown.js";
import { readWalletOwner } from "../networks/walletOwner.js";
import { findAgent, listLives } from "../store/agents.js";
import { backupFolder, listBackups } from "../store/backup.js";
import { describeLocation, isPostgresUrl } from "../store/location.js";
import { findOtherOwner } from "../store/owners.js";
import { peekInFile, type Store, toStore } from "../store/store.js";
import { paused, suspectedTheft, suspectTheft, windingDown } from "../wallet/stops.js";

type SavedStops = {
  isPaused?: boolean | undefined;
  windingDownTo?: Address | undefined;
  isDrawnDown?: boolean | undefined;
  /** Below the peak, as a share. */
  fall?: number | undefined;
  theft?: true | "panic" | undefined;
};

export type LastHolder = {
  stops: SavedStops;
  /** Whether its store is gone or damaged, so that `stops` are at best those of `backup`. */
  isLost: boolean;
  backup?: string;
};

export async function readStops(store: Store): Promise<SavedStops> {
  return {
    isPaused: await paused.get(store),
    windingDownTo: await windingDown.get(store),
    isDrawnDown: await isDrawnDown(store),
    fall: await getFall(store),
    theft: await suspectedTheft.get(store),
  };
}

/** Adds `stops` to those that the store has. It lifts none. */
export async function keepStops(store: Store, stops: SavedStops = {}): Promise<void> {
  if (stops.isPaused) await paused.set(store, true);
  if (stops.windingDownTo) await windingDown.set(store, stops.windingDownTo);
  if (stops.isDrawnDown) await keepStopped(store);
  if (stops.fall) await keepFall(store, stops.fall);
  if (stops.theft) await suspectTheft(store, stops.theft);
}

type LastHolderOptions = {
  /** Of the store that the wallet is moving to, and its database if that is whole. */
  location: string;
  db: Store["db"] | undefined;
  /** The id of the agent there that is taking the wallet. */
  except?: string;
  /** `BACKUP_DIR`, if it is set. */
  folder: string | undefined;
};

/** The stops of the agent that had a live wallet last, from its store or else its newest backup. */
export async function findLastHolder(
  address: Address,
  { location, db, except = "", folder }: LastHolderOptions,
): Promise<LastHolder | undefined> {
  const recorded = readWalletOwner(address);
  async function read(db: Store["db"], id: string | undefined) {
    const agent = id === undefined ? undefined : await findAgent(db, { id });
    return agent && readStops(toStore(db, agent));
  }

  if (recorded && !isPostgresUrl(recorded.store)) {
    const stops = await peekInFile(recorded.store, (db) => read(db, recorded.agent));
    if (stops) return { stops, isLost: false };
  } else if (recorded && recorded.store !== describeLocation(location)) {
    // The record has no password for that database.
    return undefined;
  } else if (db) {
    const owner = await findOtherOwner(toStore(db, { id: except, address }));
    const stops = await read(db, owner?.id);
    if (stops) return { stops, isLost: false };
  }

  const places = [recorded?.store ?? location, location].filter((it) => !isPostgresUrl(it));
  const folders = [...(folder ? [folder] : []), ...places.map((it) => backupFolder(it))];
  for (const backup of folders.flatMap((it) => listBackups(it))) {
    const stops = await peekInFile(backup, async (db) => {
      for (const agent of await listLives(db)) {
        const store = toStore(db, agent);
        const isOurs = agent.lived && agent.address === address && agent.id !== except;
        if (isOurs && !(await findOtherOwner(store))) return readStops(store);
      }
    });
    if (stops) return { stops, isLost: true, backup };
  }
  return recorded && !isPostgresUrl(recorded.store) ? { stops: {}, isLost: true } : undefined;
}
