import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createShell } from "./shell.js";

test.each([
  [["statsu"], "not a command"],
  [["run", "--bogus"], "unknown option"],
  [["history", "--limit", "0"], "whole number"],
  [["prompt", "rollback", "last"], "whole number"],
  [["prompt", "set", "no-such-file.md"], "no such file"],
  [["simulate", "--balance", "0,5"], "plain decimal"],
  [["simulate", "--strategy", "moon"], "no strategy"],
  [["import", "no-such-file.jsonl"], "Cannot read"],
  [["chain", "--port", "70000"], "whole number"],
])("%j is bad usage", async (args, message) => {
  const { code, json } = await createShell().run("--json", ...args);
  expect(json).toEqual({ ok: false, error: expect.stringContaining(message) });
  expect(code).toBe(2);
});

test("a report replaces neither the settings file nor its own dataset", async () => {
  const { run, envFile, folder } = createShell("MAX_BET_XDAI=0.5");
  const dataset = join(folder, "markets.html");
  writeFileSync(dataset, "question");
  for (const file of [envFile, dataset]) {
    const before = readFileSync(file, "utf8");
    const { code, stderr } = await run("backtest", "--dataset", dataset, "--report", file);
    expect([code, readFileSync(file, "utf8")]).toEqual([2, before]);
    expect(stderr).toContain("Give --report");
  }
});

test("help needs no valid settings, and the rest do", async () => {
  const { run } = createShell("MAX_BET_XDAI=0,5");
  expect(await run("--help")).toMatchObject({ code: 0, stdout: expect.stringContaining("chain") });
  expect(await run("status")).toMatchObject({ code: 2, stderr: expect.stringContaining("0,5") });
});

test("help lists the commands in groups", async () => {
  const { stdout } = await createShell().run("--help");
  expect(stdout.match(/^\w+(?=:$)/gm)?.join(" ")).toBe(
    "Options Run Look Control Money Backups Try Develop Help",
  );
  expect(stdout).toMatch(/^Money:\n {2}withdraw /m);
});

test("functions lists the families that are on", async () => {
  const { json } = await createShell("FUNCTIONS=core,math").run("functions", "--json");
  expect(json).toContainEqual(expect.objectContaining({ name: "Sum", effect: "read" }));
  expect(json).not.toContainEqual(expect.objectContaining({ name: "BuyYes" }));
  expect((await createShell("FUNCTIONS=maths").run("functions")).stderr).toMatch(/no family/);
});

test("the prompt is set, compared, rolled back and frozen", async () => {
  const { folder, run } = createShell();
  await run("call", "Sum(1, 2)");
  const born = (await run("prompt", "--json")).json;
  const file = join(folder, "prompt.md");
  writeFileSync(file, Buffer.from("\ufeffBet small.\r\nStay alive, café or not.", "utf16le"));

  expect((await run("prompt", "set", file, "--json")).json.version).toBe(born.version + 1);
  expect((await run("prompt", "show")).stdout).toBe("Bet small.\nStay alive, café or not.\n");
  expect((await run("prompt", "diff")).stdout).toContain("+Bet small.");
  await run("prompt", "rollback", String(born.version));
  expect((await run("prompt", "show", "--json")).json.text).toBe(born.text);
  expect((await run("prompt", "history", "--json")).json).toHaveLength(3);
  expect((await run("prompt", "freeze", "--json")).json).toEqual({ frozen: true });
  expect((await run("history", "7")).code).toBe(2);
});

test("a first run says that no LLM is running, and its record can be read back", async () => {
  const { run } = createShell();
  expect((await run("run")).stdout).toMatch(/No LLM is running.*\n.*OPENAI_API_KEY/);
  expect((await run("history")).stdout).toMatch(/1 +\S+ \S+ +stopped +reflex/);
  expect((await run("history", "1")).stdout).toMatch(/Waking 1: stopped.*✓ Bought/s);
  expect((await run("prompt", "history")).stdout).toMatch(/Version 2 +probation +by agent/);

  for (const words of ["why", "forecasters", "digest", "history", "history 1", "verdict"]) {
    expect((await run(...words.split(" "))).stdout, words).toMatch(/^Play money/);
    const [record] = [(await run(...words.split(" "), "--json")).json].flat();
    expect(record, words).toMatchObject({ network: "local", playMoney: true });
  }

  await run("call", 'WriteFile("../notes", "Moss.")');
  expect((await run("files")).stdout).toMatch(/5 +\.\.\/notes/);
  expect((await run("files", "../notes")).stdout).toBe("Moss.\n");
});

test("an agent is exported by one store and imported by another", async () => {
  const [from, to] = [createShell(), createShell()];
  await from.run("call", 'WriteFile("notes", "Moss.")');
  const file = join(from.folder, "agent.jsonl");
  await from.run("export", "--out", file);
  expect((await to.run("import", file)).stdout).toMatch(/^Imported "default" on local/);
  expect((await to.run("files", "notes")).stdout).toBe("Moss.\n");
});
