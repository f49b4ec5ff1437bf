// Checks the rules that docs/architecture.md gives for src/: imports point down one ordered list,
// each table is queried by one module, and each type has a name of its own.
import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { packagePath } from "../src/utils/paths.js";

/** A folder may import those before it, and none after it. */
const LAYERS = [
  ...["errors", "context", "utils", "store", "chain", "settings", "engine", "events", "runtime"],
  ...["research", "ledger", "memory", "wallet", "llm", "markets", "forecasting", "authoring"],
  ...["operator", "trading", "agent", "networks", "simulation", "setup", "servers"],
  ...["index", "testing", "runTests", "cli"],
];

/** The engine knows no chain, database or vendor, so that `runTask` needs none. */
const ENGINE_MUST_NOT_IMPORT = /^(viem|openai|kysely)\b|\/(chain|settings|store)\//;
/** All others go through markets/venue.ts. A local chain has to be Omen itself. */
const MAY_KNOW_OMEN = /^(markets|networks\/devchain)\//;
const QUERY =
  /(?<!\* .*)\b(?:selectFrom|insertInto|updateTable|deleteFrom|selectRows|appendRow)\(\s*(?:[\w.]+,\s*)?"(\w+)"/g;

const layerOf = (path: string) => LAYERS.indexOf(path.split(/[/.]/)[0] ?? "");
const problems: string[] = [];
const owners = new Map<string, string>();

function claim(what: string, file: string): void {
  const owner = owners.get(what) ?? file;
  if (owner !== file) problems.push(`${file} may not have ${what}: it belongs to ${owner}.`);
  owners.set(what, owner);
}

const viem = readFileSync(packagePath("node_modules/viem/_types/index.d.ts"), "utf8");
for (const [, list = ""] of viem.matchAll(/^export (?:type )?\{([^}]*)\}/gm))
  for (const [, name] of list.matchAll(/(\w+)\s*(?:,|$)/g)) claim(`the type ${name}`, "viem");
// Released under this name, which viem has for the status of a receipt.
owners.delete("the type Status");

for (const entry of readdirSync(packagePath("src"), { recursive: true, encoding: "utf8" })) {
  if (!entry.endsWith(".ts")) continue;
  const file = entry.replaceAll("\\", "/");
  const source = readFileSync(packagePath("src", file), "utf8");
  if (layerOf(file) < 0) problems.push(`src/${file} is in no layer. Add its folder to LAYERS.`);

  for (const [, name = ""] of source.matchAll(/(?:from |import\()"([^"]+)"/g)) {
    const target = name.startsWith(".") ? posix.join(posix.dirname(file), name) : "";
    const isHigher = layerOf(target) > layerOf(file);
    const skipsVenue = target.startsWith("markets/omen/") && !MAY_KNOW_OMEN.test(file);
    if (isHigher || skipsVenue || (file.startsWith("engine/") && ENGINE_MUST_NOT_IMPORT.test(name)))
      problems.push(`src/${file} may not import ${name}.`);
  }

  for (const [, type] of source.matchAll(/^(?:export )?type (\w+)/gm))
    claim(`the type ${type}`, file);
  if (file.startsWith("store/migrations/")) continue;
  for (const [, table] of source.matchAll(QUERY)) claim(`the table ${table}`, file);
}

for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
