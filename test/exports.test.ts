import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { packagePath } from "../src/paths.js";

const ENTRIES = { ".": "src/index", "./functions": "functions/index", "./testing": "src/testing" };

/** From the source, because types leave nothing to find at run time. */
function listExports(entry: string): string[] {
  const source = readFileSync(packagePath(`${entry}.ts`), "utf8");
  expect(source, "An entry names each thing that it exports.").not.toMatch(/^export (type )?\*/m);
  const listed = [...source.matchAll(/^export (type )?\{([^}]*)\}/gm)].flatMap(
    ([, type = "", names = ""]) =>
      names
        .split(",")
        .map((name) => name.trim().replace(/\w+ as /, ""))
        .filter(Boolean)
        .map((name) => type + name),
  );
  const declared = [...source.matchAll(/^export (?:async |abstract )?(\w+) (\w+)/gm)].map(
    ([, kind, name]) => (kind === "type" || kind === "interface" ? `type ${name}` : `${name}`),
  );
  return [...listed, ...declared].sort();
}

test("the package has these entries", () => {
  const { exports } = JSON.parse(readFileSync(packagePath("package.json"), "utf8"));
  expect(Object.keys(exports)).toEqual([...Object.keys(ENTRIES), "./package.json"]);
});

test.for(Object.values(ENTRIES))("%s exports what it did", async (entry) => {
  const names = listExports(entry);
  const values = Object.keys(await import(packagePath(`${entry}.ts`))).sort();
  expect(names.filter((name) => !name.startsWith("type "))).toEqual(values);
  expect(names).toMatchSnapshot();
});
