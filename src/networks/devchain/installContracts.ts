import { type Address, concat, erc20Abi, type Hex, numberToHex, stringToHex } from "viem";
import { contracts } from "../../chain/gnosis.js";
import { ONE } from "../../utils/amounts.js";
import { readBytecode } from "./bytecode.js";
import { type ChainClient, cheat, sendAs, writeAs } from "./chainClient.js";

const DEPLOYER: Address = "0x000000000000000000000000000000000000de01";

/** The wxDAI from which the sDAI stand-in pays interest. */
const INTEREST_FUND = 10n ** 9n * ONE;

/** Puts Omen, its tokens and Multicall3 on an empty chain, at their addresses on Gnosis. */
export async function installContracts(client: ChainClient): Promise<void> {
  const { safe, safeFactory, allowanceModule, ...omen } = readBytecode();
  for (const [name, bytecode] of Object.entries(omen))
    await install(client, contracts[name as keyof typeof omen], bytecode);

  // WETH9 keeps its name and symbol in its first two slots.
  for (const [index, text] of ["Wrapped XDAI", "WXDAI"].entries()) {
    const value = concat([
      stringToHex(text, { size: 31 }),
      numberToHex(text.length * 2, { size: 1 }),
    ]);
    await client.setStorageAt({ address: contracts.wxdai, index, value });
  }

  const call = { from: DEPLOYER, to: contracts.wxdai };
  await sendAs(client, { ...call, value: INTEREST_FUND });
  const args = [contracts.sdai, INTEREST_FUND] as const;
  await writeAs(client, { ...call, abi: erc20Abi, functionName: "transfer", args });
}

/**
 * Runs a constructor in place, as if it were the contract's code. So its storage is written, and
 * what it deploys (the factory's market implementation) gets the real address too.
 */
export async function install(
  client: ChainClient,
  address: Address,
  creationCode: Hex,
): Promise<void> {
  await Promise.all([
    client.setCode({ address, bytecode: creationCode }),
    client.setNonce({ address, nonce: 1 }),
  ]);
  const runtimeCode = await cheat<Hex>(client, "eth_call", { to: address }, "latest");
  await sendAs(client, { from: DEPLOYER, to: address });
  await client.setCode({ address, bytecode: runtimeCode });
}
