import {
  type Address,
  concat,
  encodeFunctionData,
  type Hex,
  pad,
  parseAbi,
  parseEventLogs,
  zeroAddress,
  zeroHash,
} from "viem";
import { contracts } from "../../chain/gnosis.js";
import { ALLOWANCE_MODULES, allowanceModuleAbi, safeAbi } from "../../chain/safe.js";
import { DAY, MINUTE } from "../../utils/time.js";
import { readBytecode } from "./bytecode.js";
import { type ChainClient, sendAs, writeAs } from "./chainClient.js";
import { install } from "./installContracts.js";
import { depositSavings } from "./provideCollateral.js";

/** SafeL2 1.4.1 and its proxy factory, at their addresses on Gnosis Chain. */
const SINGLETON: Address = "0x29fcB43b46531BcA003ddC8FCB67FFE91900C762";
const FACTORY: Address = "0x4e1DCf7AD4e460CfD30791CCC4F9c8a4f820ec67";
const OWNER: Address = "0x0000000000000000000000000000000000005afe";

const abi = parseAbi([
  "function createProxyWithNonce(address singleton, bytes initializer, uint256 saltNonce) returns (address)",
  "function setup(address[] owners, uint256 threshold, address to, bytes data, address fallbackHandler, address paymentToken, uint256 payment, address paymentReceiver)",
  "function execTransaction(address to, uint256 value, bytes data, uint8 operation, uint256 safeTxGas, uint256 baseGas, uint256 gasPrice, address gasToken, address refundReceiver, bytes signatures) returns (bool)",
  "event ProxyCreation(address indexed proxy, address singleton)",
]);

/** A Safe on a local chain, with what its owner would do in Safe's app. */
export type LocalSafe = {
  address: Address;
  /** Has the Safe make a call. */
  execute(to: Address, data: Hex): Promise<void>;
  /** Pays in so much xDAI, as sDAI. */
  deposit(xdai: bigint): Promise<void>;
  /** Lets `delegate` draw `shares` of sDAI in each `period` of seconds. Default: a day. */
  setLimit(limit: {
    delegate: Address;
    shares: bigint;
    period?: number;
    module?: Address;
  }): Promise<void>;
};

/** Creates an empty Safe with one owner. The first on a chain installs Safe's contracts. */
export async function createSafe(
  client: ChainClient,
  { owner = OWNER }: { owner?: Address } = {},
): Promise<LocalSafe> {
  if (!(await client.getCode({ address: FACTORY }))) {
    const { safe, safeFactory, allowanceModule } = readBytecode();
    await install(client, SINGLETON, safe);
    await install(client, FACTORY, safeFactory);
    for (const module of ALLOWANCE_MODULES) await install(client, module, allowanceModule);
  }
  const setup = encodeFunctionData({
    abi,
    functionName: "setup",
    args: [[owner], 1n, zeroAddress, "0x", zeroAddress, zeroAddress, 0n, zeroAddress],
  });
  const { logs } = await writeAs(client, {
    from: owner,
    to: FACTORY,
    abi,
    functionName: "createProxyWithNonce",
    args: [SINGLETON, setup, await client.getBlockNumber()],
  });
  const address = parseEventLogs({ abi, logs })[0]?.args.proxy as Address;
  const enabled = new Set<Address>();

  async function execute(to: Address, data: Hex): Promise<void> {
    await sendAs(client, { from: owner, to: address, data: encodeOwnerCall({ owner, to, data }) });
  }

  return {
    address,
    execute,
    deposit: (value) => depositSavings(client, { from: owner, receiver: address, value }),
    async setLimit({ delegate, shares, period = DAY, module = ALLOWANCE_MODULES[0] }) {
      if (!enabled.has(module))
        await execute(
          address,
          encodeFunctionData({ abi: safeAbi, functionName: "enableModule", args: [module] }),
        );
      enabled.add(module);
      const limits = { abi: allowanceModuleAbi };
      await execute(
        module,
        encodeFunctionData({ ...limits, functionName: "addDelegate", args: [delegate] }),
      );
      const args = [delegate, contracts.sdai, shares, period / MINUTE, 0] as const;
      await execute(module, encodeFunctionData({ ...limits, functionName: "setAllowance", args }));
    },
  };
}

/** What `owner` sends a Safe to have it make a call. An owner who sends it signs by naming themselves. */
export function encodeOwnerCall(call: { owner: Address; to: Address; data: Hex }): Hex {
  const { owner, to, data } = call;
  const signature = concat([pad(owner), zeroHash, "0x01"]);
  return encodeFunctionData({
    abi,
    functionName: "execTransaction",
    args: [to, 0n, data, 0, 0n, 0n, 0n, zeroAddress, zeroAddress, signature],
  });
}
