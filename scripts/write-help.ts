import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

/** Saves the built command's own `--help`, which `bin` prints without loading the program. */
export function writeHelp(dist: string): void {
  const main = join(dist, "src", "cli", "main.js");
  writeFileSync(join(dist, "help.txt"), execFileSync(process.execPath, ["--", main, "--help"]));
}
