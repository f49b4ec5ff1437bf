import { type Address, type Hex, pad, parseEther } from "viem";
import { expect, onTestFinished, test } from "vitest";
import { contracts } from "../../src/chain/gnosis.js";
import { parseSettings } from "../../src/index.js";
import { fillHistory, getHistoryVersion, listHistory } from "../../src/markets/history.js";
import { replayPool } from "../../src/markets/omen/pricePath.js";
import { readMarket } from "../../src/markets/omen/readMarkets.js";
import { type PastMarket, priceAt } from "../../src/markets/pastMarket.js";
import { priceOf } from "../../src/markets/pool.js";
import { locateStore } from "../../src/networks/agentStore.js";
import { getMarket } from "../../src/store/catalogue.js";
import { openStore } from "../../src/store/store.js";
import { DAY, HOUR } from "../../src/utils/time.js";
import { openMarket } from "../support/agent.js";
import { useChain } from "../support/chain.js";
import { createReader, createTrader } from "./fixture.js";

const chain = useChain();
const mine = (blocks: number) => chain.client.mine({ blocks });
const yes = { outcome: "yes", amount: parseEther("1") } as const;

async function openHistory(options: Parameters<typeof createReader>[1] = {}) {
  const client = await createReader(chain, options);
  const { rpc, store } = client;
  const list = () => listHistory(store, { since: 0 });
  return {
    ...client,
    list,
    only: async () => (await list())[0] as PastMarket,
    fill: async (seconds = 60) => fillHistory(client, { head: await rpc.getHead(), seconds }),
    priceNow: async (address: Address) =>
      priceOf((await readMarket(client, { market: await getMarket(store, address) })).pool, "yes"),
  };
}

test("follows trades, sales and funding, as the pool itself has them", async () => {
  const market = await openMarket(chain, {
    probability: 0.3,
    outcomes: ["No", "Yes"],
    category: "space",
  });
  const createdAt = await chain.now();
  const history = await openHistory();
  const { call } = await createTrader(chain);
  const met: [number, number][] = [];
  for (const act of [
    async () => {},
    () => chain.trade(market, yes),
    () => call(`BuyNo(${market.address}, 0.5)`),
    () => mine(70),
    () => call(`SellNo(${market.address}, all)`),
  ]) {
    await act();
    await history.fill();
    met.push([(await chain.now()) - createdAt, await history.priceNow(market.address)]);
    await chain.travel(HOUR);
  }
  await chain.removeFunding(market);
  const emptyFrom = (await chain.now()) - createdAt;

  for (const { fill, only } of [history, await openHistory()]) {
    expect(await fill()).toBe(true);
    const past = await only();
    expect(past).toMatchObject({ address: market.address, category: "space", createdAt });
    expect(Number(past.liquidity) / 1e18).toBeCloseTo(7);
    expect(past.prices).toHaveLength(4);
    for (const [delay, price] of met) expect(priceAt(past, delay)).toBeCloseTo(price, 8);
    expect(priceAt(past, emptyFrom - 1)).toBeDefined();
    expect(priceAt(past, emptyFrom)).toBeUndefined();
  }
});

test("an outcome is recorded once it is final, with the time at which it became so", async () => {
  const market = await openMarket(chain, { outcomes: ["No", "Yes"] });
  const [invalid, unpayable] = [await openMarket(chain), await openMarket(chain)];
  await openMarket(chain, { oracle: market.creator });
  const { fill, list, store } = await openHistory();
  await chain.answer(market, "no");
  await chain.answer(invalid, "invalid");
  await chain.answer(unpayable, pad("0x07"));
  await fill();
  expect((await list()).map(({ final }) => final)).toEqual([undefined, undefined, undefined]);
  const version = await getHistoryVersion(store);

  await chain.answer(market, "yes");
  const at = (await chain.now()) + market.timeout;
  await chain.travel(3 * DAY);
  await fill();
  expect((await list()).map(({ final }) => final)).toEqual([
    { outcome: "yes", at },
    { outcome: "invalid", at: expect.any(Number) },
    undefined,
  ]);
  expect(await getHistoryVersion(store)).not.toBe(version);
});

test("a path ends before the wallet's own first trade", async () => {
  const market = await openMarket(chain);
  await chain.trade(market, yes);
  const { address, call } = await createTrader(chain);
  const { fill, only, priceNow } = await openHistory({ address });
  await fill();
  const before = await priceNow(market.address);
  await call(`BuyYes(${market.address}, 0.5)`);
  await chain.trade(market, yes);
  await fill();
  expect(priceAt(await only(), DAY)).toBeCloseTo(before, 8);
});

test("forgets a trade that a reorg removed", async () => {
  const market = await openMarket(chain);
  await mine(70);
  const { fill, only } = await openHistory();
  const fork = await chain.snapshot();
  await chain.trade(market, yes);
  await mine(3);
  await fill();
  expect((await only()).prices).toHaveLength(2);
  await chain.revert(fork);
  await fill();
  expect((await only()).prices).toEqual([[0, 0.5]]);
});

test("with nothing new it takes one round trip, which is discovery's too", async () => {
  await chain.answer(await openMarket(chain), "yes");
  await openMarket(chain);
  const { fill, proxy } = await openHistory();
  await fill();
  await mine(1);
  proxy.roundTrips = 0;
  await fill();
  const head = 1;
  expect(proxy.roundTrips - head).toBe(1);
});

test("with no time to spare it takes a step, lists nothing half read, and carries on", async () => {
  const market = await openMarket(chain, { collateral: contracts.sdai });
  await chain.client.setBlockTimestampInterval({ interval: 2 });
  await mine(400);
  await chain.trade(market, yes);
  const { fill, list, proxy, notices } = await openHistory();
  // A node that takes five blocks, and gives no times with its logs.
  proxy.tamper = async ({ method, params }, forward) => {
    if (method !== "eth_getLogs") return undefined;
    const { fromBlock, toBlock } = params[0] as Record<string, Hex>;
    if (Number(toBlock) - Number(fromBlock) >= 5)
      return { error: { code: -32614, message: "eth_getLogs is limited to a 5 range" } };
    const logs = (await forward()).result as object[];
    return { result: logs.map((log) => ({ ...log, blockTimestamp: undefined })) };
  };
  let fills = 1;
  for (; !(await fill(0)); fills++) {
    expect([await list(), notices]).toEqual([[], []]);
    await mine(1);
  }
  expect(fills).toBeGreaterThan(1);
  expect(await list()).toMatchObject([{ prices: [[0, 0.5], expect.anything()] }]);
});

test("a waking fills it, and leaves out the undated markets of a store of format 1", async () => {
  const undated = await openMarket(chain);
  const { address } = await openMarket(chain);
  const createdAt = await chain.now();
  await mine(70);
  const { agent, env, list } = await createTrader(chain);
  await list();
  const location = locateStore(parseSettings(env));
  const store = await openStore({
    location,
    name: parseSettings(env).AGENT_NAME,
    network: "gnosis",
  });
  onTestFinished(store.close);
  await store.db
    .updateTable("markets")
    .set({ createdAt: null })
    .where("address", "=", undated.address)
    .execute();
  await mine(1);
  await agent.wake({ ifNeeded: true });
  expect(await listHistory(store, { since: 0 })).toMatchObject([{ address, createdAt }]);
  expect(await listHistory(store, { since: createdAt })).toHaveLength(1);
  expect(await listHistory(store, { since: createdAt + 1 })).toEqual([]);
});

test("a market whose trades have been pruned is left out, and holds up no other", async () => {
  await openMarket(chain);
  await mine(5);
  const kept = Number(await chain.client.getBlockNumber({ cacheTime: 0 }));
  const { address } = await openMarket(chain);
  await mine(140);
  const { fill, list, proxy, notices } = await openHistory();
  proxy.tamper = ({ method, params: [filter] }) => {
    const { address, fromBlock } = (filter ?? {}) as { address?: unknown; fromBlock?: Hex };
    const isGone = method === "eth_getLogs" && Array.isArray(address) && Number(fromBlock) < kept;
    return isGone ? { error: { code: 4444, message: "pruned history unavailable" } } : undefined;
  };
  await fill();
  await fill();
  expect(await list()).toMatchObject([{ address }]);
  expect(notices).toEqual([expect.stringMatching(/pruned the trades of 1 /)]);
});

test("a pool whose funding the RPC has left out is given no price", async () => {
  const made = await openMarket(chain);
  const history = await openHistory();
  await history.fill();
  await chain.trade(made, yes);
  const block = Number(await chain.client.getBlockNumber());
  const market = await getMarket(history.store, made.address);
  const replay = () => replayPool(history, { market, last: undefined, block, until: Infinity });
  expect(priceOf(await replay(), "yes")).toBe(await history.priceNow(made.address));

  const logs = await chain.client.request({
    method: "eth_getLogs",
    params: [{ address: made.address, fromBlock: "latest" }],
  });
  history.proxy.tamper = ({ method }) => (method === "eth_getLogs" ? { result: logs } : undefined);
  await expect(replay()).rejects.toThrow("left out");
});
