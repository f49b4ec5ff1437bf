import { existsSync } from "node:fs";
import { describeError, RefusalError, TardigradeError, UsageError } from "../errors.js";
import { lookInStore, nameStore } from "../networks/agentStore.js";
import type { Settings } from "../settings/load.js";
import { listAgents } from "../store/agents.js";
import { copyStore, placeBackup, supersedes, type WorldFiles } from "../store/backup.js";
import { toStore } from "../store/store.js";
import { withWorld } from "./worldFiles.js";

export type Backup = { file: string; agents: { name: string; network: string }[] };

/** Copies a SQLite store with all of its agents, and the named one's play-money world. */
export async function backUpAgent(
  settings: Settings,
  { out }: { out: string | undefined },
): Promise<Backup> {
  const { AGENT_NAME, NETWORK } = settings;
  const path = nameStore(settings);
  const made = await lookInStore(path, async (db) => {
    const agents = await listAgents(db);
    if (agents.length === 0) return undefined;
    if (out && existsSync(out) && !supersedes(path, out)) {
      throw new RefusalError(
        `${out} is no earlier backup of this store, and may be another agent's only one. It was kept. Move it, or give --out another name.`,
      );
    }
    const agent = agents.find(({ name, network }) => name === AGENT_NAME && network === NETWORK);
    async function copy(files: WorldFiles): Promise<Backup> {
      try {
        const file = out ?? placeBackup(settings, "manual");
        copyStore(path, { to: file, agent: agent?.id, files });
        return { file, agents: agents.map(({ name, network }) => ({ name, network })) };
      } catch (cause) {
        if (cause instanceof UsageError) throw cause;
        throw new TardigradeError(
          `No backup was made (${describeError(cause)}). Give --out a file where you can write and there is room, or check the store with \`tardigrade doctor\`.`,
          { cause },
        );
      }
    }
    return agent ? withWorld(settings, toStore(db, agent), copy) : copy({});
  });
  if (made) return made;
  throw new UsageError(`There is no agent in ${path} to back up. Check DATA_DIR or --env-file.`);
}
