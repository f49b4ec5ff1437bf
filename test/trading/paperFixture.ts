import {
  type Address,
  encodeFunctionData,
  erc20Abi,
  maxUint256,
  numberToHex,
  parseEther,
} from "viem";
import { expect, onTestFinished } from "vitest";
import { conditionalTokensAbi, marketAbi } from "../../src/chain/abis.js";
import { contracts } from "../../src/chain/gnosis.js";
import type { Outcome } from "../../src/context.js";
import { type Agent, parseSettings } from "../../src/index.js";
import { readEntries } from "../../src/ledger/ledger.js";
import { nameStore, openAgentStore } from "../../src/networks/agentStore.js";
import { cheat, sendAs, writeAs } from "../../src/networks/devchain/chainClient.js";
import { type LocalMarket, outcomeIndex } from "../../src/networks/devchain/createMarket.js";
import type { LocalChain } from "../../src/networks/devchain/localChain.js";
import { createQueue } from "../../src/utils/queue.js";
import { createFixture } from "../support/agent.js";
import { startRpcProxy, type Tamper } from "../support/rpcProxy.js";

const READS =
  /^(eth_(get|call|chainId|blockNumber|estimateGas)|web3_clientVersion|hardhat_metadata)/;
const RIVAL: Address = "0x000000000000000000000000000000000000de09";

/** In xDAI. With `isLate`, it stands after the agent in its block, and otherwise before. */
export type RivalOrder = { side: "buy" | "sell"; outcome: Outcome; xdai: string; isLate?: true };

/**
 * An agent with 10 xDAI behind a proxy, on a chain that mines a block whenever the agent waits for
 * one. So a live and a paper agent meet the same blocks.
 */
export async function createTwin(
  chain: LocalChain,
  { network, env = {} }: { network: "paper" | "gnosis"; env?: Record<string, string> },
) {
  const proxy = await startRpcProxy(chain.url);
  onTestFinished(proxy.close);
  const fixture = await createFixture(chain, {
    env: { NETWORK: network, RPC_URL: proxy.url, ...env },
  });
  const { client } = chain;
  const inTurn = createQueue();
  let [polls, isSent] = [0, false];

  const mine = () =>
    inTurn(async () => {
      await client.setAutomine(false);
      // These chains run ahead of the clock, so a paper order lets the first block pass.
      if (network === "paper") await cheat(client, "evm_mine");
      await twin.beforeBlock?.();
      await cheat(client, "evm_mine");
      await client.setAutomine(true);
    });

  proxy.tamper = async (call, forward) => {
    const fault = await twin.tamper?.(call, forward);
    if (fault) return fault;
    const { method, params } = call;
    polls = method === "eth_getBlockByNumber" && params[0] === "latest" ? polls + 1 : 0;
    if (method === "eth_sendRawTransaction") {
      await client.setAutomine(false);
      isSent = true;
    } else if (network === "paper" ? polls === 3 : isSent && method.endsWith("Receipt")) {
      [polls, isSent] = [0, false];
      await mine();
    }
    return undefined;
  };

  async function openBooks() {
    const settings = parseSettings(fixture.env);
    const location = nameStore(settings);
    const store = await openAgentStore(settings, { location, address: undefined });
    onTestFinished(store.close);
    return store;
  }

  async function readLedger() {
    const entries = [];
    for await (const entry of readEntries(await openBooks())) entries.push(entry);
    return entries;
  }

  const twin = {
    ...fixture,
    proxy,
    openBooks,
    readLedger,
    /** Runs with automine off, so what it sends shares the agent's block. */
    beforeBlock: undefined as (() => Promise<unknown>) | undefined,
    tamper: undefined as Tamper | undefined,
  };
  return twin;
}

/** A trader with money and shares of both outcomes. Its orders go out without waiting for a block. */
export async function createRival({ client }: LocalChain, market: LocalMarket) {
  const from = RIVAL;
  await sendAs(client, { from, to: contracts.wxdai, value: parseEther("100") });
  const approval = { abi: erc20Abi, functionName: "approve" } as const;
  await writeAs(client, {
    ...approval,
    from,
    to: contracts.wxdai,
    args: [market.address, maxUint256],
  });
  await writeAs(client, {
    from,
    to: contracts.conditionalTokens,
    abi: conditionalTokensAbi,
    functionName: "setApprovalForAll",
    args: [market.address, true],
  });

  async function order(...orders: RivalOrder[]): Promise<void> {
    for (const { side, outcome, xdai, isLate } of orders) {
      const index = BigInt(outcomeIndex(market.outcomes, outcome));
      const args = [parseEther(xdai), index, side === "buy" ? 0n : maxUint256] as const;
      const data = encodeFunctionData({ abi: marketAbi, functionName: side, args });
      const price = { gas: numberToHex(500_000), gasPrice: numberToHex(isLate ? 1e8 : 1e11) };
      const isAlone = await client.getAutomine();
      const method = isAlone ? "eth_sendTransactionSync" : "eth_sendTransaction";
      await cheat(client, method, { from, to: market.address, data, ...price });
    }
  }
  await order(
    { side: "buy", outcome: "yes", xdai: "2" },
    { side: "buy", outcome: "no", xdai: "2" },
  );
  return order;
}

export const LOOSE = { MAX_SLIPPAGE: "0.2", MAX_PRICE_IMPACT: "0.5" };
/** It leaves the price about where it was, so that only the middle of the block shows it. */
export const SANDWICH: RivalOrder[] = [
  { side: "buy", outcome: "yes", xdai: "0.3" },
  { side: "sell", outcome: "yes", xdai: "0.288", isLate: true },
];

type Twin = Awaited<ReturnType<typeof createTwin>>;
type Script = (tools: {
  twin: Twin;
  agent: Agent;
  call(text: string): Promise<void>;
}) => Promise<void>;

/** The ledger's transactions after `script`, first live and then on paper, from one state of the chain. Paper may only read. */
export async function playBoth(
  chain: LocalChain,
  script: Script,
  env: Record<string, string> = LOOSE,
) {
  async function play(network: "gnosis" | "paper") {
    const start = await chain.snapshot();
    const twin = await createTwin(chain, { network, env });
    const agent = await twin.open();
    await script({ twin, agent, call: async (text) => void (await agent.call(text)) });
    await chain.revert(start);
    const methods = twin.proxy.calls.map(({ method }) => method);
    if (network === "paper") expect(methods.filter((it) => !READS.test(it))).toEqual([]);
    return (await twin.readLedger()).filter(({ hash }) => hash);
  }
  return { live: await play("gnosis"), paper: await play("paper") };
}

export const sharesOf = (entries: { yes: bigint; no: bigint }[]) =>
  entries.map(({ yes, no }) => yes + no).filter((shares) => shares !== 0n);
