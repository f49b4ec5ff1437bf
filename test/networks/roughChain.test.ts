import { numberToHex, zeroAddress } from "viem";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { contracts } from "../../src/chain/gnosis.js";
import { type RoughRpcOptions, serveRoughRpc } from "../../src/networks/devchain/roughRpc.js";
import { type RoughChain, startRoughChain } from "../../src/networks/local/roughChain.js";
import { startTestChain } from "../../src/testing.js";
import { DAY } from "../../src/utils/time.js";

let chain: RoughChain;
beforeAll(async () => {
  chain = await startRoughChain({ blockSeconds: 0.1, pastDays: 2, markets: 1, behindShare: 0 });
});
afterAll(() => chain.stop());

type Reply = { result: { timestamp: string }; error: { message: string } };

const post = (url: string, body: unknown) =>
  fetch(url, { method: "POST", body: JSON.stringify(body) });
const ask = async (url: string, method: string, ...params: unknown[]) =>
  (await post(url, { id: 1, method, params })).json() as Promise<Reply>;

async function serve(target: string, options: RoughRpcOptions) {
  const rpc = await serveRoughRpc(target, options);
  onTestFinished(rpc.stop);
  return rpc.url;
}

test("past days have a block every five seconds, and end at the wall clock", async () => {
  const head = await chain.client.getBlock();
  expect(Math.abs(Number(head.timestamp) - Date.now() / 1000)).toBeLessThan(5);
  const dayAgo = Number(head.number) - DAY / 5;
  const { result } = await ask(chain.url, "eth_getBlockByNumber", numberToHex(dayAgo), false);
  expect(Math.abs(Number(head.timestamp) - DAY - Number(result.timestamp))).toBeLessThan(3600);
  expect(chain.markets).toHaveLength(7);
});

test("logs come 1,000 blocks at a time, and state for 128 blocks", async () => {
  const head = Number(await chain.client.getBlockNumber());
  const logs = (span: number) =>
    ask(chain.url, "eth_getLogs", {
      address: contracts.factory,
      fromBlock: numberToHex(head - span + 1),
      toBlock: numberToHex(head),
    });
  expect((await logs(1_000)).result).toHaveLength(1);
  expect((await logs(1_001)).error.message).toMatch(/block range/);
  const balance = (age: number) =>
    ask(chain.url, "eth_getBalance", zeroAddress, numberToHex(head - age));
  expect((await balance(100)).result).toMatch(/^0x/);
  expect((await balance(128)).error.message).toMatch(/missing trie node/);
});

test("skipped blocks keep the chain's pace, which can change", async () => {
  const own = await startRoughChain({ blockSeconds: 2 });
  onTestFinished(own.stop);
  await own.skip(600);
  await own.skip(600, { blockSeconds: 1 });
  await own.skip(600, { blockSeconds: 5 });
  const lengths = own.gaps.slice(-3).map(({ after, until }) => until - Number(after.number) + 1);
  expect(lengths).toEqual([300, 600, 120]);
  const times = await Promise.all(
    [1, 2].map(async (back) => {
      const number = numberToHex(Number(own.gaps.at(-3)?.until) - back);
      return Number((await ask(own.url, "eth_getBlockByNumber", number, false)).result.timestamp);
    }),
  );
  expect(Number(times[0]) - Number(times[1])).toBe(2);
});

test("strangers trade in a market that a test makes", async () => {
  const own = await startTestChain({ rough: { blockSeconds: 0.05 } });
  onTestFinished(own.stop);
  const { address } = await own.createMarket({ title: "Will it move?" });
  const fromBlock = (await own.client.getBlockNumber()) + 1n;
  await expect
    .poll(async () => (await own.client.getLogs({ address, fromBlock })).length)
    .toBeGreaterThan(1);
});

test("the seed picks which calls are a block behind", async () => {
  const still = await startTestChain();
  onTestFinished(still.stop);
  const head = numberToHex(await still.client.getBlockNumber());
  async function lags(seed: number) {
    const url = await serve(still.url, { seed });
    let seen = "";
    for (let call = 0; call < 20; call++)
      seen += (await ask(url, "eth_getBalance", zeroAddress, head)).error?.message ?? ".";
    return seen;
  }
  const first = await lags(1);
  expect(first).toMatch(/\.header not found/);
  expect(await lags(1)).toBe(first);
  expect(await lags(2)).not.toBe(first);
});

test("it refuses large batches, and too many calls in either manner", async () => {
  const url = await serve(chain.client.transport.url, { callsPerSecond: 2, maxBatch: 2 });
  const call = { id: 1, method: "eth_chainId" };
  expect(await (await post(url, [call, call, call])).text()).toMatch(/batch too large/);
  const replies = await Promise.all(Array.from({ length: 12 }, () => post(url, call)));
  const kinds = await Promise.all(
    replies.map(async (reply) => `${reply.status} ${/-32005/.test(await reply.text())}`),
  );
  expect(new Set(kinds)).toEqual(new Set(["200 false", "200 true", "429 true"]));
});
