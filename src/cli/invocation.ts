import { createScrubber } from "../secrets.js";
import { loadSettings, type Settings } from "../settings.js";
import type { Output } from "./output.js";

/** What every command is handed. */
export type Invocation = {
  output: Output;
  /** Aborts on SIGINT, SIGTERM and SIGHUP. */
  signal: AbortSignal;
  env: Record<string, string | undefined>;
  envFile: string | undefined;
  /** Set by a command that prints its result and yet did not succeed. */
  exitCode: number;
};

/** Loads the settings, and from then on keeps their secrets out of the output. */
export function readSettings({ output, env, envFile }: Invocation): Settings {
  const settings = loadSettings({ envFile, env, warn: output.warn });
  output.scrub = createScrubber(settings);
  return settings;
}
