import type { Settings } from "../settings.js";
import { readText } from "../texts.js";

type Profile = {
  /** Version 1 of the agent's own prompt. */
  birthPrompt: string;
  /** The families of Functions that are off, unless `FUNCTIONS` names them. */
  skips: readonly string[];
};

/** How an agent starts life. */
export function getProfile(name: Settings["PROFILE"]): Profile {
  return {
    birthPrompt: readText(`profiles/${name}`),
    skips: name === "trader" ? ["learning"] : [],
  };
}
