import { join } from "node:path";
import { generatePrivateKey, privateKeyToAddress } from "viem/accounts";
import { expect, onTestFinished, test } from "vitest";
import { addRepeat } from "../../src/memory/timers.js";
import { DAY, HOUR } from "../../src/utils/time.js";
import { serve } from "../servers/dashboard/fixture.js";
import { openMarket } from "../support/agent.js";
import { useChain } from "../support/chain.js";
import { startModelServer } from "../support/modelServer.js";
import { createTwin } from "../trading/paperFixture.js";
import { startReceiver } from "./receiver.js";
import { createShell } from "./shell.js";

const chain = useChain();

test("going live takes what a paper agent wrote and its records along, and none of its money", async () => {
  await chain.travel(HOUR);
  const market = await openMarket(chain);
  const twin = await createTwin(chain, { network: "paper", env: { PAPER_XDAI: "20" } });
  const agent = await twin.open();
  await agent.prompt.set("Herons wade.");
  await agent.call(`GetKellyBet(${market.address}, 0.8)`);
  await agent.call(`BuyYes(${market.address}, 0.5)`);
  await chain.finalize(market, "yes");
  await agent.call("RedeemWinningBets()");
  const books = await twin.openBooks();
  await books.db.updateTable("transactions").set({ forecaster: "base-rate" }).execute();
  const call = `BuyYes(${market.address}, 0.1)`;
  await addRepeat(books, { name: "BuyYes", call, hours: 6, author: "agent" });

  const paper = createShell(twin.env);
  const file = join(paper.folder, "paper.db");
  const { stdout, stderr } = await paper.run("status");
  expect(stdout).toMatch(/play money[\s\S]*Wallet +none/);
  expect(stderr).toContain("play money");
  await paper.run("backup", "--out", file);
  expect((await paper.run("restore", file, "--new-wallet")).stderr).toContain("AGENT_NAME");

  const PRIVATE_KEY = generatePrivateKey();
  const env = { ...twin.env, NETWORK: "gnosis", PRIVATE_KEY };
  const live = createShell(env);
  const restored = await live.run("restore", file, "--new-wallet");
  expect(restored.stdout).toContain(`from paper goes on as ${privateKeyToAddress(PRIVATE_KEY)}`);
  expect(restored.stdout).toMatch(/base-rate earned 0\.\d+ xDAI .* add base-rate to FORECASTERS/);
  expect(restored.stdout).toMatch(/timers call BuyYes\..*TIMERS_SPEND=on/);

  const heir = await twin.open({ env });
  expect((await heir.prompt.get()).text).toBe("Herons wade.");
  expect(await heir.status()).toMatchObject({
    paused: true,
    netWorth: 0n,
    books: { deposits: 0n, trading: 0n, unexplained: 0n },
  });
  const forecasts = await books.db.selectFrom("forecasts").select("agent").distinct().execute();
  expect(forecasts).toHaveLength(2);
  // The paper agent is as it was, and is no longer taken for the one that tends this name.
  expect((await agent.status()).books.deposits).toBe(20n * 10n ** 18n);
  expect((await paper.run("status")).stderr).toContain("does not tend that wallet");
});

test("a paper agent that is imported under another name keeps its books", async () => {
  await chain.travel(HOUR);
  const twin = await createTwin(chain, { network: "paper", env: { PAPER_XDAI: "7" } });
  await (await twin.open()).call("RedeemWinningBets()");
  const shell = createShell(twin.env);
  const file = join(shell.folder, "paper.jsonl");
  await shell.run("backup", "--out", file);
  const copy = createShell({ ...twin.env, AGENT_NAME: "copy", PAPER_XDAI: "1" });
  expect((await copy.run("import", file)).code).toBe(0);
  expect((await copy.run("status", "--json")).json.xdai).toBe("7");
});

test("a paper agent pays for a real model within the cap, and every view says that its money is play", async () => {
  await chain.travel(HOUR);
  const usage = { prompt_tokens: 1000, completion_tokens: 10 };
  const model = await startModelServer(() => ({ text: '{"probability": 0.8}', usage }));
  onTestFinished(model.close);
  const receiver = await startReceiver();
  const OPERATOR_ADDRESS = "0x2222222222222222222222222222222222222222";
  const twin = await createTwin(chain, {
    network: "paper",
    env: {
      ...{ OPENAI_BASE_URL: model.url, MODEL: "m", LLM_PRICE_INPUT: "10", LLM_PRICE_OUTPUT: "0" },
      ...{ ALERT_WEBHOOK_URL: receiver.env.ALERT_WEBHOOK_URL, OPERATOR_ADDRESS },
      ...{ BRAIN: "reflex", FORECASTERS: "model", FORECAST_SAMPLES: "1" },
    },
  });
  const market = await openMarket(chain);
  const agent = await twin.open();
  await agent.wake();
  await agent.call(`BuyYes(${market.address}, 0.5)`);
  await chain.finalize(market, "yes");
  await chain.travel(DAY);
  await openMarket(chain);
  const capped = await twin.open({ env: { MAX_DAILY_THINKING_XDAI: "0.0101" } });
  await capped.wake();
  expect(model.requests).toHaveLength(1);
  expect((await twin.readLedger()).filter(({ account }) => account === "bill")).toHaveLength(1);
  expect(await chain.client.getBalance({ address: OPERATOR_ADDRESS })).toBe(0n);

  const { run, folder } = createShell(twin.env);
  const { json: verdict } = await run("verdict", "--json");
  expect(verdict).toMatchObject({ answer: "too-early", network: "paper", bets: 1 });
  expect(verdict.forecasters).toContainEqual(expect.objectContaining({ name: "m", cost: "0.01" }));
  expect((await run("why", "--json")).json.reasons).toEqual([
    { reason: "no-view", name: "MAX_DAILY_THINKING_XDAI", markets: 1 },
  ]);

  const alerts = receiver.got("/hook").map(({ text = "" }) => text);
  expect(alerts.join()).toContain("Digest, ");
  const { read } = await serve(twin.directory, twin.env.DATABASE_URL);
  const pages = await Promise.all(["/", "/bets", `/bets/${market.address}`].map(read));
  const [bets = [], books = []] = await Promise.all(
    [["--format", "bets"], []].map(async (format) =>
      (await run("export", ...format)).stdout.trim().split("\n").slice(1),
    ),
  );
  for (const view of [...alerts, ...pages, ...bets, ...books]) expect(view).toContain("play money");
  const gain = bets.reduce((total, row) => total + Number(row.split(",")[8]), 0);
  expect(gain).toBeCloseTo(Number(verdict.profit), 9);

  const store = await twin.openBooks();
  await store.db.updateTable("transactions").set({ forecaster: "m" }).execute();
  const file = join(folder, "paper.jsonl");
  await run("backup", "--out", file);
  const live = createShell({ ...twin.env, NETWORK: "gnosis", MODEL: "newer" });
  expect((await live.run("restore", file, "--new-wallet")).stdout).toMatch(
    /m earned .* until you set MODEL=m\./,
  );
});
