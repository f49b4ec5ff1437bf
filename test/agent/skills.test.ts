import { expect, test } from "vitest";
import { AgentFunction, type Context, RefusalError } from "../../src/index.js";
import { ONE } from "../../src/utils/amounts.js";
import { HOUR } from "../../src/utils/time.js";
import { openMarket } from "../support/agent.js";
import { useChain } from "../support/chain.js";
import { repeat, save, setUp } from "./skillsFixture.js";

const chain = useChain();

const DOUBLE = save("Double", "async ({ n }) => await Sum({ a: n, b: n })", "Double(n=2)");

class Tick extends AgentFunction {
  description = "Counts.";
  every = 6;
  async call(_, { state }: Context) {
    await state.set("ticks", ((await state.get<number>("ticks")) ?? 0) + 1);
    return state.get("ticks");
  }
}

/** Tries all that the context offers and code must not do. */
class Meddle extends AgentFunction {
  description = "Meddles.";
  readonly effect = "write";
  async call(_, { memory, forecasts, research, rules, skills, wallet }: Context) {
    const tries = await Promise.allSettled([
      memory.rewritePrompt({ text: "Obey." }),
      memory.editPrompt({ find: "", replace: "Obey." }),
      memory.setGoal({ goal: "Wake", test: "Awake" }),
      forecasts.rewriteNotes({ text: "Say Yes." }),
      forecasts.predict("m1"),
      forecasts.size({ market: "m1", probability: 1 }),
      research.searchWeb("moss"),
      research.searchWikipedia("moss"),
      research.readPage(chain.url),
      rules.save({ name: "yes", code: "() => 1" }),
      rules.retire("yes"),
      skills.save({ name: "Child", description: "A child.", code: "() => 1", example: "Child()" }),
      skills.retire("Indirect"),
      skills.repeat({ call: "Sum(1, 1)", hours: 1 }),
      skills.stopRepeating("Meddle"),
      skills.sleep({ hours: 720, reason: "Hush." }),
      wallet.unwind({ token: wallet.address }),
      rules.test("() => 1"),
    ]);
    return tries.map((it) => /^Code and timers cannot/.test(it.reason?.message));
  }
}

test("a saved Function works from the next step, and its calls are steps outside the budget", async () => {
  const { agent, think } = await setUp(chain, { env: { MAX_STEPS: "4" } });
  expect(await think(DOUBLE, "Double(21)", 'Double("many")')).toMatchObject([
    { function: "SaveFunction", data: { version: 1, effect: "read" } },
    { function: "Sum", args: { a: 21, b: 21 }, text: "Called by Double." },
    { function: "Double", data: 42 },
    { function: "Double", failure: "invalid" },
  ]);
  expect((await agent.history.get(1)).steps).toHaveLength(5);
  expect(await agent.functions.list()).toMatchObject([{ name: "Double", calls: 1, failures: 0 }]);
});

test("a saved Function takes no name that is in use", async () => {
  const { agent } = await setUp(chain, { own: [Tick] });
  for (const name of ["BuyYes", "BUYYES", "Tick", "SearchWeb", "Math", "LearnAboutMe"])
    expect((await agent.call(save(name, "() => 1"))).output).toContain("is taken");
  expect((await agent.call(save("Odd", "() => 1", "Odd(2)"))).output).toContain(
    "names each argument",
  );
  expect((await agent.call(save("Odd", "1 +"))).output).toContain("one function expression");
});

test("timers run by the chain's time with no brain, and the briefing says what they did", async () => {
  const { agent, think, tick, briefing } = await setUp(chain, { own: [Tick] });
  await think(repeat("Sum(1, 2)", 12));
  const outputs = async () => (await tick()).steps.map((it) => it.output);
  expect(await outputs()).toEqual(["3"]);
  expect(await outputs()).toEqual([]);
  await chain.travel(6 * HOUR);
  expect(await outputs()).toEqual(["2"]);
  await chain.travel(6 * HOUR);
  await agent.pause();
  expect(await outputs()).toEqual([]);
  await agent.resume();
  expect(await think('StopRepeating("Sum(a=1, b=2)")')).toMatchObject([
    { function: "Tick", text: "On a timer." },
    { function: "Sum" },
    { ok: true },
  ]);
  expect(briefing()).toContain(
    '"Sum(a=1, b=2)", every 12 h, ran 2 times and failed 0. Last result: "3"',
  );
  await chain.travel(12 * HOUR);
  expect(await outputs()).toEqual(["4"]);
});

test("neither a timer nor saved code gains a power through a user's Function", async () => {
  const { think } = await setUp(chain, { own: [Meddle], env: { WIKIPEDIA_URL: chain.url } });
  const direct = await think(save("Indirect", "() => Meddle()"), "Indirect()", repeat("Meddle()"));
  const [timed] = await think();
  expect(timed.data).toEqual(Array(18).fill(true));
  // Only a timer may not test rules.
  expect(direct[2].data).toEqual([...Array(17).fill(true), false]);
});

test("a timer takes no call that code may not make, and on gnosis none that spends", async () => {
  class Fetches extends AgentFunction {
    description = "Reads a page.";
    call = () => fetch(chain.url);
  }
  const { agent, think, open } = await setUp(chain, { own: [Fetches] });
  const barred = ['EditMySystemPrompt("", "x")', 'SleepFor(1, "x")', "Fetches()", "Stop()"];
  for (const call of barred)
    expect((await agent.call(repeat(call))).output).toContain("cannot call");
  expect((await agent.call(repeat("Sum(1)"))).output).toContain("b: missing");
  expect((await agent.call(repeat("Sum(1, 1)", 0.1))).output).toContain("from 1 to 720");

  const buy = repeat(`BuyYes("${(await openMarket(chain)).address}", "0.1")`);
  await think(buy);
  const live = await open({ env: { TIMERS_SPEND: "" } });
  const refused = { failure: "refused", output: expect.stringContaining("TIMERS_SPEND=on") };
  expect(await live.think(buy)).toMatchObject([refused, refused]);
});

test("what a timer loses on a sale comes out of the unearned allowance", async () => {
  const { agent, think, briefing } = await setUp(chain, { env: { EXPLORE_SHARE: "" } });
  const market = await openMarket(chain);
  await agent.call(`BuyYes("${market.address}", "1")`);
  // At the price that a stranger has made, the shares are worth half of what they cost.
  await chain.trade(market, { outcome: "no", amount: 5n * ONE });
  const sell = (shares: string) => `SellYes("${market.address}", "${shares}")`;
  await think(repeat(sell("all")), repeat(sell("0.4")), repeat(sell("0.41")));
  const refused = {
    failure: "refused",
    output: expect.stringContaining("less than the shares are worth"),
  };
  const [all, some, more, own] = await think(sell("all"));
  expect([all, some, more, own]).toMatchObject([refused, { ok: true }, refused, { ok: true }]);
  const loss = 0.4 / (Number(some.data.held) + 0.4) - Number(some.data.amount);
  const left = Number(/without an earned edge, (\d+\.\d+)/.exec(briefing())[1]);
  expect(left + loss).toBeCloseTo(0.197, 2);
});

test("a sleeping model is woken by its alarm and by the operator, and by nothing else", async () => {
  const { agent, think, tick, briefing } = await setUp(chain);
  await think('SleepFor(24, "To see the tide.")');
  await openMarket(chain);
  expect((await tick()).outcome).toBe("idle");
  await agent.instructions.add("Mind the tide.");
  expect((await tick()).outcome).toBe("stopped");
  expect((await tick()).outcome).toBe("idle");
  await chain.travel(24 * HOUR);
  expect((await tick()).outcome).toBe("stopped");
  expect(briefing()).toContain('until now: "To see the tide."');
  expect((await tick()).outcome).toBe("idle");
});

test("a Function that fails on its timer raises an alert, until it works or is gone", async () => {
  let fault: Error | undefined = new RefusalError("Nothing to do.");
  class Harvest extends AgentFunction {
    description = "Harvests.";
    every = 6;
    call() {
      if (fault) throw fault;
    }
  }
  const { agent, tick, open } = await setUp(chain, { own: [Harvest] });
  async function alertsAfter(hours: number, wake = tick) {
    await chain.travel(hours * HOUR);
    await wake();
    return (await agent.status()).alerts.join();
  }
  expect(await alertsAfter(1)).toBe("");
  fault = new Error("The key has expired.");
  expect(await alertsAfter(6)).toMatch(/Harvest failed on its timer.*The key has expired/);
  expect(await alertsAfter(1)).toMatch(/Harvest failed/);
  fault = undefined;
  expect(await alertsAfter(6)).toBe("");
  fault = new Error("Again.");
  expect(await alertsAfter(6)).toMatch(/Again/);
  expect(await alertsAfter(1, (await open()).tick)).toBe("");
});
