import { statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { getNextSlot } from "../utils/cron.js";
import { readEnvFile } from "./envFile.js";
import { findMisspeltNames, type Suspect } from "./misspeltNames.js";
import { listDeclared, needFixing, OWN, OwnSettings } from "./ownSettings.js";
import { FILE, SettingsFile } from "./reload.js";
import { SETTING_ROWS, SETTINGS } from "./table.js";

type Table = typeof SETTINGS;
type Values = Record<string, string | undefined>;
type Parsed = {
  -readonly [Name in keyof Table]:
    | NonNullable<ReturnType<Table[Name]["type"]["read"]>>
    | (Table[Name] extends { default: string } ? never : undefined);
};

/** The settings by their own names. `_XDAI` and `_GWEI` amounts are wei, and paths are absolute. */
export type Settings = Parsed & {
  MODEL: string;
  LLM_API: NonNullable<Parsed["LLM_API"]>;
};

type Declaring = {
  /** The Functions and forecasters that you hand in yourself, so that their settings are not taken for slips. */
  functions?: readonly object[] | undefined;
};

/**
 * Settings from text values, with no look at the environment or any file. An empty value is unset.
 * Throws one `UsageError` that lists all that is wrong.
 *
 * @example
 * parseSettings({ MAX_BET_XDAI: "0.5" }).MAX_BET_XDAI // 500000000000000000n
 */
export function parseSettings(
  values: Values,
  /** `directory` is what relative paths resolve against. Default: the working directory. */
  { directory = process.cwd(), functions }: Declaring & { directory?: string | undefined } = {},
): Settings {
  return parse([values], { directory, functions, suspects: findMisspeltNames(values, "file") });
}

/**
 * Settings from the environment, then from `envFile`. The environment is never written to. An agent
 * that is given them takes changed limits from the file before each payment.
 */
export function loadSettings({
  envFile,
  env = process.env,
  warn = console.error,
  functions,
}: Declaring & {
  /** Must exist if given. Default: `.env` in the working directory, if there is one. */
  envFile?: string | undefined;
  env?: Values;
  /** Told when the environment overrides the file's wallet or network. Default: standard error. */
  warn?: (text: string) => void;
} = {}): Settings {
  const path = locateEnvFile(envFile);
  const file = readEnvFile(path, { optional: envFile === undefined });
  const sources = [env, file.values];
  const used = chooseTexts(sources);
  for (const name of ["NETWORK", "PRIVATE_KEY"] as const) {
    const { read } = SETTINGS[name].type;
    if (used[name] && file.values[name] && read(used[name]) !== read(file.values[name]))
      warn(`${name} in the environment differs from ${path}. The environment's is used.`);
  }
  const placed = (where: string) => (it: Suspect) => ({
    ...it,
    problem: `${where}: ${it.problem}`,
  });
  const settings = parse(sources, {
    directory: dirname(path),
    functions,
    unreadable: file.problems,
    suspects: [
      ...findMisspeltNames(file.values, "file").map(placed(path)),
      ...findMisspeltNames(env, "environment").map(placed("In the environment")),
    ],
  });
  // A pipe can be read only once.
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return settings;
  const again = { envFile: path, env: { ...env }, functions, warn: () => {} };
  return Object.assign(settings, { [FILE]: new SettingsFile(settings, () => loadSettings(again)) });
}

/** What Functions read their settings from. Settings that were written by hand have none. */
export function getOwnSettings(settings: Settings): OwnSettings {
  return Reflect.get(settings, OWN) ?? new OwnSettings([]);
}

/** The absolute path of the settings file, which need not exist. */
export function locateEnvFile(envFile: string | undefined): string {
  return resolve(expandHome(envFile ?? ".env"));
}

/** The text of each setting, from the first of `sources` that has one. */
function chooseTexts(sources: Values[]): Values {
  const find = (name: string) => sources.map((it) => it[name]?.trim()).find(Boolean);
  const texts = Object.fromEntries(SETTING_ROWS.map(([name]) => [name, find(name)]));
  if (texts.NETWORK?.toLowerCase() !== "paper") return texts;
  // A paper agent leaves a live wallet's settings alone.
  return { ...texts, PRIVATE_KEY: undefined, SAFE_ADDRESS: undefined };
}

function parse(
  sources: Values[],
  options: Declaring & { directory: string; suspects: Suspect[]; unreadable?: string[] },
): Settings {
  const { directory, functions = [], unreadable = [] } = options;
  const texts = chooseTexts(sources);
  const declared = listDeclared(options.suspects.length > 0 ? functions : []);
  const suspects = options.suspects.filter(({ name }) => !declared.has(name));
  // What the folder declares is known only once its code has run, which `pause` must not wait for.
  const waiting = texts.FUNCTIONS_DIR ? suspects.filter((it) => !it.isUrgent) : [];
  const slips = suspects.filter((it) => !waiting.includes(it)).map((it) => it.problem);
  const problems = [...unreadable, ...slips];

  const locate = (path: string) => resolve(directory, expandHome(path));
  const values: Record<string, unknown> = {};
  for (const [name, { type, secret, path, default: preset }] of SETTING_ROWS) {
    const text = texts[name] ?? preset;
    values[name] = text === "" ? [] : text && type.read(text);
    if (!text) continue;
    // A key pasted on the wrong line is still a key, so only what is short is quoted.
    const found = secret || text.length > 20 ? "" : ` It is ${JSON.stringify(text)}.`;
    if (values[name] === undefined) problems.push(`${name} must be ${type.expected}.${found}`);
    else if (path) values[name] = locate(text);
  }

  const parsed = values as Parsed;
  problems.push(...findConflicts(parsed, texts));
  if (problems.length > 0) throw needFixing(problems);
  return Object.assign(parsed, {
    PROFILE: /\.md$/i.test(parsed.PROFILE) ? locate(parsed.PROFILE) : parsed.PROFILE,
    MODEL: parsed.MODEL ?? "gpt-6-luna",
    LLM_API: parsed.LLM_API ?? (isOpenAi(parsed.OPENAI_BASE_URL) ? "responses" : "chat"),
    [OWN]: new OwnSettings(sources, waiting),
  });
}

/** A setting that failed to parse is `undefined` here, and has its own message already. */
function* findConflicts(parsed: Partial<Parsed>, texts: Values): Generator<string> {
  const isSet = (name: keyof Table) => texts[name] !== undefined;
  const { NETWORK, MIN_TIP_GWEI, MAX_FEE_GWEI } = parsed;
  if (NETWORK && NETWORK !== "local" && !isSet("RPC_URL"))
    yield `NETWORK=${NETWORK} needs RPC_URL, the address of a Gnosis Chain node.`;
  if (!isOpenAi(parsed.OPENAI_BASE_URL) && !isSet("MODEL"))
    yield "OPENAI_BASE_URL needs MODEL, the name of a model on that server.";
  if (isSet("FRUGAL_PRICE_INPUT") !== isSet("FRUGAL_PRICE_OUTPUT"))
    yield "Set both FRUGAL_PRICE_INPUT and FRUGAL_PRICE_OUTPUT, or neither.";
  if (isSet("LLM_PRICE_INPUT") !== isSet("LLM_PRICE_OUTPUT"))
    yield "Set both LLM_PRICE_INPUT and LLM_PRICE_OUTPUT, or neither.";
  if (MIN_TIP_GWEI !== undefined && MAX_FEE_GWEI !== undefined && MIN_TIP_GWEI > MAX_FEE_GWEI)
    yield "MIN_TIP_GWEI is over MAX_FEE_GWEI, so nothing could be sent. Lower the tip.";
  if (isSet("TELEGRAM_BOT_TOKEN") !== isSet("TELEGRAM_CHAT_ID"))
    yield "Set both TELEGRAM_BOT_TOKEN and TELEGRAM_CHAT_ID, or neither.";
  if (isSet("SCHEDULE") && parsed.SCHEDULE && !everComes(parsed.SCHEDULE))
    yield "SCHEDULE names no time that will ever come. Its fields are minute, hour, day, month and weekday, as in 0 */6 * * *.";
}

function everComes(expression: string): boolean {
  try {
    return getNextSlot(expression) > 0;
  } catch {
    return false;
  }
}

function isOpenAi(baseUrl: string | undefined): boolean {
  return !baseUrl || /(^|\.)api\.openai\.com$/.test(new URL(baseUrl).hostname);
}

function expandHome(path: string): string {
  return path.replace(/^~(?=$|[/\\])/, homedir);
}
