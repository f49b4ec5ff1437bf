import { expect, onTestFinished, test } from "vitest";
import { RefusalError } from "../../src/errors.js";
import { modelForecaster } from "../../src/forecasting/modelForecaster.js";
import { readEstimate } from "../../src/forecasting/readEstimate.js";
import { createModel } from "../../src/llm/model.js";
import { findSearch } from "../../src/research/search.js";
import { startSearchServer } from "../research/server.js";
import { type Reply, startModelServer } from "../support/modelServer.js";

const page = (n: number, rest = {}) => ({
  title: `Report ${n}`,
  url: `https://news.invalid/${n}`,
  content: "Clouds gather over the hills. ".repeat(25),
  ...rest,
});

async function setUp(
  replies: Reply[],
  {
    found = [{ body: { results: [page(1)] } }] as Parameters<typeof startSearchServer>,
    samples = 1,
    maxContextTokens = 8000,
    affordable = 99,
  } = {},
) {
  const server = await startModelServer(replies);
  onTestFinished(server.close);
  const web = await startSearchServer(...found);
  const charges: bigint[] = [];
  const options = { model: "small", baseUrl: server.url, price: { input: 0.15, output: 0.6 } };
  const meter = {
    async allow() {
      if (charges.length >= affordable) throw new RefusalError("Over the cap.");
    },
    charge: async ({ cost }: { cost: bigint }) => void charges.push(cost),
  };
  const forecaster = modelForecaster({
    getNotes: async () => ({ version: 0, text: "" }),
    model: createModel({ ...options, api: "chat", meter }),
    search: findSearch({ TAVILY_API_KEY: "key", TAVILY_URL: web.url }),
    scrub: (text) => text.replaceAll("hunter2", "[secret]"),
    samples,
    maxContextTokens,
  });
  const question = {
    market: "0x01",
    question: "Will it rain?",
    now: new Date("2030-01-01"),
    closesAt: new Date("2030-01-05"),
  } as const;
  const predict = () => forecaster.predict(question, { signal: new AbortController().signal });
  return { forecaster, predict, server, web, charges };
}

test.each([
  ['```json\n{"base_rate": 0.1, "reasoning": "probability: 0.9", "probability": 0.3}\n```', 0.3],
  ['{"probability": 0.3, "reasoning": "A poll says the probability is 90%."}', 0.3],
  ['<think>{"probability": 0.9}</think>{"probability": "30%"}', 0.3],
  ["probability 0.9?</think>\n0.3", 0.3],
  ["{'probability': '0,3',}", 0.3],
  ['{"p_yes": 30}', 0.3],
  ["Base rate: 10%\n**Probability:** ~30 %", 0.3],
  ["The probability of Yes is about .3.", 0.3],
  ['{"probability": 0}', 0],
  ['{"probability": 1e-3}', 0.001],
  ['<think>{"probability": 0.9}', undefined],
  ['{"base_rate": 0.2, "reasoning": "the probability is 0.9', undefined],
  ['{"reasoning": "the probability is 0.9", "probability": null}', undefined],
  ["The prior probability is 0.2.", undefined],
  ["Probability: 30-40%", undefined],
  ["Probability: 3 in 10", undefined],
  ['{"probability": 150}', undefined],
  ['{"probability": -0.2}', undefined],
  ["It should happen by 2030.", undefined],
])("%j reads as %s", (reply, probability) => {
  expect(readEstimate(reply)?.probability).toBe(probability);
});

test("samples share a search and are averaged in log-odds, with no price or secret shown", async () => {
  const results = [
    page(1, { title: "hunter2" }),
    page(2, { url: "https://presagio.invalid/m" }),
    page(3, { content: "Polymarket has it at 61%." }),
  ];
  const { predict, server, web, charges } = await setUp(
    ['{"base_rate": 0.2, "reasoning": "Clouds.", "probability": 0.5}', '{"probability": 0.9}'],
    { samples: 2, found: [{ body: { results } }] },
  );
  expect(await predict()).toMatchObject({
    probability: 0.75,
    baseRate: 0.2,
    reasoning: "Clouds.",
    evidence: [{ title: "[secret]" }],
    cost: charges.reduce((a, b) => a + b, 8n * 10n ** 15n),
  });
  expect(web.requests).toHaveLength(1);
  expect(server.requests[0]?.last).toMatch(/Today: 2030-01-01.*Closes: 2030-01-05.*Will it rain/s);
  expect(server.requests[0]?.last).not.toMatch(/hunter2|Report 2|61%/);
});

test("an unreadable or cut-off reply is asked for once more, and no number is made up", async () => {
  expect(
    await (await setUp([{ text: "Probability: 0", cutOff: true }, "0.4"])).predict(),
  ).toMatchObject({ probability: 0.4 });
  const { predict, server } = await setUp(["Maybe.", "Who knows?"]);
  await expect(predict()).rejects.toThrow("gave no probability");
  server.assertDone();
});

test.each([
  [432, 1],
  [503, 2],
])("a search that fails with %i is tried %i times and noted", async (status, tries) => {
  const { predict, web, charges } = await setUp(["0.4"], { found: [{ status, body: {} }] });
  expect(await predict()).toMatchObject({
    reasoning: expect.stringContaining("without a search"),
    evidence: [],
    cost: charges[0],
  });
  expect(web.requests).toHaveLength(tries);
});

test("a budget that runs out keeps the samples that were paid for", async () => {
  const { predict } = await setUp(["0.4"], { samples: 3, affordable: 1 });
  expect((await predict()).reasoning).toContain("1 of 3 samples");
  await expect(predict()).rejects.toThrow(RefusalError);
});

test("evidence is cut to the context, and nothing is bought for a question that cannot fit", async () => {
  const found = [{ body: { results: [1, 2, 3, 4, 5].map((n) => page(n)) } }];
  const { evidence } = await (await setUp(["0.4"], { found, maxContextTokens: 1400 })).predict();
  expect(evidence.length).toBeOneOf([1, 2]);
  const { predict, web } = await setUp([], { maxContextTokens: 300 });
  await expect(predict()).rejects.toThrow("MAX_CONTEXT_TOKENS");
  expect(web.requests).toEqual([]);
});

test("the estimate is near the model's bill for a forecast with full evidence", async () => {
  const found = [{ body: { results: [1, 2, 3, 4, 5].map((n) => page(n)) } }];
  const { forecaster, predict, charges } = await setUp(
    [JSON.stringify({ reasoning: "Clouds. ".repeat(40), probability: 0.4 })],
    { found },
  );
  await predict();
  const ratio = Number((await forecaster.estimateCost()) - 8n * 10n ** 15n) / Number(charges[0]);
  expect(ratio).toBeGreaterThan(0.5);
  expect(ratio).toBeLessThan(2);
});
