import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../errors.js";
import type { Settings } from "../settings/load.js";
import type { AgentRow } from "../store/agents.js";
import type { WorldFiles } from "../store/backup.js";
import { takeLease, walletName } from "../store/lease.js";
import type { Store } from "../store/store.js";

type AgentName = Pick<AgentRow, "name" | "network">;

/** Holds the named agent's local chain still while `use` copies the store, since the two must be of one moment. */
export async function withWorld<result>(
  settings: Settings,
  store: Store,
  use: (files: WorldFiles) => Promise<result>,
): Promise<result> {
  const { AGENT_NAME: name, NETWORK: network } = settings;
  const wallet = walletName(network, store);
  const lease = network === "local" ? await takeLease(store, { wallet }) : undefined;
  try {
    return await use(readWorld(settings, { name, network }));
  } finally {
    await lease?.release();
  }
}

export function readWorld(settings: Settings, agent: AgentName): WorldFiles {
  const folder = worldFolder(settings, agent);
  return Object.fromEntries(
    listFiles(folder).map((name) => [name, readFileSync(join(folder, name), "base64")]),
  );
}

export function restoreWorld(settings: Settings, agent: AgentName, files: WorldFiles): void {
  if (Object.keys(files).length === 0) return;
  if (!/^\w[\w.-]*$/.test(agent.name))
    throw new UsageError(
      "The agent in this file has no usable name. Import it with AGENT_NAME set.",
    );
  const folder = worldFolder(settings, agent);
  const present = listFiles(folder);
  const isSame = (name: string) => readFileSync(join(folder, name), "base64") === files[name];
  // A key with no world beside it has never been funded.
  if (present.length > 1 && !present.every(isSame)) {
    throw new UsageError(
      `${folder} holds another world, or this one at another time. Nothing was changed. Move it aside, or use another DATA_DIR.`,
    );
  }
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const name of present) if (!(name in files)) rmSync(join(folder, name));
  for (const [name, content] of Object.entries(files))
    writeFileSync(join(folder, name), content, { encoding: "base64", mode: 0o600 });
}

function worldFolder({ DATA_DIR }: Settings, { network, name }: AgentName): string {
  return join(DATA_DIR, network, name);
}

function listFiles(folder: string): string[] {
  return existsSync(folder)
    ? readdirSync(folder).filter((name) => /^\w[\w.-]*\.(key|gz)$/.test(name))
    : [];
}
