import { readFileSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { dirname } from "node:path";
import { createLlm, parseSettings, runTask } from "tardigrade-agent";
import { expect, onTestFinished, test, vi } from "vitest";
import { Sum } from "../engine/fixtures.js";
import { startModelServer } from "../support/modelServer.js";

async function run(example: () => Promise<unknown>): Promise<string[]> {
  for (const name of ["OPENAI_API_KEY", "OPENAI_BASE_URL"]) vi.stubEnv(name, undefined);
  // Away from any .env, which might name a paid model.
  vi.spyOn(process, "cwd").mockReturnValue(homedir());
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  try {
    await example();
    return log.mock.calls.map(String);
  } finally {
    vi.restoreAllMocks();
    vi.unstubAllEnvs();
  }
}

test("the grid world's item is collected by the shortest way", async () => {
  const lines = await run(() => import("../../examples/gridWorld.js"));
  expect(lines.filter((line) => line.startsWith("Move"))).toHaveLength(7);
  expect(lines.at(-1)).toBe("answered: I have the item.");
});

test("the research agent writes a report from the sources that matter", async () => {
  const [, path = ""] = await run(() => import("../../examples/research.js"));
  const report = readFileSync(path, "utf8");
  rmSync(dirname(path), { recursive: true });
  expect(report).toMatch(/301 days.*Harbour log.*radar.*Council minutes/s);
  expect(report).not.toMatch(/pear/);
});

test("the self-correcting agent is right, or says that it failed", async () => {
  const random = vi.spyOn(Math, "random").mockReturnValue(0.9);
  const load = async () => {
    for (const draw of [0, 0.9, 0, 0, 0]) random.mockReturnValueOnce(draw);
    await import("../../examples/selfCorrecting.js");
  };
  expect((await run(load)).filter((line) => line.startsWith("√")).slice(0, 3)).toEqual([
    "√1369 answered: 37",
    "√7921 failed: The judge failed attempt 3 of 3. 90 squared is 8100.",
    "√15129 answered: 123",
  ]);
});

test("settings make a brain and a judge for a task", async () => {
  const server = await startModelServer([{ call: "Stop", args: { answer: "5" } }, "Verdict: PASS"]);
  onTestFinished(server.close);
  const prices = { LLM_PRICE_INPUT: "1", LLM_PRICE_OUTPUT: "1" };
  const llm = await createLlm(
    parseSettings({ OPENAI_BASE_URL: server.url, MODEL: "m", ...prices }),
  );
  if (!llm) throw new Error("The settings name a model.");
  const options = { brain: llm.brain, judge: llm.judge("Add."), functions: [Sum], task: "Add." };
  expect(await runTask(options)).toMatchObject({ answer: "5", verified: true });
  await expect(runTask({ ...options, attempts: Number.NaN })).rejects.toThrow(/attempts must be/);
});
