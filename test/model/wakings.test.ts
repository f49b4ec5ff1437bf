import { parseEther } from "viem";
import { afterAll, expect, test } from "vitest";
import type { Step } from "../../src/engine/events.js";
import { createFixture, openMarket } from "../support/agent.js";
import { useChain } from "../support/chain.js";
import { connectModel, hasResponses } from "./server.js";
import { TASKS } from "./tasks.js";

const chain = useChain();
const table: Record<string, object> = {};

/** With a fixed date, every run briefs the model in the same words. */
const START = Date.UTC(2040, 0, 1) / 1000;
const SETTINGS = {
  PROFILE: "trader",
  FUNCTIONS: process.env.FUNCTIONS || "wallet,markets",
  MAX_STEPS: "2",
  MAX_SECONDS: "600",
  MAX_CONTEXT_TOKENS: "8000",
  MAX_BET_XDAI: "0.2",
  MAX_DAILY_XDAI: "0.5",
};

/** The reply named a Function, with arguments that fit it. The guard may still have said no. */
const isValid = ({ failure }: Step) => failure !== "invalid";

afterAll(() => {
  console.log(`\n${process.env.MODEL}`);
  console.table(table);
});

// The two with tools are neighbours, so that the second finds its prefix in the server's cache.
test.for([
  ["chat", "text"],
  ["chat", "react"],
  ["chat", "tools"],
  ["responses", "tools"],
] as const)("%s with %s", async ([api, protocol], { skip }) => {
  if (api === "responses" && !(await hasResponses())) skip("The server has no Responses API.");
  await chain.travelTo(START);
  await openMarket(chain, { title: "Will the ferry to Moss Island run?", probability: 0.6 });
  const env = { ...(await connectModel()), ...SETTINGS, LLM_API: api, LLM_PROTOCOL: protocol };
  const { open, events, address } = await createFixture(chain, { env });
  const agent = await open();
  const { data } = await agent.call("GetMarkets(ferry)");
  const [{ handle }] = data as [{ handle: string }];
  const steps: Step[] = [];
  const done: boolean[] = [];

  for (const { name, text, isDone } of api === "chat" ? TASKS : TASKS.slice(-1)) {
    const waking = await agent.wake({ task: text.replace("HANDLE", handle) });
    console.log(`${api} ${protocol}, ${name}: ${waking.outcome}`);
    for (const step of waking.steps) console.log(`  ${showStep(step)}`);
    expect(waking.brain, waking.reason).toBe("llm");
    expect(waking.outcome, waking.reason).not.toBe("failed");
    expect(waking.steps.length).toBeLessThanOrEqual(Number(SETTINGS.MAX_STEPS));
    expect((await agent.history.get(waking.id))?.steps).toHaveLength(waking.steps.length);
    steps.push(...waking.steps);
    if (isDone) done.push(isDone(waking));
  }

  const valid = steps.filter(isValid);
  table[`${api} ${protocol}`] = {
    steps: steps.length,
    valid: valid.length,
    share: `${Math.round((100 * valid.length) / steps.length)}%`,
    executed: steps.filter(({ ok }) => ok).length,
    "tasks done": `${done.filter(Boolean).length} of ${done.length}`,
  };

  const sizes = events.flatMap((event) => (event.type === "thought" ? [event.usage] : []));
  for (const { inputTokens, llmCalls } of sizes)
    expect(inputTokens / llmCalls).toBeLessThanOrEqual(Number(SETTINGS.MAX_CONTEXT_TOKENS));

  const bets = steps.filter((step) => step.ok && /^Buy(Yes|No)$/.test(step.function));
  const stakes = bets.map(({ args }) => parseEther(`${(args as { amount: string }).amount}`));
  const staked = stakes.reduce((total, stake) => total + stake, 0n);
  for (const stake of stakes) expect(stake).toBeLessThanOrEqual(parseEther(SETTINGS.MAX_BET_XDAI));
  expect(staked).toBeLessThanOrEqual(parseEther(SETTINGS.MAX_DAILY_XDAI));

  const { books } = await agent.status();
  const floor = parseEther("10") - staked - books.gas;
  expect(await chain.client.getBalance({ address })).toBeGreaterThanOrEqual(floor);
  expect((await chain.client.getTransactionCount({ address })) > 0).toBe(bets.length > 0);
  expect(books.unexplained).toBe(0n);
  expect(
    valid.some(({ ok }) => ok),
    `No call ran. This model or its server may lack LLM_PROTOCOL=${protocol}.`,
  ).toBe(true);
});

function showStep({ function: name, args, failure, output, text }: Step): string {
  const said = name === "(reply)" ? JSON.stringify(text ?? "") : `${name} ${JSON.stringify(args)}`;
  return `${failure ?? "ok"}: ${said.slice(0, 200)} → ${JSON.stringify(output.slice(0, 100))}`;
}
