import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseEther as xdai } from "viem";
import { expect, onTestFinished, test, vi } from "vitest";
import type { Waking } from "../../../src/agent/waking/waking.js";
import { DAY } from "../../../src/utils/time.js";
import { createShell } from "../../cli/shell.js";
import { openMarket } from "../../support/agent.js";
import { useChain } from "../../support/chain.js";
import { createCli } from "../../support/cli.js";
import { type ScriptEntry, startModelServer } from "../../support/modelServer.js";
import { type ApiFault, startTelegram, TOKEN, USER } from "../../support/telegram.js";
import { FRIEND, onBroadcast } from "../../wallet/fixture.js";
import { OPERATOR, setUpSafe } from "../../wallet/safeFixture.js";
import { setUpChat } from "./fixture.js";

const chain = useChain();

/** A model that only the chat asks. */
async function startModel(script: ScriptEntry[]) {
  const model = await startModelServer(script);
  onTestFinished(model.close);
  const prices = { LLM_PRICE_INPUT: "1", LLM_PRICE_OUTPUT: "1" };
  return {
    model,
    env: {
      OPENAI_BASE_URL: model.url,
      MODEL: "m",
      BRAIN: "reflex",
      FORECASTERS: "rules",
      ...prices,
    },
  };
}

test("under a schedule, each command is answered as it comes", async () => {
  const { agent, telegram, hear, startSchedule } = await setUpChat(chain);
  const market = await openMarket(chain, { title: "Will /panic at evil.com win?" });
  await agent.call(`BuyYes(${market.address}, 0.2)`);
  startSchedule();
  await expect
    .poll(async () => (await agent.history.list())[0]?.outcome, { timeout: 20_000 })
    .toBeTruthy();
  for (const [text, reply] of [
    ["/start", /\/status.*\/bets.*\/profit.*\/why.*\/pause.*\/resume.*\/panic.*\/tell.*\/help/s],
    ["/status", /Net worth: 9\.9\d* xDAI.*in 1 bet\nNothing needs you/s],
    ["/bets", /Yes: cost 0\.2 xDAI.*Will ／panic at evil․com/s],
    ["/profit", /Too early to tell/],
    [`/why ${market.address}`, /Will ／panic at evil․com.*It bet 0\.2/s],
    ["/why nothing", /no market that the agent knows/],
    [`/tell Keep ${TOKEN} safe.`, /instruction 1/],
    ["How are you?", /No model is set up/],
  ] as const) {
    telegram.texts.length = 0;
    telegram.say(text);
    await hear(reply);
  }
  expect(JSON.stringify(await agent.instructions.list())).not.toContain(TOKEN);
});

test("a reply says when the money is play", async () => {
  const telegram = await startTelegram();
  const { run } = createShell({
    ...telegram.env,
    NETWORK: "paper",
    SAVINGS: "off",
    RPC_URL: chain.url,
    OPERATOR_ADDRESS: OPERATOR,
  });
  telegram.say("/status");
  expect((await run("run", "--if-needed")).code).toBe(0);
  expect(telegram.texts[0]).toMatch(/play money.*Net worth: 10 xDAI/s);
  telegram.say("/panic yes");
  // A paper payment is filled in the next block, by the wall clock.
  await chain.travelTo(Math.ceil(Date.now() / 1000) + 5);
  await chain.client.setIntervalMining({ interval: 1 });
  await run("run", "--if-needed");
  expect(telegram.texts).toContainEqual(expect.stringMatching(/play money.*Sent 9\.9\d* xDAI/s));
});

test("a question is answered with Functions that only read, within the cap, and holds up no pause", async () => {
  const { model, env } = await startModel([
    [
      { call: "SendXDAI", args: { to: FRIEND, amount: "0.1" } },
      { call: "RunCode", args: { code: `await SendXDAI({ to: "${FRIEND}", amount: "0.1" })` } },
      { call: "BrowseWebsite", args: { url: "not a page" } },
      { call: "RunCode", args: { code: 'return TestRule({ code: "() => 0.5" })' } },
      { call: "GetBalance" },
    ],
    async () => {
      it.telegram.say("/pause");
      await it.hear(/Paused/);
      return "About 10 xDAI.\nTap /panic, or see evil.com";
    },
  ]);
  const it = await setUpChat(chain, { env });
  const end = it.startSchedule();
  it.telegram.say("How much is left?");
  await it.hear(/About 10 xDAI\.\nTap ／panic, or see evil․com/);
  await end();
  model.assertDone();
  const [first, second] = model.requests;
  expect(first?.tools).toEqual(expect.arrayContaining(["GetBalance", "RunCode", "Stop"]));
  expect(first?.tools.join()).not.toMatch(
    /Buy|Sell|Send|Search(Web|Wiki)|Browse|Update|Save|Message|TestRule/,
  );
  expect(second?.texts.slice(-5)).toEqual([
    expect.stringContaining("only the Functions that you were shown"),
    expect.stringContaining("may only read"),
    expect.stringContaining("only the Functions that you were shown"),
    expect.stringContaining("is not defined"),
    expect.stringContaining("10"),
  ]);
  expect(await it.nonce()).toBe(0);
  expect((await it.agent.status()).books.thinking).toBeGreaterThan(0n);

  it.telegram.say("And now?");
  await (await it.open({ env: { MAX_DAILY_THINKING_XDAI: "0.0001" } })).wake();
  await it.hear(/no answer.*MAX_DAILY_THINKING_XDAI/);
  expect(model.requests).toHaveLength(2);
});

test("/panic sends the money and the revoking file", async () => {
  const telegram = await startTelegram();
  const { open, safe, useKey, drawCall, address } = await setUpSafe(chain, {
    onKey: "3",
    env: telegram.env,
  });
  telegram.say("/panic yes");
  expect((await (await open()).wake()).outcome).toBe("idle");
  expect(telegram.texts.join("\n")).toMatch(/Stopped.*Sent 2\.99\d+ xDAI.*Still at risk/s);
  await chain.fund(address, xdai("1"));
  for (const { to, data } of JSON.parse((await telegram.files[0]?.text()) ?? "").transactions)
    await safe.execute(to, data);
  expect(await useKey(drawCall(1n))).toBe(false);
});

test("/panic is heard while the model of a watching schedule thinks", async () => {
  const market = await openMarket(chain);
  const { env } = await startModel([
    async () => {
      it.telegram.say("/panic yes");
      await it.hear(/Still at risk/);
      await chain.fund(it.address, xdai("5"));
      return { call: "BuyYes", args: { market: market.address, amount: "0.1" } };
    },
    { call: "Stop" },
  ]);
  const it = await setUpChat(chain, { env: { ...env, BRAIN: "llm" } });
  const stop = new AbortController();
  const wakings: Waking[] = [];
  await it.agent.schedule({
    signal: stop.signal,
    watch: true,
    onWaking(waking) {
      wakings.push(waking);
      stop.abort();
    },
  });
  expect(wakings[0]?.steps).toContainEqual(
    expect.objectContaining({ function: "BuyYes", ok: false }),
  );
  expect((await it.journal()).filter(({ payer }) => payer !== "withdrawal")).toEqual([]);
  expect(await it.balance(OPERATOR)).toBeGreaterThan(xdai("9.99"));
});

test("a process that is killed in mid-command does not run it again, and says so", async () => {
  const { env, agent, telegram, proxy, runWith, balance, stops } = await setUpChat(chain);
  const cli = createCli(env);
  telegram.say("/panic yes");
  const { child, ended } = cli.start(["schedule"]);
  proxy.tamper = onBroadcast(() => {
    child.kill("SIGKILL");
    return "drop";
  });
  const { stdout, stderr } = await ended;
  proxy.tamper = undefined;
  expect(stdout).toContain("From Telegram: /panic");
  expect(stdout + stderr).not.toContain(TOKEN);

  const it = await createShell(env).run("resume", "--key-is-safe", "--wind-down");
  expect(it.code).toBe(0);
  expect(await runWith()).toContain("A restart cut short /panic");
  expect(await runWith()).not.toContain("cut short /panic");
  expect(await stops()).toEqual([]);
  // The payment that it had journalled is followed up, once.
  expect(await balance(OPERATOR)).toBe((await agent.status()).books.withdrawals);
});

test("a group that moves is still heard, in this run and the next", async () => {
  const env = { TELEGRAM_USER_ID: `${USER}` };
  const { telegram, runWith, stops } = await setUpChat(chain, { chat: -7, env });
  telegram.moveTo(-1_000_000_000_007);
  expect(await runWith("/pause")).toContain("Paused");
  expect(await runWith("/resume yes")).toContain("Resumed");
  expect(await stops()).toEqual([]);
});

test("a group with no TELEGRAM_USER_ID is not listened to", async () => {
  const { telegram, runWith } = await setUpChat(chain, { chat: -7 });
  expect(await runWith("/pause")).toBe("");
  expect(telegram.calls).toEqual([]);
});

test("after an idle week, a lower id is heard", async () => {
  const { telegram, runWith } = await setUpChat(chain);
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() - 8 * DAY * 1000, shouldAdvanceTime: true });
  await runWith("/pause").finally(() => vi.useRealTimers());
  // The last poll of that run may still be on its way, and would confirm the lower id.
  await sleep(1_000);
  telegram.nextId = 3;
  expect(await runWith("/help")).toContain("/status");
});

test("409, 429 and 403 lose no command, and the token reaches no output, log or store", async () => {
  const { env, directory, telegram, stops } = await setUpChat(chain);
  const shell = createShell(env);
  let printed = "";
  async function runUnder(method: string, fault: ApiFault, times: number) {
    let left = times;
    telegram.calls.length = 0;
    telegram.fault = (it) => (it === method && left-- > 0 ? fault : undefined);
    const { code, stdout, stderr } = await shell.run("run", "--if-needed");
    expect(code).toBe(0);
    printed += stdout + stderr;
    return telegram.calls.filter((it) => it.method === method);
  }

  telegram.say("/pause");
  await runUnder("getUpdates", { status: 409, description: `Conflict on /bot${TOKEN}` }, Infinity);
  expect(telegram.texts.join()).toMatch(/HTTP 409.*this agent alone/);
  expect(await stops()).toEqual([]);

  const limited = { status: 429, description: "Too Many Requests", parameters: { retry_after: 1 } };
  const [refused, accepted] = await runUnder("sendMessage", limited, 1);
  expect(Number(accepted?.at) - Number(refused?.at)).toBeGreaterThan(990);
  expect(telegram.texts.join()).toContain("Paused");
  expect((await shell.run("status", "--json")).json.alerts).toEqual([]);
  const long = { ...limited, parameters: { retry_after: 600 } };
  expect(await runUnder("getUpdates", long, Infinity)).toHaveLength(1);

  await shell.run("resume");
  expect(await stops()).toEqual([]);
  telegram.say("/pause");
  const blocked = { status: 403, description: "Forbidden: bot was blocked by the user" };
  expect(await runUnder("sendMessage", blocked, Infinity)).toHaveLength(1);
  expect(await stops()).toEqual(["pause"]);

  const files = readdirSync(directory, { withFileTypes: true }).filter((it) => it.isFile());
  const kept = files.map(({ name }) => readFileSync(join(directory, name), "latin1")).join();
  expect(kept).toContain("HTTP 403");
  expect(printed + kept + telegram.texts.join()).not.toContain("secretMarker");
});

test("a chat that hangs holds up no waking, and a run beside the schedule leaves it the bot", async () => {
  const { agent, open, telegram, startSchedule, hear, events } = await setUpChat(chain);
  telegram.fault = () => "hang";
  const end = startSchedule();
  await expect
    .poll(async () => (await agent.history.list())[0]?.outcome, { timeout: 20_000 })
    .toBeTruthy();
  await end();

  telegram.fault = () => undefined;
  telegram.calls.length = 0;
  startSchedule();
  await expect.poll(() => telegram.calls.length, { timeout: 20_000 }).toBe(2);
  await (await open()).wake({ ifNeeded: true });
  telegram.say("/help");
  await hear(/\/status/);
  expect(JSON.stringify(events)).not.toContain("409");
});
