import type { FunctionClass } from "../engine/function.js";
import { createRegistry, type FunctionSpec, type Registry } from "../engine/registry.js";
import { UsageError } from "../errors.js";
import { getProfile } from "../memory/profiles.js";
import type { Settings } from "../settings/load.js";
import { createScrubber } from "../settings/scrub.js";
import { listAllowed } from "../wallet/guard/destinations.js";
import { equip } from "./equip.js";

/** A list of classes, all switched on, or lists by family, which `FUNCTIONS` and the profile pick from. */
export type Functions =
  readonly FunctionClass[] | Readonly<Record<string, readonly FunctionClass[]>>;

type SelectOptions = { settings: Settings; functions: Functions };

export function selectFunctions({ settings, functions }: SelectOptions): FunctionClass[] {
  if (Array.isArray(functions)) return [...functions];
  const families = Object.entries(functions).map(
    ([name, list]) => [name.toLowerCase(), list] as const,
  );
  const { skips } = getProfile(settings.PROFILE);
  // Without the core family a brain could not stop.
  const chosen = settings.FUNCTIONS && [
    "core",
    ...settings.FUNCTIONS.map((name) => name.toLowerCase()),
  ];
  const unknown = chosen?.slice(1).find((name) => !families.some(([family]) => family === name));
  if (unknown) {
    throw new UsageError(
      `FUNCTIONS names "${unknown}", which is no family. Choose from: ${Object.keys(functions).join(", ")}.`,
    );
  }
  return families.flatMap(([name, list]) =>
    (chosen?.includes(name) ?? !skips.includes(name)) ? list : [],
  );
}

/** The Functions that a brain would be offered. Opens no store and no chain. */
export function listFunctions(options: SelectOptions): FunctionSpec[] {
  return sketchRegistry(options).functions;
}

/** A registry that can describe its Functions, and call none. */
export function sketchRegistry(options: SelectOptions): Registry {
  const { TAVILY_API_KEY, SEARXNG_URL, NETWORK } = options.settings;
  const canSearchWeb = Boolean(TAVILY_API_KEY || SEARXNG_URL) || NETWORK === "local";
  return createRegistry(selectFunctions(options), {
    isSketch: true,
    equip: equip(options),
    scrub: createScrubber(options.settings),
    context: () => ({
      research: { canSearchWeb },
      wallet: { allowed: listAllowed(options.settings) },
    }),
  });
}
