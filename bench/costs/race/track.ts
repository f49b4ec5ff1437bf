import { setTimeout as sleep } from "node:timers/promises";
import { type Address, encodeFunctionData, erc20Abi, numberToHex, parseGwei } from "viem";
import { marketAbi } from "../../../src/chain/abis.js";
import { contracts, creators } from "../../../src/chain/gnosis.js";
import { connectRpc } from "../../../src/chain/rpc.js";
import { readCreations } from "../../../src/markets/omen/logs.js";
import { cheat, type PlannedCall } from "../../../src/networks/devchain/chainClient.js";
import { wallTime } from "../../../src/networks/devchain/clock.js";
import { planMarket } from "../../../src/networks/devchain/createMarket.js";
import { type LocalChain, startLocalChain } from "../../../src/networks/devchain/localChain.js";
import { createBatchMiner } from "../../../src/networks/devchain/miner.js";
import { provideCollateral } from "../../../src/networks/devchain/provideCollateral.js";
import { ONE } from "../../../src/utils/amounts.js";
import { DAY, HOUR } from "../../../src/utils/time.js";

export const PAST = { days: 20, perDay: 8 };
/** One market in this many resolves Yes, though each opens at even odds. */
export const YES_IN = 8;
export const NO = 1n;

const CREATOR = creators.olasQuickstart;
const RIVAL: Address = "0x000000000000000000000000000000000000dead";

/** A chain with a past from which base-rate earns its trust, and whose blocks come only by `mine`. */
export type Track = LocalChain & {
  /** Mines the next block when its slot comes, with `count` new markets in it. */
  mine(count?: number): Promise<{ address: Address; block: number }[]>;
  /** A rival stakes 1 xDAI on No in the next block. Blocks are ordered by tip. */
  sendRival(market: Address, tipGwei: number): Promise<void>;
};

/** `phase` is how many milliseconds after its timestamp a block appears. */
export async function startTrack({
  blockSeconds,
  phase,
}: {
  blockSeconds: number;
  phase: number;
}): Promise<Track> {
  const began = wallTime() - (PAST.days + 1) * DAY;
  const chain = await startLocalChain({ timestamp: began });
  const { client } = chain;
  const rpc = connectRpc({ urls: [chain.url] });
  const mineBatch = await createBatchMiner(chain, { creators: [CREATOR] });
  let opened = 0;
  const describe = (closesAt: number) => ({ title: `Will comet ${++opened} return?`, closesAt });
  for (let day = 0; day < PAST.days; day++) {
    const asOf = began + HOUR + day * DAY;
    const due = Array.from({ length: PAST.perDay }, () => ({ ...describe(asOf + HOUR), asOf }));
    const markets = await mineBatch({ answers: [], drains: [], markets: due }, asOf);
    const answerAt = asOf + 2 * HOUR;
    const answers = markets.map(
      (it, n) => ({ ...it, answerAt, outcome: n % YES_IN ? "no" : "yes" }) as const,
    );
    await mineBatch({ answers, drains: [], markets: [] }, answerAt);
  }
  // As on Gnosis, the past is not among the newest blocks, whose logs a new market is looked up in.
  await client.mine({ blocks: 1_000, interval: 5 });
  await chain.fund(RIVAL, 1_000n * ONE);
  await provideCollateral(client, {
    token: contracts.wxdai,
    owner: RIVAL,
    spender: RIVAL,
    amount: ONE,
  });
  await client.impersonateAccount({ address: RIVAL });
  await client.removeBlockTimestampInterval();
  await client.setAutomine(false);
  let slot = wallTime();
  await cheat(client, "evm_mine", slot);

  async function send(calls: PlannedCall[], tipGwei: number): Promise<void> {
    const tip = numberToHex(parseGwei(`${tipGwei}`));
    const terms = { gas: numberToHex(2_500_000), maxFeePerGas: tip, maxPriorityFeePerGas: tip };
    const from = calls[0]?.from ?? CREATOR;
    let nonce = await client.getTransactionCount({ address: from, blockTag: "pending" });
    for (const call of calls)
      await cheat(client, "eth_sendTransaction", {
        ...call,
        ...terms,
        nonce: numberToHex(nonce++),
      });
  }

  return {
    ...chain,
    async mine(count = 0) {
      const plans = Array.from({ length: count }, () => planMarket(describe(slot + 4 * DAY)));
      if (count > 0)
        await send(
          plans.flatMap((it) => [it.ask, it.prepare, it.create(0)]),
          1,
        );
      // A slot that has passed is missed, so that no block comes early to make up for it.
      do slot += blockSeconds;
      while (slot * 1000 + phase < Date.now());
      await sleep(slot * 1000 + phase - Date.now());
      await cheat(client, "evm_mine", slot);
      if (count === 0) return [];
      const block = await client.getBlockNumber({ cacheTime: 0 });
      return readCreations(rpc, { fromBlock: block, toBlock: block });
    },
    sendRival(market, tipGwei) {
      const approval = encodeFunctionData({
        abi: erc20Abi,
        functionName: "approve",
        args: [market, ONE],
      });
      const buy = encodeFunctionData({ abi: marketAbi, functionName: "buy", args: [ONE, NO, 0n] });
      const calls = [
        { from: RIVAL, to: contracts.wxdai, data: approval },
        { from: RIVAL, to: market, data: buy },
      ];
      return send(calls, tipGwei);
    },
  };
}
