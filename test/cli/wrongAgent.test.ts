import { exec } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { parseSettings } from "../../src/index.js";
import { beginWaking } from "../../src/memory/history/recorder.js";
import { locateStore, openAgentStore } from "../../src/networks/agentStore.js";
import { createFixture } from "../support/agent.js";
import { useChain } from "../support/chain.js";
import { createTempFolder } from "../support/cli.js";
import { isOnPostgres } from "../support/postgres.js";
import { FRIEND } from "../wallet/fixture.js";
import { createShell } from "./shell.js";

const chain = useChain();

function useNewHome() {
  const { HOME } = process.env;
  process.env.HOME = createTempFolder();
  onTestFinished(() => {
    process.env.HOME = HOME;
  });
}

const NEED_AN_AGENT = [
  ...["status", "history", "files", "forecasters", "rules", "prompt", "export"],
  ...["export --format jsonl", "tell --list", "tell Wait", "prompt freeze", "rules retire tides"],
  ...["pause", "resume", "resume --key-is-safe", "withdraw", "withdraw --dry-run", "forgive-debt"],
];

test("where there is no agent, commands say where they looked, and make nothing", async () => {
  useNewHome();
  const { run, folder } = createShell();
  for (const command of [...NEED_AN_AGENT, "digest", "backup"]) {
    const { code, stderr } = await run(...command.split(" "));
    expect(code, command).not.toBe(0);
    expect(stderr).toContain(join(folder, ".tardigrade", "tardigrade.db"));
  }
  expect(readdirSync(folder)).toEqual([".env"]);
});

test("a mistyped name is refused, with the command for the agent that is there", async () => {
  useNewHome();
  const shell = createShell({ ...(await createFixture(chain)).env, AGENT_NAME: "ada" });
  await shell.run("adopt");
  expect((await shell.run("pause")).code).toBe(0);
  shell.env.AGENT_NAME = "adda";
  for (const command of [...NEED_AN_AGENT, "run", "call GetBalance()"]) {
    const { code, stderr } = await shell.run(...command.split(" "));
    expect([command, code]).toEqual([command, 1]);
    expect(stderr).toMatch(/no agent "adda".*AGENT_NAME=ada npm run agent/s);
  }
  expect((await shell.run("status", "--all", "--json")).json).toMatchObject([{ name: "ada" }]);
});

test("an agent in this store is suggested before another folder's wallet", async () => {
  useNewHome();
  await createShell((await createFixture(chain)).env).run("adopt");
  const shell = createShell({ AGENT_NAME: "ada" });
  const settings = parseSettings({
    AGENT_NAME: "ada",
    DATA_DIR: join(shell.folder, ".tardigrade"),
  });
  const store = await openAgentStore(settings, {
    location: locateStore(settings),
    address: FRIEND,
  });
  onTestFinished(store.close);
  await beginWaking(store, { brain: "scripted", task: undefined, promptVersion: 1 });
  expect((await shell.run("verdict")).stdout).toContain("until its first waking has ended");

  shell.env.AGENT_NAME = "adda";
  expect((await shell.run("verdict")).stderr).toMatch(/"ada" on local.*The live wallet/s);
});

test("an agent that was only billed for a check takes no orders", async () => {
  useNewHome();
  const { env, address } = await createFixture(chain);
  const settings = parseSettings(env);
  await (await openAgentStore(settings, { location: locateStore(settings), address })).close();
  expect((await createShell(env).run("pause")).code).toBe(1);
});

test("with the key alone, withdraw still gets the money out", async () => {
  useNewHome();
  const { env } = await createFixture(chain, { env: { OPERATOR_ADDRESS: FRIEND } });
  expect(Number((await createShell(env).run("withdraw", "--json")).json.sent)).toBeGreaterThan(9);
});

test.skipIf(isOnPostgres)(
  "a command that is suggested works as printed, in another folder",
  async () => {
    useNewHome();
    const right = createShell({ ...(await createFixture(chain)).env, AGENT_NAME: "ada" });
    const isPaused = async () => (await right.run("status", "--json")).json.paused;
    await right.run("adopt");
    const wrong = createShell();
    const { PATH, HOME } = process.env;
    const env = { PATH, HOME, npm_config_update_notifier: "false" };
    const follow = (advice: string) =>
      promisify(exec)(/`(.*?)`/.exec(advice)?.[1] ?? "false", { cwd: wrong.folder, env });

    await follow((await wrong.run("pause")).stderr);
    expect(await isPaused()).toBe(true);
    const { stdout } = await right.run("status");
    const { stops } = (await right.run("status", "--json")).json;
    expect(stdout).toContain(`\`${stops[0].command}\``);
    await follow(stdout);
    expect(await isPaused()).toBe(false);
  },
);
