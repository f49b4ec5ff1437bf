import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { parseEther } from "viem";
import { expect, onTestFinished, test } from "vitest";
import { FAMILIES } from "../../functions/index.js";
import { addCommands } from "../../src/cli/commands/index.js";
import { createOutput } from "../../src/cli/output.js";
import { fund } from "../../src/networks/devchain/chainClient.js";
import { parseSettings } from "../../src/settings/load.js";
import { createEnvironment } from "../../src/simulation/environment.js";
import { simulate } from "../../src/simulation/simulate.js";
import { DAY } from "../../src/utils/time.js";
import { openMarket } from "../support/agent.js";
import { useChain } from "../support/chain.js";
import { createTempFolder } from "../support/cli.js";
import { startModelServer } from "../support/modelServer.js";
import { startRpcProxy } from "../support/rpcProxy.js";
import { begin, row, START, writeDataset } from "./fixture.js";

const chain = useChain();
const DAILY = { SCHEDULE: "0 0 * * *", SAVINGS: "off" };

async function startExpensiveModel() {
  const server = await startModelServer(() => ({ call: "Stop" }));
  onTestFinished(server.close);
  const env = {
    OPENAI_BASE_URL: server.url,
    MODEL: "dear",
    LLM_PRICE_INPUT: "10",
    LLM_PRICE_OUTPUT: "10",
  };
  return { requests: server.requests, env };
}

test("the command sets strategies side by side, and touches nothing of the operator's", async () => {
  const listener = await startRpcProxy(chain.url);
  onTestFinished(listener.close);
  const folder = createTempFolder();
  const env = {
    ...DAILY,
    DATA_DIR: folder,
    HEARTBEAT_URL: listener.url,
    NETWORK: "gnosis",
    RPC_URL: listener.url,
  };
  const dataset = writeDataset(
    [row({ forecast: 0.9 }), row({ question: "Sure?", marketProbability: 1 })],
    "a&b's.jsonl",
  );
  let printed = "";
  const output = createOutput({
    json: true,
    stdout: { write: (text) => (printed += text) },
    stderr: { write() {} },
  });
  const cli = {
    output,
    env,
    signal: new AbortController().signal,
    envFile: writeDataset(""),
    exitCode: 0,
  };
  const program = new Command();
  addCommands(program, cli);
  await program.parseAsync(
    ["simulate", "--dataset", dataset, "--strategy", "agent,hold,always-no,raw-kelly"],
    { from: "user" },
  );

  const [agent, hold, no, kelly] = JSON.parse(printed).results;
  const sound = { survived: true, startNetWorth: "10", unexplained: "0", failedWakings: 0 };
  expect(agent).toMatchObject({ ...sound, bets: 0, endNetWorth: "9.998", marketBrier: 0.25 });
  expect(agent.brier).toBeCloseTo(0.01);
  expect(hold).toMatchObject({ ...sound, endNetWorth: "10", minXdai: "10", brier: null });
  expect(no).toMatchObject({ ...sound, bets: 1, books: { trading: "-0.2" } });
  expect(kelly).toMatchObject({ ...sound, bets: 1, books: { thinking: "0.002" } });
  expect(Number(kelly.endNetWorth)).toBeGreaterThan(10.8);
  expect(Number(kelly.minXdai)).toBeCloseTo(9, 1);

  expect(listener.calls).toEqual([]);
  expect(readdirSync(folder)).toEqual(["simulation.html"]);
  const report = readFileSync(join(folder, "simulation.html"), "utf8");
  expect(report.match(/<figure/g)).toHaveLength(2);
  expect(report).toContain("a&amp;b&#39;s.jsonl");
  expect(report).not.toMatch(/NaN|undefined|<script|https?:/);
});

test("the same seed gives the same lifetime, to the wei", async () => {
  const settings = parseSettings({ SCHEDULE: "0 0 */3 * *" });
  const run = () =>
    simulate({ settings, functions: FAMILIES, markets: 3, strategies: ["raw-kelly"] });
  const [first, second] = await Promise.all([run(), run()]);
  expect(first.lives[0]?.result.bets).toBeGreaterThan(0);
  expect(second).toEqual(first);
});

test("a settled question cannot be traded, and its outcome is not seen early", async () => {
  const dataset = writeDataset([
    row({ closesAt: 2, resolvedAt: 0.5, outcome: "no" }),
    row({ closesAt: 1, resolvedAt: 4, question: "Late?" }),
  ]);
  const world = await createEnvironment({
    dataset,
    functions: FAMILIES,
    settings: parseSettings(DAILY),
  });
  onTestFinished(world.close);
  await expect(world.observe()).rejects.toThrow("Call reset()");
  const [late, early] = (await world.reset()).markets;
  expect(early?.closesAt).toEqual(new Date((START + 2 * DAY) * 1000));

  const steps = [await world.step(`BuyYes(${late?.address}, 1)`), await world.step("Stop()")];
  steps.push(await world.step(`BuyNo(${early?.address}, 1)`));
  expect(steps.map(({ ok }) => ok)).toEqual([true, true, false]);
  expect(steps[2]?.output).toContain("its pool is empty");
  while (!steps.at(-1)?.done) steps.push(await world.step("Stop()"));

  const statuses = steps.map(({ observation }) => observation.status);
  const won = statuses.find(({ netWorth }) => netWorth > parseEther("10"));
  expect(Math.floor((Number(won?.time) / 1000 - START) / DAY)).toBe(5);
  expect(won?.positions).toEqual([]);
  expect(steps.reduce((total, { reward }) => total + reward, parseEther("10"))).toBe(won?.netWorth);
});

async function livePoorForAYear(env) {
  const model = await startExpensiveModel();
  const rows = Array.from({ length: 14 }, (_, month) =>
    row({ asOf: 30 * month, closesAt: 30 * month + 45 }),
  );
  const life = await begin(rows, {
    env: { ...model.env, SCHEDULE: "0 0 1 * *", ...env },
    balance: parseEther("0.3"),
  });
  let { status } = await life.next();
  while (Number(status.time) / 1000 < START + 365 * DAY) ({ status } = await life.next());
  expect(status).toMatchObject({ alive: true, books: { unexplained: 0n } });
  expect(status.netWorth).toBeGreaterThanOrEqual(parseEther("0.1"));
  return { ...life, model, status };
}

test("with 0.3 xDAI and an expensive model it is alive after a year", async () => {
  const { status } = await livePoorForAYear({});
  expect(status.books.thinking).toBeGreaterThan(0n);
});

// By default it is the drawdown that ends its thinking. Without that limit, it is hibernation.
test.each(["0.3", "1"])(
  "so it is if every change wakes the model, and a top-up lets it think again (MAX_DRAWDOWN=%s)",
  async (MAX_DRAWDOWN) => {
    const { next, chain, agent, model, status } = await livePoorForAYear({
      WAKE_MODEL: "on-change",
      MAX_DRAWDOWN,
    });
    expect(status.tier === "hibernating").toBe(MAX_DRAWDOWN === "1");
    expect(status.books.thinking).toBeGreaterThan(parseEther("0.05"));

    const asked = model.requests.length;
    await fund(chain.client, agent.identity.address, parseEther("10"));
    expect((await next()).status.tier).not.toBe("hibernating");
    expect(model.requests.length).toBeGreaterThan(asked);
  },
);

test("a paid model's cap is stated first, and holds over all the lifetimes", async () => {
  const model = await startExpensiveModel();
  const maxCost = parseEther("0.1");
  const notices: string[] = [];
  const simulation = await simulate({
    maxCost,
    seeds: 2,
    functions: FAMILIES,
    settings: parseSettings({ ...model.env, ...DAILY }),
    dataset: writeDataset([0, 1].map((asOf) => row({ asOf }))),
    onNotice: (text) => notices.push(`${model.requests.length} ${text}`),
  });
  expect(notices).toContainEqual(expect.stringMatching(/^0 .*at most 0\.1 USD/));
  expect(model.requests.length).toBeGreaterThan(0);
  expect(simulation.model?.cost).toBeLessThanOrEqual(maxCost);
  const [first = 0n, second = 0n] = simulation.lives.map(({ result }) => result.books.thinking);
  expect(first + second).toBe(simulation.model?.cost);
  expect(second).toBeLessThan(first);
});

test("a pinned fork resolves as the chain later did, and draws the rest", async () => {
  const closesAt = (await chain.now()) + 2 * DAY;
  const upset = await openMarket(chain, { closesAt, probability: 0.8, outcomes: ["No", "Yes"] });
  await openMarket(chain, { closesAt });
  const FORK_BLOCK = `${await chain.client.getBlockNumber()}`;
  await chain.finalize(upset, "no");
  const head = await chain.client.getBlockNumber();

  const settings = parseSettings({ ...DAILY, RPC_URL: chain.url, FORK_BLOCK });
  const { about, lives } = await simulate({
    settings,
    functions: FAMILIES,
    fork: true,
    strategies: ["always-no"],
  });
  expect(about).toContain("1 as the chain later resolved them, 1 by a seeded draw");
  expect(lives[0]?.result).toMatchObject({ bets: 2, unexplained: 0n });
  expect(lives[0]?.result.books.trading).toBeGreaterThan(parseEther("0.5"));
  expect(await chain.client.getBlockNumber()).toBe(head);
});
