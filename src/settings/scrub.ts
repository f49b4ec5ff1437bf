import { unescape as percentDecode } from "node:querystring";
import { getOwnSettings, type Settings } from "./load.js";
import { SETTING_ROWS } from "./table.js";

/** Below this, a value is a placeholder such as `none`, and hiding it would mangle plain text. */
const MIN_LENGTH = 8;
/** A Function's shorter value is hidden where it stands alone, unless it is a word or a number. */
const SHORT_PASSWORD = /^(?=.*[a-z])(?=.*[^a-z])\S{4,7}$/i;
const PLAIN_WORDS =
  /^(api|gnosis|xdai|mainnet|subgraphs?|openai|deployments|inference|services|webhooks?|heartbeats?|[-_])+$/i;
/** Hiding one of these wherever it stands would mangle our own messages, and so give it away. */
const STOCK_PASSWORDS = /^(postgres(ql)?|tardigrade|password|database)$/i;

/**
 * A function that replaces every secret in a text with `[secret]`. It works by value, so it finds
 * a key wherever a library has put it: in any case, without its `0x`, out of its URL, or encoded.
 * A Function's secrets join in once it has been loaded, whenever the scrubber was made.
 */
export function createScrubber(settings: Settings): (text: string) => string {
  const secrets = SETTING_ROWS.flatMap(([name, { secret }]) => {
    const values = [settings[name]].flat().filter((value) => typeof value === "string");
    if (!secret) return [];
    return secret === "url" ? values.flatMap(findUrlSecrets) : values.flatMap(findKeyForms);
  });
  const own = getOwnSettings(settings).secrets;
  let known = -1;
  let pattern: RegExp | undefined;
  return (text) => {
    if (known !== own.size)
      pattern = toPattern([...secrets, ...[...own].flatMap(findOwnForms)], own);
    known = own.size;
    return pattern ? text.replace(pattern, "[secret]") : text;
  };
}

function toPattern(secrets: string[], own: Iterable<string>): RegExp | undefined {
  const toSource = (texts: string[]) =>
    [...new Set(texts.flatMap(findEncodings))]
      .sort((a, b) => b.length - a.length)
      .map((form) => form.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const words = toSource([...own].filter((text) => SHORT_PASSWORD.test(text)));
  const sources = [...toSource(secrets), ...words.map((it) => `(?<![a-z\\d])${it}(?![a-z\\d])`)];
  return sources.length > 0 ? new RegExp(sources.join("|"), "gi") : undefined;
}

/** A URL is hidden whole and by its parts, but for plain words of its path such as `forecast`. */
function findOwnForms(text: string): string[] {
  const parts = text.includes("://") ? findUrlSecrets(text) : [];
  const isPath = (part: string) => /^[a-z]{1,15}$/.test(part) && text.includes(`/${part}`);
  return [...findKeyForms(text), ...parts.filter((part) => !isPath(part))];
}

/** A private key is as good without its `0x`, and a bot's token without the bot's public number. */
function findKeyForms(key: string): string[] {
  return [key, key.replace(/^(0x|\d+:)/, "")].filter(isLong);
}

function findUrlSecrets(text: string): string[] {
  if (/^postgres/i.test(text)) return findDatabaseSecrets(text);
  if (!URL.canParse(text)) return [];
  const { username, password, pathname, search, searchParams } = new URL(text);
  const query = search.slice(1).split("&");
  const parts = [
    username,
    ...pathname.split("/"),
    ...query.map((pair) => pair.slice(pair.indexOf("=") + 1)),
    ...searchParams.values(),
  ];
  const secrets = [...parts.filter((part) => !PLAIN_WORDS.test(part)), password].filter(isLong);
  // What is too short to hide alone is hidden together with what stands beside it.
  secrets.push(...query.filter((pair) => /^[^=]*(key|token|secret|pass|auth)[^=]*=./i.test(pair)));
  if (password) secrets.push(`${username}:${password}`);
  else if (username) secrets.push(`${username}@`);
  return secrets;
}

/** Goes by the text, since a password with a `/` or a `#` in it derails a URL parser. */
function findDatabaseSecrets(url: string): string[] {
  const logins = [/\/\/([^:]*:(.+))@/, /\/\/([^:]*:([^/?]+))@/].map((it) => it.exec(url) ?? []);
  const options = url.matchAll(/[?&](\w*password=([^&]+))/gi);
  return [...logins, ...options].flatMap(([, whole, password = ""]) => [
    ...(whole ? [whole] : []),
    ...(isLong(password) && !STOCK_PASSWORDS.test(password) ? [password] : []),
  ]);
}

function findEncodings(secret: string): string[] {
  return [secret, percentDecode(secret)].flatMap((text) => [
    text,
    encodeURI(text),
    encodeURIComponent(text),
    new URLSearchParams({ "": text }).toString().slice(1),
    JSON.stringify(text).slice(1, -1),
    JSON.stringify(text).slice(1, -1).replaceAll("/", "\\/"),
    Buffer.from(text).toString("base64").replace(/=+$/, ""),
  ]);
}

function isLong(text: string): boolean {
  return text.length >= MIN_LENGTH;
}
