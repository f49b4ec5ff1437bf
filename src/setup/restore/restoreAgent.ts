import { existsSync, statSync } from "node:fs";
import { UsageError } from "../../errors.js";
import { listRepeats } from "../../memory/timers.js";
import { locateStore } from "../../networks/agentStore.js";
import type { Settings } from "../../settings/load.js";
import { type AgentRow, listLives } from "../../store/agents.js";
import { takeLease, walletName } from "../../store/lease.js";
import { describeLocation } from "../../store/location.js";
import { findOtherOwner } from "../../store/owners.js";
import { openDatabase, type Store, toStore } from "../../store/store.js";
import { getStops, type Stop } from "../../wallet/stops.js";
import { findLastHolder, type LastHolder } from "../carryStops.js";
import { takeWallet } from "../takeWallet.js";
import { restoreWorld } from "../worldFiles.js";
import { keepReplaced, openIfWhole, setAside } from "./keepReplaced.js";
import { listMissingForecasters, type MissingForecaster } from "./missingForecasters.js";
import { openBackup } from "./openBackup.js";
import { type Move, planRestore, type RestoreMode } from "./planRestore.js";
import { putBack } from "./putBack.js";

export type RestoredAgent = Pick<AgentRow, "name" | "network" | "address"> & {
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
  /** When it goes live without `TIMERS_SPEND=on`: the Functions that its timers call. */
  timers?: string[];
};

/** `kept` is where what was replaced has been put, if anything was. */
type Restored = { store: string; agents: RestoredAgent[]; kept: string | undefined };

/**
 * Puts agents back from a backup or an export, in one transaction, and keeps what they replace.
 * `words` are the command as it was typed, for advice.
 */
export async function restoreAgent(
  settings: Settings,
  file: string,
  { mode, words }: { mode: RestoreMode; words: string },
): Promise<Restored> {
  const { DATA_DIR, BACKUP_DIR: folder } = settings;
  const location = locateStore(settings);
  if (isSameFile(file, location))
    throw new UsageError(`${file} is the store itself. Name a file in ${DATA_DIR}/backups.`);
  const backup = await openBackup(file, { within: DATA_DIR });
  const closers = [backup.close];
  try {
    // Only a restore sets a damaged store aside.
    const current = await (mode === "import" ? openDatabase : openIfWhole)(location);
    if (current) closers.push(() => current.destroy());
    const present = current ? await listLives(current) : [];
    const moves = planRestore(settings, { saved: backup.agents, present, mode, words });

    // Before a damaged store is set aside, since it may still say.
    const holders = new Map<Move, LastHolder | undefined>();
    for (const move of moves.filter(({ to }) => to.network === "gnosis"))
      holders.set(move, await findLastHolder(move.to.address, { location, db: current, folder }));

    let kept = current ? undefined : setAside(settings);
    const db = current ?? (await openDatabase(location));
    if (!current) closers.push(() => db.destroy());
    const replaced = moves.flatMap(({ replaces }) => replaces ?? []);
    for (const agent of replaced) {
      const wallet = walletName(agent.network, agent);
      closers.push((await takeLease(toStore(db, agent), { wallet })).release);
    }
    const lived = replaced.find(({ lived }) => lived);
    if (lived) kept = await keepReplaced(settings, toStore(db, lived));

    const arrivals = await db.transaction().execute(async (trx) => {
      const all: Arrival[] = [];
      for (const move of moves) {
        const options = { from: backup.db, mode, holder: holders.get(move) };
        all.push({ ...move, ...(await putBack(trx, move, options)) });
      }
      for (const { to, files } of moves) restoreWorld(settings, to, files);
      return all;
    });
    const agents = [];
    for (const arrival of arrivals)
      agents.push(await settleIn(settings, arrival, { db, from: backup.db, mode }));
    return { store: describeLocation(location), agents, kept };
  } finally {
    for (const close of closers.reverse()) await close();
  }
}

type Arrival = Move & { id: string; rows: number };

/** Gives a live agent its wallet, and finds what its operator should know. */
async function settleIn(
  settings: Settings,
  { saved, to, id, rows }: Arrival,
  { db, from, mode }: Record<"db" | "from", Store["db"]> & { mode: RestoreMode },
): Promise<RestoredAgent> {
  const { name, network, address } = to;
  const [store, source] = [toStore(db, { ...to, id }), toStore(from, saved)];
  const isLive = network === "gnosis";
  // Two names can share a key, and only one of them had the wallet.
  const wasOwner = mode === "new-wallet" || !(await findOtherOwner(source));
  // A copy that is only being looked at must not lock the real agent out.
  const hasWallet =
    isLive && wasOwner && (await takeWallet(settings, { store, name, needsKey: true })).isTaken;
  const stops = await getStops(store);
  const has = (stop: Stop["name"]) => stops.some(({ name }) => name === stop);

  const paused = has("pause");
  const agent: RestoredAgent = { name, network, address, rows, hasWallet, stops, paused };
  if (has("wind-down")) agent.windingDown = true;
  if (mode === "new-wallet") agent.from = { name: saved.name, network: saved.network };
  if (isLive && source.isPaper)
    agent.missingForecasters = await listMissingForecasters(source, settings);
  if (isLive && saved.network !== "gnosis" && settings.TIMERS_SPEND !== "on")
    agent.timers = [...new Set((await listRepeats(store)).map(({ name }) => name))];
  return agent;
}

function isSameFile(...paths: [string, string]): boolean {
  const [a, b] = paths.map((path) => (existsSync(path) ? statSync(path) : undefined));
  return !!a && a.ino === b?.ino && a.dev === b.dev;
}
