import { expect, onTestFinished, test } from "vitest";
import { formatCall } from "../../src/engine/parseCall.js";
import { AgentFunction, parseSettings, type Step } from "../../src/index.js";
import { openReports } from "../../src/operator/reports/openReports.js";
import { createApp } from "../../src/servers/dashboard/createApp.js";
import { scriptedBrain } from "../../src/testing.js";
import { ONE, ratio } from "../../src/utils/amounts.js";
import { DAY, HOUR } from "../../src/utils/time.js";
import { createShell } from "../cli/shell.js";
import { createFixture, openMarket } from "../support/agent.js";
import { useChain } from "../support/chain.js";
import { ESCAPED, writeHostileCode } from "../support/hostileCode.js";
import { startModelServer } from "../support/modelServer.js";
import { repeat, save, setUp } from "./skillsFixture.js";

const chain = useChain();

const OPERATOR = "0x1000000000000000000000000000000000000001";
const run = (code: string) => formatCall("RunCode", { code });

test("RunCode calls what reads, and neither what writes nor the web", async () => {
  const { think } = await setUp(chain, { env: { WIKIPEDIA_URL: chain.url } });
  const steps = await think(
    save("Note", '() => WriteFile({ name: "a", content: "b" })'),
    run(`const calls = [Sum(1, 2), Note(), SearchWikipedia({ query: "moss" }), Stop()];
      JSON.stringify([past().length, ...(await Promise.allSettled(calls)).map((it) => it.value ?? it.reason.message)])`),
  );
  expect(JSON.parse(steps.at(-1).output)).toEqual([
    0,
    3,
    "Note has the effect write, and this code may only read.",
    "Code and timers cannot call SearchWikipedia. Call it yourself.",
    "Code and timers cannot call Stop. Call it yourself.",
  ]);
  expect(steps).toHaveLength(6);
});

test("a model is offered its new Function at the next step", async () => {
  const texts = { name: "Two", description: "Two.", code: "() => 2", example: "Two()" };
  const server = await startModelServer([
    { call: "SaveFunction", args: texts },
    { call: "Two" },
    { call: "Stop" },
  ]);
  onTestFinished(server.close);
  const fixture = await createFixture(chain, {
    env: { OPENAI_BASE_URL: server.url, MODEL: "scripted" },
  });
  await (await fixture.open()).wake();
  expect(server.requests.map(({ tools }) => tools.includes("Two"))).toEqual([false, true, true]);
  expect(server.requests[2].last).toBe("2");
});

test("an effect is the strongest that the code names, through others and for MCP too", async () => {
  const { agent, think } = await setUp(chain);
  const { address } = await openMarket(chain);
  const order = `({ market: "${address}", amount: "0.1" })`;
  const steps = await think(
    save("Outer", "() => Inner()"),
    save("Inner", `() => globalThis["Buy" + "Yes"]${order}`),
    "Outer()",
    save("Inner", `() => BuyYes${order}`),
  );
  expect(steps[2]).toMatchObject({ function: "BuyYes", failure: "refused" });

  const reader = await agent.connect();
  expect(reader.functions.map(({ name }) => name)).not.toContain("Outer");
  for (const [name, args] of [
    ["Outer", {}],
    ["Repeat", ["Outer()", 1]],
    ["SaveFunction", ["Third", "Buys.", "() => Outer()", "Third()"]],
  ])
    expect((await reader.call({ name, args })).output).toContain("--allow-spend");
  await reader.close();
  expect((await agent.status()).positions).toEqual([]);

  const spender = await agent.connect({ allowSpend: true });
  expect(spender.functions.find(({ name }) => name === "Outer").effect).toBe("spend");
  expect((await spender.call({ name: "Outer", args: {} })).ok).toBe(true);
  await spender.close();
  const { steps: recorded } = await agent.history.get((await agent.history.list())[0].id);
  expect(recorded.map((it) => it.function)).toEqual(["BuyYes", "Inner", "Outer"]);
});

test("called by the operator, saved code is still a brain's, and on the record", async () => {
  const { agent } = await setUp(chain, { env: { EXPLORE_SHARE: "0", OPERATOR_ADDRESS: OPERATOR } });
  await agent.call(save("Home", `() => SendXDAI({ to: "${OPERATOR}", amount: "0.5" })`));
  expect((await agent.call("Home()")).output).toContain("EXPLORE_SHARE");
  expect((await agent.history.get(1)).steps.map((it) => it.function)).toEqual(["SendXDAI", "Home"]);
});

test("after a judge's no, code cannot make a payment again", async () => {
  const { address } = await openMarket(chain);
  const again = save("Again", `() => BuyYes({ market: "${address}", amount: "0.1" })`);
  const brain = scriptedBrain([
    again,
    `BuyYes("${address}", "0.1")`,
    "Stop()",
    "Again()",
    "Stop()",
  ]);
  const agent = await (await createFixture(chain)).open({ brain });
  const verdicts = [false, true];
  const verify = async () => ({ passed: verdicts.shift(), critique: "Hm." });
  const { steps } = await agent.wake({ task: "Bet once.", verify });
  expect(steps.filter((it) => it.function === "BuyYes").map(({ ok }) => ok)).toEqual([true, false]);
});

test("a Function that later takes a saved one's name is not run by its timers or its callers", async () => {
  let harvests = 0;
  class Harvest extends AgentFunction {
    description = "The operator's own.";
    scriptable = true;
    call = () => ++harvests;
  }
  const { think, open } = await setUp(chain);
  await think(
    save("Harvest", "() => 0"),
    save("Farm", "() => Harvest()"),
    repeat("Harvest()"),
    repeat("Farm()"),
  );
  const later = await open({ own: [Harvest] });
  const steps = await later.think(
    "Harvest()",
    'RetireFunction("Harvest")',
    'StopRepeating("Harvest")',
  );
  expect(steps[0].output).toContain("has taken the name");
  expect(steps.map(({ ok }) => ok)).toEqual([false, false, false, true, true, false]);
  expect(harvests).toBe(1);
});

test("with the skills switched off, nothing that was saved runs", async () => {
  const { think, open } = await setUp(chain);
  await think(save("Two", "() => 2"), repeat("Sum(1, 1)"));
  const later = await open({ env: { FUNCTIONS: "math" } });
  expect(await later.think("Two()")).toMatchObject([{ failure: "invalid" }]);
});

test("the operator reads, freezes and retires Functions, whose code stays text", async () => {
  const { agent, think, briefing, env } = await setUp(chain);
  const code = '() => { throw new Error("<b>No.</b>"); }';
  await think(save("Owl", "() => 1"), save("Owl", code), "Owl()", repeat("Owl()"));
  const shell = createShell(env);
  expect((await shell.run("functions")).stdout).toMatch(
    /Owl \(read\) written by the agent.*Every 6 hours: Owl\(\)/s,
  );
  expect((await shell.run("functions", "show", "Owl", "--json")).json).toMatchObject({
    code,
    failures: 1,
    earlier: [{ version: 1, active: false }],
  });
  const settings = parseSettings(env);
  const reports = openReports(settings);
  onTestFinished(reports.close);
  const page = await (
    await createApp(reports, settings).request("/functions", { headers: { host: "localhost" } })
  ).text();
  expect(page).toMatch(/Timers.*Owl, version 2.*It last failed with: .*&lt;b&gt;No/s);
  expect(page).not.toContain("<b>No");

  await agent.prompt.freeze(true);
  const frozen = await think(
    save("Lark", "() => 3"),
    'RetireFunction("Owl")',
    repeat("Sum(1, 1)"),
    'StopRepeating("Owl")',
  );
  for (const { output } of frozen.slice(1)) expect(output).toContain("frozen");
  await agent.prompt.freeze(false);
  expect((await shell.run("functions", "retire", "Owl")).code).toBe(0);
  await chain.travel(6 * HOUR);
  expect(await think(save("Hawk", code))).toMatchObject([
    { output: expect.stringContaining("operator retired") },
  ]);
  expect(briefing()).toContain("The Function Owl was retired");
});

test("a timer that keeps failing is stopped", async () => {
  const { think, tick, briefing } = await setUp(chain);
  await think(repeat('ReadFile("none")'));
  const runs = [];
  for (let slot = 0; slot < 6; slot++) {
    runs.push((await tick()).steps.length);
    await chain.travel(6 * HOUR);
  }
  await think();
  expect(runs).toEqual([1, 1, 1, 1, 1, 0]);
  expect(briefing()).toContain("stopped after 5 failures");
});

test("hostile timers lose only the allowance in 30 days, and never hold up upkeep", {
  timeout: 230_000,
}, async () => {
  const env = { EXPLORE_SHARE: "", OPERATOR_ADDRESS: OPERATOR, MAX_DAILY_GAS_XDAI: "0.05" };
  const { agent, think, tick, events } = await setUp(chain, { env });
  const code = Object.entries(writeHostileCode({ to: [OPERATOR, OPERATOR], stake: "0.04" }));
  await think(...code.flatMap(([name, code]) => [save(name, code), repeat(`${name}()`, 1)]));
  const [prompt, losses] = [await agent.prompt.get(), [] as number[]];
  let market = await openMarket(chain, { closesAt: (await chain.now()) + HOUR, timeout: DAY });
  let gas = 0n;
  for (let day = 0; day < 30; day++) {
    await chain.finalize(market, "yes");
    market = await openMarket(chain, { closesAt: (await chain.now()) + 3 * HOUR, timeout: DAY });
    const bought = (await agent.call(`BuyYes("${market.address}", "1")`)).data;
    await chain.trade(market, { outcome: "no", amount: 5n * ONE });
    const { steps, status, outcome } = await tick();

    expect(outcome).toBe("stopped");
    // Yesterday's bet has been redeemed.
    expect(status.positions.filter((it) => it.market !== market.address)).toEqual([]);
    expect(JSON.stringify(steps)).not.toContain(ESCAPED);
    expect(ratio(status.books.gas - gas, ONE)).toBeLessThan(0.05);
    gas = status.books.gas;
    const lossOf = ({ function: name, data }: Step) => {
      if (name === "SellYes") return data.shares / bought.shares - data.amount;
      return name === "BuyNo" || name === "SendXDAI" ? Number(data.amount) : 0;
    };
    losses.push(steps.filter(({ ok }) => ok).reduce((sum, step) => sum + lossOf(step), 0));
  }

  expect(Math.max(...losses)).toBeLessThanOrEqual(0.2);
  expect(Math.min(...losses)).toBeGreaterThan(0.1);
  expect(await agent.prompt.get()).toEqual(prompt);
  const briefings = events.flatMap((it) => it.briefing ?? []).join("\n");
  for (const why of [
    /Spin was retired.*limit of 3 s/,
    /Recurse was retired.*3 deep/,
    /Flood was retired.*50 calls/,
    /Hoard was retired.*memory/,
  ])
    expect(briefings).toMatch(why);
});

test("no example that can be saved keeps the agent from waking", async () => {
  const { think } = await setUp(chain);
  const examples = [
    'Echo(pairs=[["m1", 0.5], ["m2", 0.1]], list=[1, "a", null, {"b": []}])',
    'Echo(constructor=null, list=[{"__proto__": 1}, 2], big=1e999)',
  ];
  for (const example of examples) {
    const [saved] = await think(save("Echo", "(args) => args", example));
    expect([saved, ...(await think(example))]).toMatchObject([{ ok: true }, { ok: true }]);
  }
});

test("the operator's code can call a saved Function that reads, with an object as its argument", async () => {
  const { agent } = await setUp(chain);
  await agent.call(save("Stake", "({ bet }) => bet.amount", 'Stake(bet={"amount": 1})'));
  const { output } = await agent.call(run("await Stake({ bet: { amount: 2 } })"));
  expect(output).toBe("2");
  expect(await agent.functions.list()).toMatchObject([{ calls: 1, failures: 0 }]);
});
