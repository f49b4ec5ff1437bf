import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createShell } from "./shell.js";

test.each([
  [["statsu"], "not a command"],
  [["run", "--bogus"], "unknown option"],
  [["history", "--limit", "0"], "whole number"],
  [["prompt", "rollback", "last"], "whole number"],
  [["prompt", "set", "no-such-file.md"], "no such file"],
  [["chain", "--port", "70000"], "whole number"],
])("%j is bad usage", async (args, message) => {
  const { code, json } = await createShell().run("--json", ...args);
  expect(json).toEqual({ ok: false, error: expect.stringContaining(message) });
  expect(code).toBe(2);
});

test("help needs no valid settings, and the rest do", async () => {
  const { run } = createShell("MAX_BET_XDAI=0,5");
  expect(await run("--help")).toMatchObject({ code: 0, stdout: expect.stringContaining("chain") });
  expect(await run("status")).toMatchObject({ code: 2, stderr: expect.stringContaining("0,5") });
});

test("functions lists the families that are on", async () => {
  const { json } = await createShell("FUNCTIONS=core,math").run("functions", "--json");
  expect(json).toContainEqual(expect.objectContaining({ name: "Sum", effect: "read" }));
  expect(json).not.toContainEqual(expect.objectContaining({ name: "BuyYes" }));
});

test("the prompt is set, compared, rolled back and frozen", async () => {
  const { folder, run } = createShell();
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
