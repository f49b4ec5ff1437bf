import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Brain } from "../engine/brain.js";
import { UsageError } from "../errors.js";
import { type Agent, assembleAgent } from "../life/agent.js";
import type { AgentEvent } from "../life/events.js";
import { type Functions, selectFunctions } from "../life/selectFunctions.js";
import { createScrubber } from "../secrets.js";
import type { Settings } from "../settings.js";
import { openStore } from "../store/store.js";
import { chooseHabitat } from "./habitats.js";

export type AgentOptions = {
  settings: Settings;
  functions: Functions;
  /** Default: the model in the settings, or the reflex brain when they have none. */
  brain?: Brain | undefined;
  onEvent?: ((event: AgentEvent) => void) | undefined;
};

export async function createAgent({
  settings,
  functions,
  brain,
  onEvent,
}: AgentOptions): Promise<Agent> {
  const classes = selectFunctions({ settings, functions });
  const location = locateStore(settings);
  const habitat = chooseHabitat(settings);
  const store = await openStore({
    location,
    name: settings.AGENT_NAME,
    network: settings.NETWORK,
    address: habitat.address,
  });
  const life = {
    settings,
    store,
    habitat,
    brain,
    functions: classes,
    scrub: createScrubber(settings),
    emit: onEvent ?? (() => {}),
  };
  return assembleAgent(life, { location }).catch(async (error) => {
    await store.close();
    throw error;
  });
}

function locateStore({ DATA_DIR, DATABASE_URL }: Settings): string {
  if (DATABASE_URL)
    throw new UsageError(
      "DATABASE_URL is not supported yet. Unset it: the store is SQLite, in DATA_DIR.",
    );
  // Wherever the folder is put, git is to leave it alone.
  if (mkdirSync(DATA_DIR, { recursive: true, mode: 0o700 }))
    writeFileSync(join(DATA_DIR, ".gitignore"), "*\n");
  return join(DATA_DIR, "tardigrade.db");
}
