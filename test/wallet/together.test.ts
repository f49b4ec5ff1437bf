import { erc20Abi, type Hex, serializeTransaction, parseEther as xdai } from "viem";
import { expect, test } from "vitest";
import { wxdaiAbi } from "../../src/chain/abis.js";
import { SETTLED } from "../../src/chain/depth.js";
import { contracts } from "../../src/chain/gnosis.js";
import { writeAs } from "../../src/networks/devchain/chainClient.js";
import { detachClock } from "../../src/networks/devchain/clock.js";
import { paused } from "../../src/wallet/stops.js";
import { openMarket } from "../support/agent.js";
import { useChain } from "../support/chain.js";
import { onBroadcast, rpcError, STRANGER, setUp } from "./fixture.js";

const chain = useChain();
/** The nonces of a first bet, whose wrap has 0. */
const [APPROVAL, BUY] = [1, 2];

async function setUpBet() {
  const market = await openMarket(chain);
  const fixture = await setUp(chain);
  const { agent, address, store, journal, proxy } = fixture;
  return {
    ...fixture,
    market,
    buy: (signal?: AbortSignal) => agent.call(`BuyYes(${market.address}, 0.5)`, { signal }),
    rows: async () => (await journal()).slice(1).map((it) => `${it.step} ${it.status}`),
    allowance: () =>
      chain.client.readContract({
        address: contracts.wxdai,
        abi: erc20Abi,
        functionName: "allowance",
        args: [address, market.address],
      }),
    /** As a kill would, it ends the process's right to write once the pair is out. Only `mined` reach the chain. */
    dieAfter(mined: number[]) {
      proxy.tamper = onBroadcast(async ({ nonce = 0, swallow }) => {
        if (nonce < APPROVAL) return undefined;
        await store.db.deleteFrom("leases").execute();
        return mined.includes(nonce) ? undefined : swallow;
      });
    },
    async expectOneBet() {
      const { positions, books, wxdai } = await agent.status();
      expect(positions).toMatchObject([{ cost: xdai("0.5") }]);
      expect(books).toMatchObject({ deposits: xdai("10"), unexplained: 0n });
      expect([wxdai, await fixture.nonce()]).toEqual([0n, BUY + 1]);
    },
  };
}

test("an approval and its buy are journalled first, and share a block", async () => {
  const { proxy, store, buy, rows, expectOneBet } = await setUpBet();
  const journalled: string[][] = [];
  let pooled = 0;
  proxy.tamper = onBroadcast(async ({ nonce, forward }) => {
    if (nonce === 0) return undefined;
    journalled.push(await rows());
    await chain.client.setAutomine(false);
    const reply = await forward();
    if (++pooled === 2) await chain.client.mine({ blocks: 1 });
    return reply;
  });
  expect((await buy()).ok).toBe(true);
  expect(journalled).toEqual(Array(2).fill(["approve pending", "buy pending"]));
  const entries = store.db.selectFrom("ledger").select("block").orderBy("id");
  const [wrap, approval, bought] = (await entries.execute()).slice(-3).map((it) => it.block);
  expect([approval - wrap, bought - wrap]).toEqual([1, 1]);
  await expectOneBet();
});

test.for([APPROVAL, BUY])("a node that loses nonce %i is sent it again", async (lost) => {
  const { proxy, buy, expectOneBet } = await setUpBet();
  let losses = 1;
  proxy.tamper = onBroadcast(({ nonce, swallow }) =>
    nonce === lost && losses-- > 0 ? swallow : undefined,
  );
  expect((await buy()).ok).toBe(true);
  await expectOneBet();
});

test("a kill between the two is repaired, and the retry is not paid", async () => {
  const { agent, proxy, buy, dieAfter, expectOneBet } = await setUpBet();
  dieAfter([APPROVAL]);
  await buy().catch(() => {});
  expect(await agent.status()).toMatchObject({ wxdai: xdai("0.5"), books: { unexplained: 0n } });
  proxy.tamper = undefined;
  expect((await buy()).output).toContain("not made again");
  await expectOneBet();
});

test("both are booked once when their receipts are gone", async () => {
  const { agent, proxy, buy, rows, dieAfter, expectOneBet } = await setUpBet();
  dieAfter([APPROVAL, BUY]);
  await buy().catch(() => {});
  await chain.travel(SETTLED);
  await chain.client.mine({ blocks: 140, interval: 5 });
  proxy.tamper = ({ method }) =>
    method === "eth_getTransactionReceipt" ? { result: null } : undefined;
  expect((await buy()).output).toContain("not made again");
  expect(await rows()).toEqual(["approve confirmed", "buy confirmed"]);
  expect(await agent.stops()).toEqual([]);
  await expectOneBet();
});

test("a reorg that keeps the approval and takes the buy is repaired", async () => {
  const { agent, proxy, buy, nonce: getNonce, expectOneBet } = await setUpBet();
  let fork: Hex | undefined;
  proxy.tamper = onBroadcast(async ({ nonce, swallow }) => {
    if (nonce !== BUY || fork) return undefined;
    if (proxy.calls.filter(({ method }) => method.startsWith("eth_send")).length <= 3)
      return swallow;
    fork = await chain.snapshot();
    return undefined;
  });
  expect((await buy()).ok).toBe(true);
  await chain.revert(fork);
  await detachClock(chain.client);
  await chain.client.mine({ blocks: 3 });
  expect(await getNonce()).toBe(BUY);
  await agent.call("RedeemWinningBets()");
  await expectOneBet();
});

test("a buy is cancelled with its approval, and stays so if the approval is mined after all", async () => {
  const { agent, proxy, buy, rows, allowance } = await setUpBet();
  const ending = new AbortController();
  let approval: Hex | undefined;
  proxy.tamper = onBroadcast(async ({ nonce, swallow, forward, ...signed }) => {
    if (nonce !== APPROVAL) return undefined;
    approval ??= serializeTransaction({ ...signed, nonce });
    ending.abort();
    // Its cancellation comes too late.
    if (!signed.data) await forward({ params: [approval] });
    return swallow;
  });
  expect((await buy(ending.signal)).ok).toBe(false);
  expect(await allowance()).toBe(xdai("0.5"));
  proxy.tamper = undefined;
  await agent.wake({ ifNeeded: true });
  expect((await rows()).slice(0, 2)).toEqual(["approve confirmed", "buy superseded"]);
  expect(await allowance()).toBe(0n);
});

test("a pause cancels both", async () => {
  const { agent, proxy, store, buy, rows } = await setUpBet();
  proxy.tamper = onBroadcast(async ({ nonce, data }) => {
    if (nonce === 0 || !data) return undefined;
    await paused.set(store, true);
    return rpcError("FeeTooLow");
  });
  expect((await buy()).output).toContain("cancelled");
  expect((await rows()).join()).toBe(
    "approve superseded,buy superseded,cancel confirmed,cancel confirmed",
  );
  expect((await agent.status()).positions).toEqual([]);
});

test("a thief who takes the approval's nonce is not hidden by the buy behind it", async () => {
  const { agent, proxy, buy, sendOutside } = await setUpBet();
  let gas: bigint | undefined;
  proxy.tamper = onBroadcast(async ({ nonce, swallow }) => {
    if (nonce !== APPROVAL) return undefined;
    gas ??= await sendOutside({ to: STRANGER, value: xdai("1") });
    return swallow;
  });
  expect((await buy()).output).toContain("was replaced");
  const { status } = await agent.wake({ ifNeeded: true });
  expect(await agent.stops()).toMatchObject([{ name: "theft" }]);
  expect(status).toMatchObject({ positions: [], books: { unexplained: xdai("1") + gas } });
});

test("neither is signed if the price ran away while the wrap was mined", async () => {
  const { market, proxy, buy, rows } = await setUpBet();
  proxy.tamper = onBroadcast(async ({ nonce }) => {
    if (nonce === 0) await chain.trade(market, { outcome: "yes", amount: xdai("5") });
    return undefined;
  });
  expect((await buy()).output).toContain("MAX_SLIPPAGE");
  expect(await rows()).toEqual([]);
});

test("a reorg that revives a beaten buy does not also land its retry", async () => {
  const { agent, address, market, proxy, buy, journal } = await setUpBet();
  // As with a watcher's float, there is wxDAI for both, and no wrap takes nonce 0.
  const gift = { from: STRANGER, to: contracts.wxdai };
  await chain.fund(STRANGER, xdai("3"));
  await writeAs(chain.client, {
    ...gift,
    abi: wxdaiAbi,
    functionName: "deposit",
    value: xdai("2"),
  });
  const args = [address, xdai("2")];
  await writeAs(chain.client, { ...gift, abi: erc20Abi, functionName: "transfer", args });
  const before = await chain.snapshot();
  proxy.tamper = onBroadcast(async ({ nonce }) => {
    if (nonce === 1) await chain.trade(market, { outcome: "yes", amount: xdai("1") });
    return undefined;
  });
  expect((await buy()).output).toContain("reverted");
  proxy.tamper = undefined;
  expect((await agent.call(`BuyYes(${market.address}, 0.4)`)).ok).toBe(true);

  // The rival's trade is not in the new chain.
  await chain.revert(before);
  await chain.travel(30);
  for (const { raw } of await journal())
    await chain.client.sendRawTransactionSync({
      serializedTransaction: raw,
      throwOnReceiptRevert: false,
    });
  await agent.call("RedeemWinningBets()");
  const { positions, books } = await agent.status();
  expect(positions).toMatchObject([{ cost: xdai("0.5") }]);
  expect(books.unexplained).toBe(0n);
});
