import { setTimeout as sleep } from "node:timers/promises";
import { parseEther } from "viem";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { contracts } from "../../src/chain/gnosis.js";
import { keepTicking } from "../../src/networks/devchain/keepTicking.js";
import { sum } from "../../src/utils/amounts.js";
import { DAY, HOUR } from "../../src/utils/time.js";
import { listBuys } from "../../src/wallet/transactions/journal.js";
import { setUpWatcher, until } from "../agent/watchFixture.js";
import { openMarket } from "../support/agent.js";
import { useChain } from "../support/chain.js";
import { createCli } from "../support/cli.js";
import {
  createRival,
  createTwin,
  LOOSE,
  playBoth,
  type RivalOrder,
  SANDWICH,
  sharesOf,
} from "./paperFixture.js";

const chain = useChain();
// A block counts only if its slot begins after the order, and most tests do not wait for the clock.
beforeEach(() => chain.travel(HOUR));

test.each<[string, RivalOrder[]]>([
  ["ahead, on its side", [{ side: "buy", outcome: "yes", xdai: "0.1" }]],
  ["behind, on the other side", [{ side: "buy", outcome: "no", xdai: "0.1", isLate: true }]],
  ["ahead and behind", SANDWICH],
])("no fill is better than the live one with a rival in its block, %s", async (_, orders) => {
  const market = await openMarket(chain);
  const rival = await createRival(chain, market);
  const { live, paper } = await playBoth(chain, async ({ twin, call }) => {
    twin.beforeBlock = () => rival(...orders);
    await call(`BuyYes(${market.address}, 0.5)`);
    await call(`SellYes(${market.address}, 0.5)`);
  });
  const prices = (entries: typeof live) =>
    entries.filter(({ yes }) => yes !== 0n).map(({ yes, wxdai }) => Number(wxdai) / Number(yes));
  const [[bought = 0, sold = 0], [paperBought = 0, paperSold = 0]] = [prices(live), prices(paper)];
  // A price is negative both ways: the money goes against the shares.
  expect(-paperBought).toBeGreaterThanOrEqual(-bought - 1e-12);
  expect(-paperSold).toBeLessThanOrEqual(-sold + 1e-12);
  expect(paperSold / sold).toBeGreaterThan(0.9);
});

test("savings and a market in sDAI give no more than live, for no less gas", async () => {
  const market = await openMarket(chain, { collateral: contracts.sdai, outcomes: ["No", "Yes"] });
  const { live, paper } = await playBoth(
    chain,
    async ({ agent, call }) => {
      await agent.wake();
      await call(`BuyNo(${market.address}, 0.5)`);
      await chain.finalize(market, "invalid");
      await agent.wake();
      await agent.withdraw();
    },
    { ...LOOSE, SAVINGS: "on", OPERATOR_ADDRESS: "0x2222222222222222222222222222222222222222" },
  );
  expect(paper.map(({ account }) => account)).toEqual(live.map(({ account }) => account));
  for (const [index, { gas }] of live.entries())
    expect(paper[index]?.gas, `step ${index}`).toBeGreaterThanOrEqual(gas);
  const [real = 0, played = 0] = [live, paper].map((it) => -Number(it.at(-1)?.xdai) / 1e18);
  expect(real).toBeGreaterThan(9.9);
  expect(played).toBeLessThan(real);
  expect(played).toBeGreaterThan(real - 0.002);
});

test("with no logs of what others did since, a sale gains nothing from its own earlier buy", async () => {
  const market = await openMarket(chain);
  const rival = await createRival(chain, market);
  const { live, paper } = await playBoth(chain, async ({ twin, call }) => {
    await call(`BuyYes(${market.address}, 0.5)`);
    await rival(
      { side: "buy", outcome: "no", xdai: "5" },
      { side: "buy", outcome: "yes", xdai: "5" },
    );
    twin.tamper = ({ method }) => (method === "eth_getLogs" ? { result: [] } : undefined);
    await call(`SellYes(${market.address}, 0.5)`);
  });
  const [real, played] = [live, paper].map((entries) => {
    const { wxdai = 0n, yes = 0n } = entries.findLast(({ yes }) => yes < 0n) ?? {};
    return Number(wxdai) / -Number(yes);
  });
  expect(played).toBeLessThan(real ?? 0);
});

test("an order that an outage cuts off is never filled, and old bets are paid afterwards", async () => {
  const [held, missed] = [await openMarket(chain), await openMarket(chain)];
  const twin = await createTwin(chain, { network: "paper", env: { RECEIPT_SECONDS: "1" } });
  const agent = await twin.open();
  await agent.call(`BuyYes(${held.address}, 0.5)`);
  const booked = await twin.readLedger();

  twin.beforeBlock = async () => {
    await sleep(1_600);
    twin.tamper = () => ({ status: 503 });
  };
  expect((await agent.call(`BuyYes(${missed.address}, 0.5)`)).output).toContain("not filled");
  await chain.finalize(held, "yes");
  await chain.travel(3 * DAY);
  expect((await agent.wake()).outcome).toBe("failed");
  expect(await twin.readLedger()).toEqual(booked);

  [twin.tamper, twin.beforeBlock] = [undefined, undefined];
  const back = await chain.now();
  const { status } = await agent.wake();
  expect(status).toMatchObject({ positions: [], books: { unexplained: 0n } });
  expect(status?.books.trading).toBeGreaterThan(0n);
  expect((await twin.readLedger()).slice(booked.length).every(({ at }) => at > back)).toBe(true);
});

test("a block whose slot had begun when the order was placed does not hold it", async () => {
  const market = await openMarket(chain);
  const twin = await createTwin(chain, { network: "paper" });
  const agent = await twin.open();
  // The RPC is 30 blocks behind the clock, and each block is a second after the last.
  const offset = ((await chain.now()) + 30) * 1000;
  vi.spyOn(Date, "now").mockReturnValue(offset);
  onTestFinished(() => void vi.restoreAllMocks());
  twin.beforeBlock = () => chain.client.mine({ blocks: 9, interval: 1 });
  await agent.call(`BuyYes(${market.address}, 0.5)`);
  const [first] = (await twin.readLedger()).filter(({ hash }) => hash);
  expect(first?.at).toBe(offset / 1000 + 1);
});

test("behind a slow RPC, a wrap and the buy after it land no sooner than live", async () => {
  const market = await openMarket(chain);
  const clock = vi.spyOn(Date, "now");
  onTestFinished(() => clock.mockRestore());
  const twin = await createTwin(chain, { network: "paper" });
  const agent = await twin.open();
  const start = await chain.now();
  clock.mockReturnValue(start * 1000);
  // Live, this is the round trip that simulates the wrap.
  twin.tamper = ({ method }) => {
    if (method === "eth_blockNumber") clock.mockReturnValue((start + 20) * 1000);
    return undefined;
  };
  twin.beforeBlock = () => chain.client.mine({ blocks: 9, interval: 1 });
  await agent.call(`BuyYes(${market.address}, 0.5)`);
  const [wrap, approval, buy] = (await twin.readLedger()).filter(({ hash }) => hash);
  expect(wrap?.at).toBeGreaterThan(start + 20);
  expect(buy?.block).toBeGreaterThan(wrap?.block ?? Infinity);
  expect(buy?.block).toBe(approval?.block);
});

test("the watcher bets on paper, after the block that made the market", async () => {
  const { agent, store, start, bets } = await setUpWatcher(chain, { env: { NETWORK: "paper" } });
  onTestFinished(keepTicking(() => chain.client.mine({ blocks: 1 }), 200));
  await start();
  await openMarket(chain);
  await until(() => bets().length > 0);
  const [buy] = await listBuys(store);
  expect(buy).toMatchObject({ forecaster: "owl" });
  expect(buy?.minedAt).toBeGreaterThan(buy?.signedAt ?? Infinity);
  expect((await agent.status()).positions).toMatchObject([{ cost: BigInt(buy?.stake ?? 0) }]);
  const { instructions, close } = await agent.connect();
  expect(instructions).toContain("play money");
  expect(instructions).not.toContain("undefined");
  await close();
});

test("a process that is killed around a fill books it whole or not at all", async () => {
  const market = await openMarket(chain);
  const twin = await createTwin(chain, { network: "paper" });
  const agent = await twin.open();
  await agent.wake();
  const cli = createCli(twin.env);
  let reported = 0;
  // In milliseconds after the first read of the market in the block of the fill.
  for (const delay of [0, 25, 50, 2_000]) {
    const { child, ended } = cli.start(["call", `BuyYes(${market.address}, 0.1)`]);
    twin.tamper = async ({ method, params }) => {
      const isBefore = Number(params?.[1]) === Number(await chain.client.getBlockNumber()) - 1;
      if (method === "eth_call" && isBefore) void sleep(delay).then(() => child.kill("SIGKILL"));
      return undefined;
    };
    if ((await ended).stdout.includes("Bought")) reported++;
    twin.tamper = undefined;

    const entries = await twin.readLedger();
    const { length } = await listBuys(await twin.openBooks());
    expect(sharesOf(entries)).toHaveLength(length);
    expect(length).toBeGreaterThanOrEqual(reported);
    const { positions, books, netWorth } = await agent.status();
    expect(sum(positions.map(({ cost }) => cost))).toBe(BigInt(length) * parseEther("0.1"));
    expect(netWorth).toBe(books.deposits + books.trading - books.gas);
  }
  expect(reported).toBeGreaterThan(0);
  expect(reported).toBeLessThan(4);
});
