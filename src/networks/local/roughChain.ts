import {
  type Address,
  encodeFunctionData,
  erc20Abi,
  type Hex,
  maxUint256,
  numberToHex,
} from "viem";
import { marketAbi } from "../../chain/abis.js";
import { contracts } from "../../chain/gnosis.js";
import { UsageError } from "../../errors.js";
import { ONE, scale } from "../../utils/amounts.js";
import { closeOnError } from "../../utils/closeOnError.js";
import { createQueue } from "../../utils/queue.js";
import { type Random, seededRandom } from "../../utils/random.js";
import { DAY, HOUR, MINUTE } from "../../utils/time.js";
import { type ChainClient, cheat, sendAs } from "../devchain/chainClient.js";
import { wallTime } from "../devchain/clock.js";
import type { LocalMarket } from "../devchain/createMarket.js";
import { keepTicking } from "../devchain/keepTicking.js";
import { connectChain, type LocalChain, startLocalChain } from "../devchain/localChain.js";
import {
  type RoughRpc,
  type RoughRpcOptions,
  STATE_BLOCKS,
  serveRoughRpc,
} from "../devchain/roughRpc.js";
import { type Gap, skipBlocks } from "../devchain/skipBlocks.js";
import { createTimeline, type PlannedMarket } from "../timeline.js";
import { planMarkets } from "./generateMarket.js";

export type RoughOptions = RoughRpcOptions & {
  /**
   * Real seconds between blocks. Default 5. The default rate limit stays 125 calls a block. From 1
   * to 60, it is the pace of past and skipped blocks too, which otherwise keep the default.
   */
  blockSeconds?: number | undefined;
  /** In how many open markets a stranger buys, ahead of everyone, in each block. Default 3. */
  tradesPerBlock?: number | undefined;
  /** Days of blocks before now, with three markets in each. Default 0. */
  pastDays?: number | undefined;
};

/** `url` is the rough RPC. The controls go straight to anvil, and are mined at once. */
export type RoughChain = LocalChain & {
  /** Those that it opened itself, oldest first. */
  markets: (PlannedMarket & LocalMarket)[];
  /** As `travel`, with blocks at the chain's pace or at another, so that older state is forgotten. */
  skip(seconds: number, options?: Pick<RoughOptions, "blockSeconds">): Promise<void>;
  /** The blocks that were skipped. */
  gaps: readonly Gap[];
  /** Mines the next block now, with its strangers' trades. */
  mineBlock(): Promise<void>;
  node: RoughRpc;
};

const DEFAULT_BLOCK_SECONDS = 5;
const MARKETS_A_DAY = 3;
const TRADER: Address = "0x000000000000000000000000000000000000de04";

/** A local Gnosis on the wall clock, with blocks that take time, other traders and a public RPC. */
export async function startRoughChain(
  options: RoughOptions & { port?: number | undefined; markets?: number | undefined } = {},
): Promise<RoughChain> {
  const seed = `${options.seed ?? 1}`;
  const { blockSeconds = DEFAULT_BLOCK_SECONDS, tradesPerBlock = 3, pastDays = 0 } = options;
  if (!(blockSeconds > 0 && blockSeconds <= HOUR))
    throw new UsageError(`A block cannot take ${blockSeconds} s. Give over 0, and at most 3600.`);
  if (!(pastDays >= 0 && pastDays <= 365))
    throw new UsageError(`Cannot start with ${pastDays} past days. Give 0 to 365.`);
  const began = wallTime() - Math.ceil(pastDays * DAY) - HOUR;
  const anvil = await startLocalChain({
    timestamp: began,
    args: ["--prune-history", `${STATE_BLOCKS + 8}`],
  });
  const { client } = anvil;
  const gaps: Gap[] = [];
  const traded: Pick<LocalMarket, "address" | "closesAt">[] = [];
  // A block that was mined in the middle of a skip would be cut off from the chain.
  const inTurn = createQueue();

  async function skipTo(time: number, pace = blockSeconds): Promise<void> {
    const apart = pace >= 1 && pace <= MINUTE ? pace : DEFAULT_BLOCK_SECONDS;
    const count = Math.floor((time - (await anvil.now())) / apart) - 1;
    if (count > 0) gaps.push(await skipBlocks(client, { count, blockSeconds: apart }));
    await anvil.travelTo(time);
  }

  async function invite(market: (typeof traded)[number]): Promise<void> {
    traded.push(market);
    const args = [market.address, maxUint256] as const;
    const data = encodeFunctionData({ abi: erc20Abi, functionName: "approve", args });
    await sendAsTrader(client, { to: contracts.wxdai, data });
  }

  return closeOnError(anvil.stop, async () => {
    await sendAs(client, { from: TRADER, to: contracts.wxdai, value: 1_000_000n * ONE });
    await anvil.fund(TRADER, 1_000_000n * ONE);
    const past = Array.from({ length: Math.ceil(pastDays * MARKETS_A_DAY) }, (_, first) =>
      planMarkets({ seed, first, count: 1, time: began + (first * DAY) / MARKETS_A_DAY }),
    ).flat();
    const lately = wallTime() - HOUR / 2;
    const coming = { seed, first: past.length, count: options.markets ?? 0, time: wallTime() };
    const today = planMarkets(coming).map((market) => ({ ...market, asOf: lately }));
    const history = createTimeline(anvil, { markets: [...past, ...today] });
    for (const { asOf } of past) {
      await skipTo(asOf);
      await history.advanceTo(asOf);
    }
    await skipTo(lately);
    await client.removeBlockTimestampInterval();
    await history.advanceTo(lately);
    const markets = [...history.opened.values()];
    await client.setAutomine(false);
    for (const market of markets) if (market.closesAt > lately) await invite(market);
    await cheat(client, "evm_mine");
    await skipTo(wallTime());

    const callsPerSecond = options.callsPerSecond ?? Math.max(25, 125 / blockSeconds);
    const node = await serveRoughRpc(anvil.url, { ...options, seed, callsPerSecond, gaps });
    const chain = connectChain(anvil, miningAtOnce(client));
    const random = seededRandom("traders", seed);
    const timeline = createTimeline(chain, { answers: history.listUnanswered() });

    async function mineBlock(): Promise<void> {
      const time = await anvil.now();
      const open = traded.filter(({ closesAt }) => closesAt > time);
      for (let trades = 0; trades < tradesPerBlock && open.length > 0; trades++) {
        const [market] = open.splice(Math.floor(random() * open.length), 1);
        if (market) await queueTrade(client, market.address, random);
      }
      await cheat(client, "evm_mine");
      await timeline.advanceTo(time);
    }
    const stopTicking = keepTicking(() => inTurn(mineBlock), blockSeconds * 1000);

    return {
      ...chain,
      url: node.url,
      markets,
      async fund(address, wei) {
        await chain.fund(address, wei);
        // A node that is a block behind must see the money too.
        await inTurn(() => client.mine({ blocks: 2, interval: 0 }));
      },
      skip: (seconds, pace) =>
        inTurn(async () => skipTo((await anvil.now()) + seconds, pace?.blockSeconds)),
      gaps,
      node,
      mineBlock: () => inTurn(mineBlock),
      async createMarket(fields) {
        const market = await chain.createMarket(fields);
        if (market.collateral === contracts.wxdai) await invite(market);
        return market;
      },
      stop() {
        stopTicking();
        node.stop();
        return anvil.stop();
      },
    };
  });
}

/** A buy of 0.001 to 0.01 xDAI. */
function queueTrade(client: ChainClient, market: Address, random: Random): Promise<unknown> {
  const args = [scale(ONE / 1_000n, 10 ** random()), BigInt(random() < 0.5), 0n] as const;
  const data = encodeFunctionData({ abi: marketAbi, functionName: "buy", args });
  return sendAsTrader(client, { to: market, data });
}

/** For the next block, at a price that puts it first. */
function sendAsTrader(client: ChainClient, call: { to: Address; data: Hex }): Promise<unknown> {
  const price = { gas: numberToHex(500_000), gasPrice: numberToHex(10n ** 11n) };
  return cheat(client, "eth_sendTransaction", { from: TRADER, ...call, ...price });
}

/** With automine off, `eth_sendTransactionSync` would wait for the next block. This mines one. */
function miningAtOnce(client: ChainClient): ChainClient {
  async function request(call: { method: string; params: unknown[] }) {
    if (call.method !== "eth_sendTransactionSync") return client.request(call as never);
    const hash = await cheat(client, "eth_sendTransaction", ...call.params);
    await cheat(client, "evm_mine");
    return cheat(client, "eth_getTransactionReceipt", hash);
  }
  return { ...client, request } as ChainClient;
}
