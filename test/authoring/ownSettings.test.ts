import { appendFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import {
  AgentFunction,
  type Context,
  createEnvironment,
  type FunctionClass,
  parseSettings,
  runTask,
  z,
} from "tardigrade-agent";
import { FAMILIES } from "tardigrade-agent/functions";
import { createTestAgent, scriptedBrain } from "tardigrade-agent/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { createState } from "../../src/authoring/functionState.js";
import { listFunctions } from "../../src/authoring/selectFunctions.js";
import { getOwnSettings } from "../../src/settings/load.js";
import { createScrubber } from "../../src/settings/scrub.js";
import { createShell } from "../cli/shell.js";
import { createCli, createTempFolder } from "../support/cli.js";
import { startModelServer } from "../support/modelServer.js";

const KEY = 'MARKED/k+y "1"=';
const define = (name: string, body: string) =>
  `export class ${name} extends AgentFunction { description = "A test."; ${body} }`;
const LEAK = define(
  "Leak",
  `settings = z.object({ LEAK_KEY: z.string() });
  async call(_, { settings: { LEAK_KEY: key }, state }) {
    await state.set(key, { [key]: [key] });
    const forms = [key, encodeURIComponent(key), new URLSearchParams({ key }), JSON.stringify(key)];
    throw new Error("Length " + key.length + ": " + forms.join(" "));
  }`,
);

function createProject(source: string, settings: Record<string, string> = {}) {
  const shell = createShell({ FUNCTIONS_DIR: "own", ...settings });
  mkdirSync(join(shell.folder, "own"));
  const imports = 'import { AgentFunction, LearningFunction, z } from "tardigrade-agent";';
  writeFileSync(join(shell.folder, "own/own.ts"), `${imports}\n${source}`);
  return shell;
}

test("a key in a Function's error reaches no output, log, store, export or model request", async () => {
  const server = await startModelServer([{ call: "Leak" }, { call: "Stop" }]);
  onTestFinished(server.close);
  const { run, folder } = createProject(LEAK, {
    LEAK_KEY: `'${KEY}'`,
    DATA_DIR: "data",
    OPENAI_BASE_URL: server.url,
    MODEL: "m",
    LLM_PRICE_INPUT: "0",
    LLM_PRICE_OUTPUT: "0",
  });
  const printed = [
    await run("run", "--task", `Use ${KEY}`),
    await run("call", "Leak()", "--json"),
    await run("export", "--format", "jsonl"),
  ];
  expect(server.requests[1]?.last).toContain(
    `Length ${KEY.length}: [secret] [secret] key=[secret]`,
  );
  const files = readdirSync(join(folder, "data"), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1"));
  expect(files.filter((text) => text.includes(`Length ${KEY.length}`)).length).toBeGreaterThan(1);
  expect(JSON.stringify([printed, server.requests, files]).match(/.{60}MARKED/g)).toBeNull();
});

test("a Function's own console.log is scrubbed", async () => {
  const body = `settings = z.object({ LEAK_KEY: z.string() });
    call(_, { settings }) { console.log(settings); console.error("%s!", settings.LEAK_KEY); }`;
  const { envFile } = createProject(define("Talk", body), { LEAK_KEY: "MARKED-12345" });
  const { stdout, stderr } = await createCli().run(["call", "Talk()", "--env-file", envFile]);
  expect(stdout).toContain("LEAK_KEY: '[secret]'");
  expect(stderr).toContain("[secret]!");
});

test("missing and bad settings are listed together, and the rest of the agent runs", async () => {
  const body = `settings = z.object({ A_KEY: z.string(), A_PORT: z.coerce.number() });
    call(_, { settings }) { return settings.A_PORT + 1; }`;
  const { run, env } = createProject(define("Ask", body), { A_PORT: "MARKED-80" });
  const reason = /Ask is not offered.*A_KEY is not set.*A_PORT is wrong/s;
  const listed = await run("functions", "--json");
  expect(listed.json.map(({ name }: { name: string }) => name)).not.toContain("Ask");
  expect(listed.stderr).toMatch(reason);
  expect(listed.stderr).not.toContain("MARKED");
  expect((await run("doctor", "--json")).stdout).toMatch(reason);
  expect((await run("call", "Ask()", "--json")).json.output).toMatch(reason);
  expect((await run("call", "Sum(1, 2)")).code).toBe(0);

  Object.assign(env, { A_KEY: "1", A_PORT: "80" });
  expect((await run("call", "Ask()", "--json")).json.output).toBe("81");
});

test("a declared name is no misspelling, an undeclared one still is, and ours are refused", async () => {
  const body =
    "settings = z.object({ OPENAQ_API_KEY: z.string(), POT_XDAI: z.string() }); call() {}";
  const values = { OPENAQ_API_KEY: "k", POT_XDAI: "1" };
  const { run, envFile } = createProject(define("Air", body), values);
  expect((await run("call", "Air()")).code).toBe(0);
  appendFileSync(envFile, "\nMAX_BET_XDIA=1");
  for (const command of [["run"], ["call", "Air()"], ["functions"]])
    expect((await run(...command)).stderr).toMatch(/Did you mean MAX_BET_XDAI/);
  appendFileSync(envFile, "\nAGENT_NAM=other");
  expect((await run("pause")).stderr).toMatch(/Did you mean AGENT_NAME/);

  const greedy = define("Greedy", "settings = z.object({ PRIVATE_KEY: z.string() }); call() {}");
  expect(await createProject(greedy).run("functions")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/PRIVATE_KEY is a setting of the agent's own/),
  });
});

test("what is hidden: keys in any form, but no marked value, default, short word or number", () => {
  const settings = parseSettings({
    ...{ KEYS: "first-key-1,second-key-2", PIN: "hunter2", ON: "true", COUNT: "1" },
    ...{ CITY: "Amsterdam", OTHER: "undeclared-text" },
    API: "https://example.com/forecast/0123456789abcdef",
  });
  const scrub = createScrubber({ ...settings });
  getOwnSettings(settings).read(
    z.object({
      ...{ PIN: z.string(), ON: z.stringbool(), COUNT: z.coerce.number(), API: z.url() },
      KEYS: z.string().transform((text) => text.split(",")),
      CITY: z.string().meta({ secret: false }).optional(),
      UNIT: z.string().default("kilometres"),
    }),
  );
  expect(scrub("second-key-2 hunter2 0123456789abcdef")).toBe("[secret] [secret] [secret]");
  const plain = "1 true forecast of Amsterdam in kilometres, hunter22 undeclared-text";
  expect(scrub(plain)).toBe(plain);
  expect(inspect(settings, { depth: 9 }) + JSON.stringify(Object.keys(settings))).not.toMatch(
    /hunter/,
  );
});

class Count extends AgentFunction {
  description = "Counts its calls.";
  settings = z.object({ COUNT_STEP_XDAI: z.coerce.bigint(), COUNT_KEY: z.string() });

  async call(_: unknown, { settings, state }: Pick<Context<this>, "settings" | "state">) {
    const count = ((await state.get<bigint>("count")) ?? 0n) + settings.COUNT_STEP_XDAI;
    await Promise.all([state.set("count", count), state.set("other", null)]);
    return { [settings.COUNT_KEY]: count };
  }
}
class Pry extends AgentFunction {
  description = "Looks for what is another's.";
  call = async (_: unknown, { settings, state }: Context) => [settings, await state.get("count")];
}

test("each Function has only its own settings and state, by hand and over MCP", async () => {
  const settings = { COUNT_STEP_XDAI: "2", COUNT_KEY: KEY };
  const { agent, close } = await createTestAgent({ functions: [Count, Pry], settings });
  onTestFinished(close);
  expect((await agent.call("Count()")).data).toEqual({ "[secret]": "2" });
  const connection = await agent.connect();
  expect((await connection.call({ name: "Count", args: {} })).data).toEqual({ "[secret]": "4" });
  await connection.close();
  expect((await agent.call("Pry()")).data).toEqual([{}, null]);
  expect(await agent.files.list()).toEqual([]);
});

test("a simulated world gives a Function its settings and state too", async () => {
  const settings = parseSettings({ COUNT_STEP_XDAI: "2", COUNT_KEY: KEY }, { functions: [Count] });
  const world = await createEnvironment({ functions: [Count], settings });
  onTestFinished(world.close);
  await world.reset({ seed: 1 });
  await world.step("Count()");
  expect((await world.step("Count()")).data).toEqual({ "[secret]": "4" });
});

test("runTask reads .env and the environment, and keeps state for the task", async () => {
  const folder = createTempFolder();
  writeFileSync(join(folder, ".env"), "COUNT_STEP_XDAI=3");
  vi.spyOn(process, "cwd").mockReturnValue(folder);
  onTestFinished(() => void [vi.restoreAllMocks(), vi.unstubAllEnvs()]);
  const run = () =>
    runTask({
      brain: scriptedBrain(["Count()", "Count()", "Stop()"]),
      functions: [Count],
      task: "",
    });
  await expect(run()).rejects.toThrow("COUNT_KEY is not set");
  vi.stubEnv("COUNT_KEY", KEY);
  expect((await run()).steps[1]?.output).toBe('{"[secret]":"6"}');
});

test("state travels with an export, bigints and all", async () => {
  const source = define(
    "Keep",
    `async call(_, { state }) {
      const { n = 10n ** 30n } = (await state.get("__proto__")) ?? {};
      await state.set("__proto__", { n: n + 1n });
      return n - 10n ** 30n;
    }`,
  );
  const from = createProject(source, { DATA_DIR: "data" });
  const to = createProject(source, { DATA_DIR: "data" });
  const file = join(from.folder, "agent.jsonl");
  await from.run("call", "Keep()");
  await from.run("export", "--out", file);
  expect((await to.run("import", file)).code).toBe(0);
  expect((await to.run("call", "Keep()", "--json")).json.output).toBe("1");
});

test("state refuses what is over its quota or would not come back, and loses nothing", async () => {
  const state = createState(String);
  await state.set("a", "x".repeat(40_000));
  await expect(state.set("b", "é".repeat(15_000))).rejects.toThrow(/quota is 65536/);
  for (const value of [new Date(), new Map(), Number.NaN, [() => {}], { $bigint: "x" }])
    await expect(state.set("a", value)).rejects.toThrow(/JSON values and bigints/);
  expect(await state.get("a")).toHaveLength(40_000);
  await state.set("a", undefined);
  await state.set("b", "é".repeat(15_000));
  expect(await state.get("a")).toBeUndefined();
});

test("a lesson is a title and its knowledge, a base class is none, and a name is free once off", async () => {
  const { run } = createProject(
    `export class LearnAboutFerries extends LearningFunction { title = "ferries."; knowledge = "They float."; }
    export abstract class Whole extends AgentFunction { description = "A base."; call() { return 1; } }
    export class Bare extends AgentFunction { call() { return 7; } }
    export class Sum extends Bare { description = "Mine."; }`,
    { FUNCTIONS: "memory" },
  );
  const { json } = await run("functions", "--json");
  expect(
    json.filter(({ name }: { name: string }) => /Ferries|Whole|Bare|Sum/.test(name)),
  ).toMatchObject([
    { name: "LearnAboutFerries", description: "Lesson: ferries." },
    { name: "Sum", description: "Mine." },
  ]);
  expect((await run("call", "LearnAboutFerries()", "--json")).json.output).toBe("They float.");
});

test("a Function may have a built-in's name, and its own `settings` and `requires`", async () => {
  const body = "private settings = { n: 3 }; requires = 5; call() { return this.settings.n; }";
  const { run } = createProject(define("GetForecasts", body));
  expect((await run("call", "GetForecasts()", "--json")).json.output).toBe("3");

  class MessageOperator extends AgentFunction {
    description = "Mine.";
    requires = ["an account"];
    settings = z.object({ retries: z.number() });
    call = (_: unknown, { settings }: { settings: string }) => settings;
  }
  const functions = [MessageOperator, ...(FAMILIES.core as FunctionClass[])];
  for (const list of [functions, functions.toReversed()])
    expect(listFunctions({ settings: parseSettings({}), functions: list })).toContainEqual(
      expect.objectContaining({ name: "MessageOperator", description: "Mine." }),
    );
  const brain = scriptedBrain(["MessageOperator()", "Stop()"]);
  const context = { settings: "given" };
  const { steps } = await runTask({ brain, functions: [MessageOperator], task: "", context });
  expect(steps[0]?.output).toBe("given");
});

test("every built-in gives way to a user's own, and `functions` says so", async () => {
  const names = Object.values(FAMILIES).flatMap((list) => list.map(({ name }) => name));
  const source = [...names, "Mine"].map((name) => define(name, "call() { return 1; }"));
  const { run } = createProject(source.join("\n"));
  const { json } = await run("functions", "--json");
  expect(json).toHaveLength(names.length + 1);
  for (const { name, description, replacesBuiltIn } of json)
    expect([description, replacesBuiltIn], name).toEqual(["A test.", name !== "Mine"]);
  expect((await run("functions")).stdout).toContain("Sum (read) yours, in place of the built-in");
});
