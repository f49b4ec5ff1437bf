import { UsageError } from "../errors.js";
import { readText } from "../texts.js";

export type Profile = {
  /** Version 1 of the agent's own prompt. */
  birthPrompt: string;
  /** The families of Functions that are on, unless `FUNCTIONS` names others. */
  families: string[];
};

const FAMILIES = ["core", "learning", "prompt", "math", "wallet", "markets"];

const PROFILES = new Map([
  ["just-born", FAMILIES],
  ["trader", FAMILIES.filter((family) => family !== "learning")],
]);

/** How an agent starts life: `just-born` or `trader`. */
export function getProfile(name: string): Profile {
  const families = PROFILES.get(name);
  if (!families) {
    const names = [...PROFILES.keys()].join(" or ");
    throw new UsageError(`There is no profile "${name}". Set PROFILE to ${names}.`);
  }
  return { birthPrompt: readText(`profiles/${name}`), families: [...families] };
}
