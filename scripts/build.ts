// Builds dist/: the compiled source, and the bytecode that a user's install has no packages for.
import { spawnSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { packagePath } from "../src/paths.js";
import { readBytecodeFromPackages } from "../src/world/bytecode.js";

const installed = (...parts: string[]) => packagePath("node_modules", ...parts);

function notice(covers: string, name: string, licenseFile: string) {
  const { version, license, repository } = JSON.parse(
    readFileSync(installed(name, "package.json"), "utf8"),
  );
  return {
    covers,
    takenUnchangedFrom: `${name}@${version}`,
    source: repository?.url ?? repository ?? `npm package ${name}`,
    license,
    licenseText: readFileSync(installed(name, licenseFile), "utf8"),
  };
}

rmSync(packagePath("dist"), { recursive: true, force: true });

const tsc = spawnSync(process.execPath, [installed("typescript/bin/tsc"), "-p", packagePath()], {
  stdio: "inherit",
});
if (tsc.status !== 0) process.exit(tsc.status ?? 1);

const notices = [
  notice("conditionalTokens", "@gnosis.pm/conditional-tokens-contracts", "LICENSE"),
  notice("factory, wxdai", "@gnosis.pm/conditional-tokens-market-makers", "LICENSE"),
  notice("realitio", "@reality.eth/contracts", "LICENSE.txt"),
  notice("multicall3", "viem", "LICENSE"),
];
writeFileSync(
  packagePath("dist", "bytecode.json"),
  `${JSON.stringify({ notices, bytecode: readBytecodeFromPackages() }, null, 2)}\n`,
);
