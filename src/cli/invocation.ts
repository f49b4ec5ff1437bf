import { describeLaunch, formatAdvice } from "../settings/formatCommand.js";
import { loadSettings, type Settings } from "../settings/load.js";
import { createScrubber } from "../settings/scrub.js";
import type { Output, Renderer } from "./output.js";

/** What every command is handed. */
export type Invocation = {
  output: Output;
  /** Aborts on SIGINT, SIGTERM and SIGHUP. */
  signal: AbortSignal;
  env: Record<string, string | undefined>;
  /** Only where a person is at a terminal. It gives `undefined` if the input ends first. */
  readLine?: (() => Promise<string | undefined>) | undefined;
  envFile: string | undefined;
  /** The command and its arguments, as a shell takes them, without `--env-file`. */
  words: string;
  /** Once a command has read them. */
  settings?: Settings;
  /** Set by a command that prints its result and yet did not succeed. */
  exitCode: number;
};

/** Loads the settings, and from then on keeps their secrets out of the output. */
export function readSettings(cli: Invocation): Settings {
  const { output, env, envFile } = cli;
  const loaded = loadSettings({ envFile, env, warn: output.warn });
  const settings = { ...loaded, launch: describeLaunch(cli) };
  output.advise = (text) => formatAdvice(settings, text);
  output.scrub = createScrubber(settings);
  if (settings.NETWORK === "paper" && !cli.settings)
    output.warn(
      "On paper: all bets and balances are play money. Only thinking is really paid for.",
    );
  cli.settings = settings;
  return settings;
}

/** The same, for a command that needs the agent which they name to be there. */
export async function readAgentSettings(cli: Invocation): Promise<Settings> {
  const settings = readSettings(cli);
  await (await import("../setup/assertIntended.js")).assertIntended(settings, { words: cli.words });
  return settings;
}

/** Prints a report. Where the money is play, so that no copy passes for real, its text and each record say so. */
export function printReport<T extends object>(cli: Invocation, data: T, view: Renderer<T>): void {
  const { NETWORK: network } = cli.settings ?? readSettings(cli);
  const isPlay = network !== "gnosis";
  const mark = (record: object) => ({ ...record, network, ...(isPlay && { playMoney: true }) });
  const notice = isPlay ? `Play money, on NETWORK=${network}.\n` : "";
  const marked = (Array.isArray(data) ? data.map(mark) : mark(data)) as T;
  cli.output.print(marked, (safe, screen) => notice + view(safe, screen));
}

/** Alerts the operator if `error` is a damaged store, which can hold no alert of its own. */
export async function alertIfDamaged({ settings }: Invocation, error: unknown): Promise<void> {
  if (settings)
    await (await import("../operator/alerts/notify.js")).reportDamage({ settings }, error);
}
