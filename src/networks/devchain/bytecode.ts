import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { Hex } from "viem";
import { TardigradeError } from "../../errors.js";
import { packagePath } from "../../utils/paths.js";

type Published = Record<
  "conditionalTokens" | "factory" | "wxdai" | "realitio" | "multicall3" | "safe" | "safeFactory",
  Hex
>;
type StandIns = Record<"oracle" | "sdai" | "sdaiAdapter" | "allowanceModule", Hex>;

const require = createRequire(import.meta.url);
const readJson = (path: string | URL) => JSON.parse(readFileSync(path, "utf8"));

/** The creation code of everything on a local chain. Omen's is keyed like `contracts` in gnosis.ts. */
export function readBytecode(): Published & StandIns {
  // Only compiled code finds this file, so the sources never run on a stale build's.
  const built = new URL("../../../bytecode.json", import.meta.url);
  const standIn = (name: string): Hex =>
    readJson(packagePath("contracts", `${name}.json`)).bytecode;
  return {
    ...(existsSync(built) ? (readJson(built) as Published) : readBytecodeFromPackages()),
    oracle: standIn("OracleProxy"),
    sdai: standIn("SavingsVault"),
    sdaiAdapter: standIn("SavingsAdapter"),
    allowanceModule: standIn("AllowanceModule"),
  };
}

/** Other people's contracts, from their packages. Only a checkout has those. */
export function readBytecodeFromPackages(): Published {
  const artifact = (from: string, name: string): Hex =>
    readJson(require.resolve(`@gnosis.pm/${from}/build/contracts/${name}.json`)).bytecode;
  const ofSafe = (path: string): Hex =>
    readJson(require.resolve(`@safe-global/safe-contracts/build/artifacts/contracts/${path}.json`))
      .bytecode;
  try {
    const realitio = require.resolve("@reality.eth/contracts/bytecode/RealityETH-2.1.bin");
    // viem ships this constant without exporting it.
    const viem = join(dirname(require.resolve("viem")), "constants/contracts.js");
    return {
      conditionalTokens: artifact("conditional-tokens-contracts", "ConditionalTokens"),
      factory: artifact("conditional-tokens-market-makers", "FPMMDeterministicFactory"),
      wxdai: artifact("conditional-tokens-market-makers", "WETH9"),
      realitio: readFileSync(realitio, "utf8").trim() as Hex,
      multicall3: require(viem).multicall3Bytecode,
      safe: ofSafe("SafeL2.sol/SafeL2"),
      safeFactory: ofSafe("proxies/SafeProxyFactory.sol/SafeProxyFactory"),
    };
  } catch (cause) {
    throw new TardigradeError(
      "Omen's bytecode is not installed. Run `npm ci --include=dev` in the project's folder.",
      { cause },
    );
  }
}
