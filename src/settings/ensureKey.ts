import { appendFileSync, chmodSync, existsSync, readFileSync } from "node:fs";
import { getEncoding } from "encoding-sniffer";
import type { Address } from "viem";
import { generatePrivateKey, privateKeyToAddress } from "viem/accounts";
import { UsageError } from "../errors.js";
import { createOnce } from "../utils/createFileOnce.js";
import { packagePath } from "../utils/paths.js";
import { readEnvFile } from "./envFile.js";
import { findMisspeltNames } from "./misspeltNames.js";
import { privateKey } from "./types.js";

/**
 * Sees that the settings file at `path` holds a key, and that only its owner can read it. A file
 * that exists is only ever appended to, so nothing in it can be lost.
 */
export function ensureKey(
  path: string,
  { env }: { env: Record<string, string | undefined> },
): { address: Address; created: boolean } {
  const held = readKey(path);
  const exported = env.PRIVATE_KEY?.trim();
  if (exported && (!held || privateKey.read(exported) !== held))
    throw new UsageError(
      `PRIVATE_KEY is set in the environment, and would be used instead of a key in ${path}. Unset it and run init again, or keep it and skip init.`,
    );

  createOnce(path, () => readFileSync(packagePath("templates", "settings.env"), "utf8"));
  chmodSync(path, 0o600);
  if (!held)
    appendLines(path, [
      "# The agent's wallet, made by init. This is the only copy: back it up.",
      `PRIVATE_KEY=${generatePrivateKey()}`,
    ]);

  // The address to be funded comes from what is on the disk, read as the agent will read it.
  const key = readKey(path);
  if (!key) throw new UsageError(`The key could not be read back from ${path}. Save it as UTF-8.`);
  return { address: privateKeyToAddress(key), created: !held };
}

/** Refuses a file in which a key might stand unrecognised. */
function readKey(path: string) {
  if (!existsSync(path)) return undefined;
  const { values, problems } = readEnvFile(path, { optional: false });
  const key = privateKey.read(values.PRIVATE_KEY ?? "");
  const details = [
    ...problems,
    ...findMisspeltNames(values, "file")
      .filter(({ meant }) => meant === "PRIVATE_KEY")
      .map(({ problem }) => problem),
    ...(values.PRIVATE_KEY && !key ? [`PRIVATE_KEY must be ${privateKey.expected}.`] : []),
  ];
  if (details.length > 0) throw new UsageError(`Fix ${path}, then run init again.`, { details });
  return key;
}

/** Appends ASCII lines in the file's own encoding, with its own line ends. */
function appendLines(path: string, lines: string[]): void {
  const bytes = readFileSync(path);
  const encoding = getEncoding(bytes);
  const text = ["", ...lines, ""].join(bytes.includes("\r") ? "\r\n" : "\n");
  const added = Buffer.from(text, encoding.startsWith("UTF-16") ? "utf16le" : "ascii");
  appendFileSync(path, encoding === "UTF-16BE" ? added.swap16() : added, { flush: true });
}
