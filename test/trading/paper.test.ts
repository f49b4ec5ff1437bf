import { sql } from "kysely";
import { parseEther } from "viem";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { wxdaiAbi } from "../../src/chain/abis.js";
import { contracts } from "../../src/chain/gnosis.js";
import { AgentFunction, type Context, loadSettings } from "../../src/index.js";
import { HOUR } from "../../src/utils/time.js";
import { listBuys } from "../../src/wallet/transactions/journal.js";
import { openMarket } from "../support/agent.js";
import { useChain } from "../support/chain.js";
import { createRival, createTwin, playBoth, SANDWICH, sharesOf } from "./paperFixture.js";

const chain = useChain();
// A block counts only if its slot begins after the order, and most tests do not wait for the clock.
beforeEach(() => chain.travel(HOUR));

test("with a rival in other blocks, each step has the live result and pays at least its gas", async () => {
  const market = await openMarket(chain);
  const rival = await createRival(chain, market);
  const { live, paper } = await playBoth(chain, async ({ call }) => {
    await call(`BuyYes(${market.address}, 0.5)`);
    await rival(
      { side: "buy", outcome: "no", xdai: "1" },
      { side: "sell", outcome: "yes", xdai: "0.7" },
      { side: "buy", outcome: "yes", xdai: "1.5" },
    );
    await call(`BuyYes(${market.address}, 0.3)`);
    await call(`SellYes(${market.address}, 0.4)`);
    await chain.finalize(market, "yes");
    await call("RedeemWinningBets()");
  });

  expect(sharesOf(live)).toHaveLength(4);
  expect(paper.map(({ account }) => account)).toEqual(live.map(({ account }) => account));
  for (const [index, real] of live.entries()) {
    const played = paper[index] ?? real;
    for (const asset of ["yes", "wxdai"] as const)
      expect(Math.abs(Number(played[asset] - real[asset]))).toBeLessThan(100);
    expect(played.gas).toBeGreaterThanOrEqual(real.gas);
    expect(played.gas).toBeLessThan(3n * real.gas);
  }
});

test("a buy that a rival has beaten fails, as the live one does, and pays its gas", async () => {
  const market = await openMarket(chain);
  const rival = await createRival(chain, market);
  const { live, paper } = await playBoth(
    chain,
    async ({ twin, call }) => {
      twin.beforeBlock = () => rival(...SANDWICH);
      await call(`BuyYes(${market.address}, 0.1)`);
    },
    {},
  );
  for (const entries of [live, paper]) {
    const failed = entries.find(({ account }) => account === "trading");
    expect(failed).toMatchObject({ yes: 0n, wxdai: 0n });
    expect(failed?.gas).toBeGreaterThan(0n);
  }
});

test.for([
  { clock: "right", seenAfter: 5.2, landsAfter: 5 },
  { clock: "behind", seenAfter: 2.2, landsAfter: 10 },
])(
  "an order lands after $landsAfter s if the next block shows the clock to be $clock",
  async (it) => {
    const market = await openMarket(chain);
    const twin = await createTwin(chain, { network: "paper" });
    const agent = await twin.open();
    await chain.client.setBlockTimestampInterval({ interval: 5 });
    await chain.client.mine({ blocks: 1, interval: 0 });
    const start = await chain.now();
    // If the clock is three seconds behind, the next slot begins before the order can arrive.
    const clock = vi.spyOn(Date, "now").mockReturnValue((start + 1.9) * 1000);
    onTestFinished(() => clock.mockRestore());
    twin.beforeBlock = async () => clock.mockReturnValue((start + it.seenAfter) * 1000);
    await agent.call(`BuyYes(${market.address}, 0.5)`);
    const [first] = (await twin.readLedger()).filter(({ hash }) => hash);
    expect(first?.at).toBe(start + it.landsAfter);
  },
);

test("a fill that is cut off between its writes leaves no trace, and the next is booked once", async () => {
  const market = await openMarket(chain);
  const twin = await createTwin(chain, { network: "paper" });
  const agent = await twin.open();
  const store = await twin.openBooks();
  const refuse = `create trigger crash before insert on positions
    begin select raise(abort, 'cut short'); end`;
  await sql.raw(refuse).execute(store.db);
  expect((await agent.call(`BuyYes(${market.address}, 0.5)`)).output).toContain("cut short");
  expect([await listBuys(store), sharesOf(await twin.readLedger())]).toEqual([[], []]);

  await sql`drop trigger crash`.execute(store.db);
  await agent.call(`BuyYes(${market.address}, 0.5)`);
  expect(await listBuys(store)).toHaveLength(1);
  expect((await agent.status()).positions).toMatchObject([{ cost: parseEther("0.5") }]);
  expect((await agent.call("GetBalance()")).output).toMatch(/^9\.49/);
});

test("a Function that sends its own transaction is told to use a fork", async () => {
  class Wrap extends AgentFunction {
    readonly effect = "spend";
    description = "Wraps one wei.";
    maxCost = () => 1n;
    call(_: unknown, { wallet }: Context) {
      const deposit = { address: contracts.wxdai, abi: wxdaiAbi, functionName: "deposit" };
      return wallet.writeContract({ ...deposit, value: 1n });
    }
  }
  const twin = await createTwin(chain, { network: "paper" });
  const result = await (await twin.open({ functions: [Wrap] })).call("Wrap()");
  expect(result).toMatchObject({ failure: "refused" });
  expect(result.output).toContain("NETWORK=fork");
});

test("the key and the Safe are not read", () => {
  const env = { NETWORK: "Paper", RPC_URL: chain.url, PRIVATE_KEY: "no key", SAFE_ADDRESS: "0x1" };
  expect(loadSettings({ env })).toMatchObject({ PRIVATE_KEY: undefined, SAFE_ADDRESS: undefined });
  expect(() => loadSettings({ env: { ...env, NETWORK: "gnosis" } })).toThrow("PRIVATE_KEY");
});
