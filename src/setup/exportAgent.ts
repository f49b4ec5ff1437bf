import { nameStore, openAgentStore } from "../networks/agentStore.js";
import type { Settings } from "../settings/load.js";
import { writeArchive } from "../store/archive.js";
import type { Write } from "../utils/writeWhole.js";
import { withWorld } from "./worldFiles.js";

/** Writes the whole agent, and returns how many rows that took. It never holds `PRIVATE_KEY`. */
export async function exportAgent(settings: Settings, write: Write): Promise<number> {
  const location = nameStore(settings);
  const store = await openAgentStore(settings, { location, address: undefined });
  const writing = withWorld(settings, store, (files) => writeArchive(store, write, { files }));
  return writing.finally(store.close);
}
