import { parseEther as xdai } from "viem";
import { expect, onTestFinished, test, vi } from "vitest";
import { scriptedBrain } from "../../src/brains/scripted.js";
import { startRoughChain } from "../../src/networks/local/roughChain.js";
import { DAY } from "../../src/utils/time.js";
import { createFixture, openMarket } from "../support/agent.js";
import { createTempFolder } from "../support/cli.js";
import { FRIEND, rpcError, startProxy } from "./fixture.js";

/** A wallet with an unclaimed win and no store. `idle` says where 92 days pass without a transaction. */
async function loseStore(idle: "before the bet" | "after the bet") {
  const chain = await startRoughChain({
    blockSeconds: 0.1,
    callsPerSecond: 5_000,
    tradesPerBlock: 0,
  });
  onTestFinished(chain.stop);
  const market = await openMarket(chain, { closesAt: (await chain.now()) + 100 * DAY });
  const proxy = await startProxy(chain);
  const { open } = await createFixture(chain, {
    env: { OPERATOR_ADDRESS: FRIEND, RPC_URL: proxy.url, LOOKBACK_DAYS: "1", HISTORY_DAYS: "1" },
  });
  const agent = await open();
  await agent.call("GetMarkets()");
  if (idle === "before the bet") await chain.skip(92 * DAY);
  expect(await agent.call(`BuyYes(${market.address}, 1)`)).toMatchObject({ ok: true });
  if (idle === "after the bet") await chain.skip(92 * DAY);
  await chain.finalize(market, "yes");
  await chain.skip(2 * DAY);

  vi.stubEnv("HOME", createTempFolder());
  onTestFinished(() => void vi.unstubAllEnvs());
  const env = { DATA_DIR: createTempFolder(), DATABASE_URL: "" };
  const brain = scriptedBrain(Array(9).fill("Stop()"));
  return { proxy, heir: await open({ env, brain }) };
}

test("withdraw from a new store is not clean until it has a win from before a long sleep", async () => {
  const { proxy, heir } = await loseStore("after the bet");
  proxy.tamper = ({ method, params }) =>
    method === "eth_getLogs" && Number((params[0] as { fromBlock: string }).fromBlock) < 20_000
      ? rpcError("pruned history")
      : undefined;
  const partial = await heir.withdraw();
  expect(partial.sent).toBeGreaterThan(xdai("8.5"));
  expect(partial.problems.join()).toContain("may be missing");

  proxy.tamper = undefined;
  const rest = await heir.withdraw();
  expect(rest.problems).toEqual([]);
  expect(rest.sent).toBeGreaterThan(xdai("1.5"));
  expect(rest.status.netWorth).toBeLessThan(xdai("0.001"));
});

test("wakings find and redeem a win in a market that was made long before the bet", async () => {
  const { heir } = await loseStore("before the bet");
  let waking = await heir.wake();
  for (let left = 8; left > 0 && (waking.status?.xdai ?? 0n) < xdai("10.5"); left--)
    waking = await heir.wake();
  expect(waking.status?.xdai).toBeGreaterThan(xdai("10.5"));
  expect(waking.status?.books.unexplained).toBe(0n);
});
