import { dirname } from "node:path";
import { describeError } from "../../errors.js";
import { readEnvFile } from "../../settings/envFile.js";
import { locateEnvFile, parseSettings } from "../../settings/load.js";
import { SETTING_ROWS } from "../../settings/table.js";
import { sendAlert } from "./notify.js";

/** What it takes to reach the operator, and to say who speaks. */
const NEEDED = /^(ALERT_|TELEGRAM_|NETWORK$|RPC_URL$|PRIVATE_KEY$|AGENT_NAME$|DATA_DIR$)/;

export function describeUnusable(error: unknown): string {
  return `No bet is placed until the settings can be used again. ${describeError(error)}`;
}

/** Tells the operator why a waking could not begin, by whatever channel can still be read. Never throws. */
export async function reportUnusable(
  error: unknown,
  { envFile, env }: { envFile: string | undefined; env: Record<string, string | undefined> },
): Promise<void> {
  try {
    const path = locateEnvFile(envFile);
    const { values } = readEnvFile(path, { optional: true });
    const sound = SETTING_ROWS.flatMap(([name, { type }]) => {
      const text = env[name]?.trim() || values[name];
      return NEEDED.test(name) && text && type.read(text) ? [[name, text]] : [];
    });
    const settings = parseSettings(Object.fromEntries(sound), { directory: dirname(path) });
    await sendAlert({ settings }, describeUnusable(error));
  } catch {
    // The channels are what is broken, and the error itself is printed.
  }
}
