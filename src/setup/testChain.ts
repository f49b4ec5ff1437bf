import {
  type Abi,
  type Address,
  encodeDeployData,
  getAddress,
  type Hash,
  type Hex,
  type RpcTransactionReceipt,
} from "viem";
import { encodeCall } from "../agent/holdings/exchange.js";
import type { ContractCall } from "../context.js";
import { TardigradeError, UsageError } from "../errors.js";
import { cheat, sendAs } from "../networks/devchain/chainClient.js";
import { connectChain, type LocalChain, startLocalChain } from "../networks/devchain/localChain.js";
import { startFork } from "../networks/fork/startFork.js";
import { findUpstream } from "../networks/fork/upstream.js";
import { type RoughOptions, startRoughChain } from "../networks/local/roughChain.js";
import { ONE } from "../utils/amounts.js";
import { DAY } from "../utils/time.js";
import type { RawCall } from "../wallet/guard/simulateCall.js";

/** A throwaway Gnosis with Omen on it. Times are in seconds and amounts in wei. */
export type TestChain = Pick<
  LocalChain,
  | "url"
  | "client"
  | "fund"
  | "now"
  | "travel"
  | "snapshot"
  | "revert"
  | "answer"
  | "finalize"
  | "stop"
> & {
  createMarket(options: {
    title: string;
    /** Default: in five days. */
    closesAt?: number;
    /** The price of Yes. Default: 0.5. */
    probability?: number;
    /** Default: 7 xDAI. */
    liquidity?: bigint;
  }): ReturnType<LocalChain["createMarket"]>;
  /** Deploys in a stranger's name, and gives the contract's address. */
  deploy(options: {
    bytecode: Hex;
    abi?: Abi | readonly unknown[];
    args?: readonly unknown[];
  }): Promise<Address>;
  /** A stranger pays xDAI, or calls a contract. The stranger is given what that takes. */
  send(options: { to: Address; amount: bigint }): Promise<{ hash: Hash }>;
  writeContract(call: ContractCall): Promise<{ hash: Hash }>;
};

const STRANGER: Address = "0x000000000000000000000000000000000000de10";

export type TestChainOptions = {
  /** The URL of a Gnosis RPC to fork, which is only read. Default: a fresh local chain. */
  fork?: string | undefined;
  /** Serves `url` as a public RPC would: slow blocks, lag, limits and other traders. */
  rough?: boolean | RoughOptions | undefined;
};

export async function startTestChain(options: TestChainOptions): Promise<TestChain> {
  const chain = await startChain(options);
  const { url, client, fund, now, travel, snapshot, revert, answer, finalize, stop } = chain;
  const shared = { url, client, fund, now, travel, snapshot, revert, answer, finalize, stop };
  async function send(call: RawCall | Omit<RawCall, "data">): Promise<{ hash: Hash }> {
    return { hash: (await sendAs(client, { ...call, from: STRANGER })).transactionHash };
  }
  return {
    ...shared,
    createMarket: async (options) =>
      chain.createMarket({ closesAt: (await now()) + 5 * DAY, ...options }),
    send: ({ to, amount }) => send({ to, value: amount }),
    writeContract: (call) => send(encodeCall(call)),
    async deploy({ bytecode, abi = [], args = [] }) {
      await Promise.all([client.impersonateAccount({ address: STRANGER }), fund(STRANGER, ONE)]);
      const creation = { from: STRANGER, data: encodeDeployData({ abi, bytecode, args }) };
      const sending = cheat<RpcTransactionReceipt>(client, "eth_sendTransactionSync", creation);
      const { status, contractAddress } = await sending;
      if (status === "0x1" && contractAddress) return getAddress(contractAddress);
      throw new TardigradeError("The contract's constructor reverted. Check its args.");
    },
  };
}

async function startChain({ fork, rough }: TestChainOptions): Promise<LocalChain> {
  if (fork && rough) throw new UsageError("A chain is a fork or rough, not both. Choose one.");
  if (rough) return startRoughChain(rough === true ? {} : rough);
  if (!fork) return startLocalChain();
  const { rpc, head } = await findUpstream([fork]);
  return connectChain(await startFork(rpc, { block: head }));
}
