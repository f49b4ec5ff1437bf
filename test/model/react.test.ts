import { createLlm, type Judge, parseSettings, runTask } from "tardigrade-agent";
import { expect, test } from "vitest";
import { Sum } from "../engine/fixtures.js";
import { modelEnv } from "./server.js";

const task = "What is 1200 plus 34?";

async function connect(protocol: string) {
  const llm = await createLlm(parseSettings({ ...modelEnv, LLM_PROTOCOL: protocol }));
  if (!llm) throw new Error("Set OPENAI_BASE_URL and MODEL.");
  return llm;
}

test("a small task gets a usable reply under ReAct", async () => {
  const { brain } = await connect("react");
  const result = await runTask({ brain, functions: [Sum], task, budget: { steps: 3 } });
  for (const step of result.steps) console.log(step.function, step.args, step.output, step.text);
  console.log(`${result.outcome}: ${result.answer ?? result.reason}`);
  expect(result.outcome).not.toBe("failed");
  // Under ReAct a model may answer so easy a question with no call.
  expect(result.outcome === "answered" || result.steps.some(({ ok }) => ok)).toBe(true);
});

test("the judge gives verdicts that can be read", async () => {
  const judge: Judge = (await connect("react")).judge(task);
  const call = { function: "Sum", args: { a: 1200, b: 34 }, ms: 0, error: 0.1, precision: 0.5 };
  const steps = [{ ...call, ok: true, output: "1234", data: 1234 }];
  // Whether they are right is the model's merit, so that is printed and not asserted.
  for (const answer of ["1234", "77"]) {
    const verdict = await judge({
      answer,
      steps,
      signal: new AbortController().signal,
      addUsage() {},
    });
    console.log(`judge on ${answer}, where 1234 is right:`, verdict);
    expect(verdict.critique).not.toBe("");
  }
});
