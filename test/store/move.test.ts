import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { FAMILIES } from "../../functions/index.js";
import { createAgent, parseSettings } from "../../src/index.js";
import { exportAgent } from "../../src/setup/exportAgent.js";
import { restoreAgent } from "../../src/setup/restore/restoreAgent.js";
import { describeLocation } from "../../src/store/location.js";
import { openStore } from "../../src/store/store.js";
import { scriptedBrain } from "../../src/testing.js";
import { createFixture, openMarket } from "../support/agent.js";
import { useChain } from "../support/chain.js";
import { createTempFolder } from "../support/cli.js";
import { createDatabase, isOnPostgres } from "../support/postgres.js";

const chain = useChain();

async function exportLines(env) {
  let text = "";
  await exportAgent(parseSettings(env), async (more) => {
    text += more;
  });
  return text.split("\n");
}
async function importLines(env, lines) {
  const file = join(createTempFolder(), "agent.jsonl");
  writeFileSync(file, lines.join("\n"));
  return restoreAgent(parseSettings(env), file, { mode: "import", words: "import" });
}

test("an agent moves to SQLite and back, whole, and its wallet with it", async () => {
  const { address } = await openMarket(chain);
  const fixture = await createFixture(chain, { env: { MAX_DAILY_XDAI: "1" } });
  const calls = [
    `GetKellyBet(${address}, 0.7)`,
    `BuyYes(${address}, 0.8)`,
    `WriteFile("a", "herons wade ü")`,
    `EditMySystemPrompt("", "Wade.")`,
    "Stop()",
  ];
  const old = await fixture.open({ brain: scriptedBrain(calls) });
  await old.wake();
  const lines = await exportLines(fixture.env);
  expect(lines.join()).not.toContain(fixture.key.slice(2));

  const away = { DATA_DIR: createTempFolder(), DATABASE_URL: "" };
  await fixture.open({ env: away });
  await importLines({ ...fixture.env, ...away }, lines);
  const back = {
    DATA_DIR: createTempFolder(),
    DATABASE_URL: isOnPostgres ? await createDatabase() : "",
  };
  await importLines({ ...fixture.env, ...back }, await exportLines({ ...fixture.env, ...away }));
  const sorted = (it) => it.slice(1).sort();
  expect(sorted(await exportLines({ ...fixture.env, ...back }))).toEqual(sorted(lines));

  const moved = await fixture.open({ env: back });
  expect(await moved.status()).toEqual(await old.status());
  expect((await moved.call("Recall('heron')")).output).toContain("wade ü");
  expect((await moved.call(`BuyYes(${address}, 0.3)`)).output).toContain("MAX_DAILY_XDAI");
  await expect(old.call(`BuyYes(${address}, 0.1)`)).rejects.toThrow("belongs to the store");
  await expect(importLines({ ...fixture.env, ...back }, lines)).rejects.toThrow(
    "already has an agent",
  );
});

test("a damaged export is refused with its line, and changes nothing", async () => {
  const fixture = await createFixture(chain);
  await (await fixture.open()).wake();
  const lines = await exportLines(fixture.env);
  const env = { ...fixture.env, AGENT_NAME: "copy" };
  await expect(importLines(env, lines.slice(0, -3))).rejects.toThrow("cut short");
  await expect(importLines(env, lines.with(2, "{"))).rejects.toThrow("Line 3");
  await expect(importLines(env, lines.with(2, '{"table":"leases","row":{}}'))).rejects.toThrow(
    "no table",
  );
  await expect(importLines(env, ["time,account"])).rejects.toThrow("Line 1");
  await expect(exportLines(env)).rejects.toThrow('no agent "copy"');
});

test.skipIf(isOnPostgres)("a local agent takes its world along", async () => {
  const [from, to] = [{ DATA_DIR: createTempFolder() }, { DATA_DIR: createTempFolder() }];
  const open = async (env) => {
    const agent = await createAgent({ settings: parseSettings(env), functions: FAMILIES });
    onTestFinished(agent.close);
    return agent;
  };
  const { status } = await (await open(from)).wake();
  await importLines(to, await exportLines(from));
  expect(await (await open(to)).status()).toMatchObject({
    netWorth: status.netWorth,
    books: status.books,
  });
});

test("a second name on a wallet is refused on a machine that has no record of the first", async () => {
  const fixture = await createFixture(chain);
  await (await fixture.open()).wake();
  const { HOME } = process.env;
  process.env.HOME = createTempFolder();
  onTestFinished(() => {
    process.env.HOME = HOME;
  });
  await expect((await fixture.open({ env: { AGENT_NAME: "twin" } })).wake()).rejects.toThrow(
    'the agent "default"',
  );
});

test.runIf(isOnPostgres)("many processes can make one database at once", async () => {
  const location = await createDatabase();
  const address = "0x0000000000000000000000000000000000000001";
  const stores = await Promise.all(
    [1, 2, 3, 4].map(() => openStore({ location, name: "a", network: "local", address })),
  );
  expect(new Set(stores.map(({ agent }) => agent)).size).toBe(1);
  await Promise.all(stores.map((store) => store.close()));
});

test("a database is named without its login", () => {
  expect(describeLocation("postgresql://me:p@ss/w@DB.example:5432/agents?password=x")).toBe(
    "postgres://db.example/agents",
  );
});
