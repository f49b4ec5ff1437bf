import { expect, test } from "vitest";
import { suspectTheft } from "../../../src/wallet/stops.js";
import { useChain } from "../../support/chain.js";
import { USER } from "../../support/telegram.js";
import { setUpChat } from "./fixture.js";

const chain = useChain();
const secondsAgo = (seconds: number) => ({ date: Math.floor(Date.now() / 1000) - seconds });

test("only the operator's own words in the operator's chat are heard, and before the waking", async () => {
  const env = { TELEGRAM_USER_ID: `${USER}` };
  const { agent, telegram, stops, runWith } = await setUpChat(chain, { chat: -7, env });
  telegram.say("/panic yes", { from: { id: 5 } });
  telegram.say("/panic yes", { chat: { id: -8 } });
  telegram.say("/panic yes", { forward_origin: { type: "hidden_user" } });
  telegram.say("/panic@other_bot yes");
  telegram.say("", { text: undefined, photo: [] });
  for (let i = 0; i < 100; i++) telegram.say("/pause", { from: { id: 6 }, chat: { id: 6 } });
  telegram.say("/Pause@ada_bot");
  expect((await agent.wake()).outcome).toBe("paused");
  expect(telegram.texts.splice(0)).toEqual([expect.stringContaining("Paused")]);
  expect(await stops()).toEqual(["pause"]);

  await agent.resume();
  expect(await runWith()).toBe("");
  expect(await stops()).toEqual([]);
});

test("/resume and /panic need a yes, and /resume lifts only a pause that came before it", async () => {
  const { agent, store, telegram, stops, runWith, nonce } = await setUpChat(chain);
  await agent.pause();
  expect(await runWith("/resume", "/panic")).toMatch(/"\/resume yes".*"\/panic yes"/s);
  telegram.say("/resume yes", secondsAgo(60));
  expect(await runWith()).toContain("paused after you sent");
  expect(await stops()).toEqual(["pause"]);

  await agent.resume();
  await suspectTheft(store);
  telegram.say("/pause", secondsAgo(3600));
  telegram.say("/resume yes", secondsAgo(1800));
  expect(await runWith()).toContain("was not run");
  expect(await stops()).toEqual(["theft", "pause"]);
  expect(await runWith("/resume --key-is-safe", "/resume yes")).toContain("--key-is-safe` lifts");
  expect(await stops()).toEqual(["theft"]);
  expect(await nonce()).toBe(0);
});

test("on a shared bot, an agent says what it missed, and takes only the commands that stop it", async () => {
  const { agent, telegram, stops, runWith } = await setUpChat(chain);
  const other = await setUpChat(chain, { env: telegram.env });
  expect(await runWith("/pause")).toContain("Paused");
  telegram.say("/pause");
  await other.agent.wake({ ifNeeded: true });
  expect(await other.stops()).toEqual(["pause"]);

  const said = await runWith("/tell Bet more.", "/pause");
  expect(said).toMatch(/Paused.*reached only this agent/s);
  expect(said).toMatch(/may have missed this agent/);
  expect(await agent.instructions.list()).toEqual([]);

  // The next runs under cron meet no gap of their own.
  expect(await runWith("/resume yes")).toMatch(/not taken.*resume/);
  expect(await stops()).toEqual(["pause"]);
  expect(await runWith("/panic yes")).toMatch(/Sent 9\.\d+ xDAI.*reached only this agent/s);
  expect(await stops()).toContain("theft");
});

test("a second poller makes a schedule refuse /resume", async () => {
  const { agent, telegram, hear, startSchedule, stops } = await setUpChat(chain);
  await agent.pause();
  let polls = 0;
  const conflict = { status: 409, description: "Conflict: terminated by other getUpdates request" };
  telegram.fault = (method) => (method === "getUpdates" && polls++ === 0 ? conflict : undefined);
  telegram.say("/resume yes");
  startSchedule();
  await hear(/not taken.*resume/);
  expect(await stops()).toEqual(["pause"]);
});
