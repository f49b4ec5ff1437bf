import { createLlm, type Judge, parseSettings } from "tardigrade-agent";
import { expect, test } from "vitest";
import { connectModel } from "./server.js";

const task = "What is 1200 plus 34?";

async function connect() {
  const llm = await createLlm(parseSettings(await connectModel()));
  if (!llm) throw new Error("Set OPENAI_BASE_URL and MODEL.");
  return llm;
}

test("the judge gives verdicts that can be read", async () => {
  const judge: Judge = (await connect()).judge(task);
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
