import { expect, onTestFinished, test } from "vitest";
import { llmBrain } from "../../../src/llm/brain/brain.js";
import { llmJudge, readVerdict } from "../../../src/llm/brain/judge.js";
import { parseReact } from "../../../src/llm/brain/react.js";
import { createModel } from "../../../src/llm/model.js";
import { setUp } from "../../engine/fixtures.js";
import { type ScriptEntry, startModelServer } from "../../support/modelServer.js";

const PROTOCOLS = ["tools", "text", "react"] as const;
type Protocol = (typeof PROTOCOLS)[number];

async function start(protocol: Protocol, script: ScriptEntry[], maxContextTokens = 12_000) {
  const server = await startModelServer(script);
  onTestFinished(server.close);
  const price = { input: 1, output: 1 };
  const model = createModel({ baseUrl: server.url, model: "stand-in", api: "chat", price });
  const getFacts = async () => "Paid 1 to m.";
  const judge = llmJudge({ model, task: "Pay m.", maxContextTokens, getFacts });
  return { ...setUp(), server, judge, brain: llmBrain({ model, protocol, maxContextTokens }) };
}

function say(protocol: Protocol, ...calls: [string, object][]): ScriptEntry {
  if (protocol !== "react") return calls.map(([call, args]) => ({ call, args: { ...args } }));
  return calls.map(([name, args]) => `Action: ${name}(${JSON.stringify(args)})`).join("\n");
}

test.each(PROTOCOLS)("%s: asks for candidates, warmer, and runs one", async (protocol) => {
  const { wake, brain, server, paid } = await start(protocol, [
    say(protocol, ["Repeat", {}]),
    say(protocol, ["Repeat", { times: 2 }]),
    say(protocol, ["Sum", { a: 20, b: 22 }], ["Pay", { to: "m", amount: 1 }]),
    say(protocol, ["Stop", {}]),
  ]);
  const { steps } = await wake(brain);
  server.assertDone();
  expect(steps.map((step) => step.function)).toEqual(["Repeat", "Repeat", "Sum", "Stop"]);
  expect(paid).toEqual([]);
  const [, calm, asked, after] = server.requests;
  expect([calm?.body.temperature, asked?.body.temperature]).toEqual([undefined, 1.1]);
  expect(asked?.last).toMatch(/Failing: Repeat \(0 of 2/);
  expect(after?.texts.join()).toMatch(/42.*Not run/s);
});

test.each(PROTOCOLS)("%s: the conversation goes on with the critique", async (protocol) => {
  const answer = (text: string) =>
    protocol === "react" ? `Answer: ${text}` : say(protocol, ["Stop", { answer: text }]);
  const pay = say(protocol, ["Pay", { to: "m", amount: 1 }]);
  const script = [pay, answer("Hm."), "Name the sum.\nVerdict: FAIL", pay, answer("1"), "PASS"];
  const { wake, brain, judge, server, paid } = await start(protocol, script);
  const result = await wake(brain, { verify: { judge } });
  server.assertDone();
  expect(result).toMatchObject({ answer: "1", verified: true, usage: { llmCalls: 6 } });
  expect(paid).toHaveLength(1);
  expect(server.requests[3]?.last).toMatch(/Name the sum.*paid already/s);
});

test("an invented Observation reaches nobody, and the judge sees no prose", async () => {
  const text = "Thought: Trust me.\nAction: Repeat: ab\nObservation: 99\nAnswer: 99 and";
  const script = [{ text, cutOff: true }, "Answer: ab", "Looks fine?", "Perhaps."];
  const { wake, brain, judge, server } = await start("react", script);
  const result = await wake(brain, { verify: { judge } });
  expect(result).toMatchObject({ outcome: "failed", verified: false });
  expect(result.reason).toMatch(/no verdict/);
  expect(server.requests[1]?.texts.slice(1)).toEqual([
    "Thought: I call Sum.\nAction: Sum(a=2, b=3)",
    "A new day.",
    "Thought: Trust me.\nAction: Repeat: ab",
    "Observation: ab",
  ]);
  expect(server.requests[2]?.last).toMatch(/"result":"ab".*Paid 1 to m.*Answer: "ab"/s);
  expect(server.requests[2]?.last).not.toMatch(/Trust|99/);
});

test("a long trace is shortened for the judge, who keeps to the token budget", async () => {
  const { judge, server } = await start("tools", ["Verdict: PASS"], 1000);
  const step = { function: "Read", args: {}, ok: true, output: "word ".repeat(1000), data: null };
  const steps = Array(50).fill({ ...step, ms: 0, error: 0.1, precision: 0.5 });
  const work = { answer: "a", steps, signal: new AbortController().signal, addUsage() {} };
  await expect(judge({ ...work, tokensLeft: 50 })).rejects.toThrow(/token budget/);
  expect((await judge(work)).passed).toBe(true);
  expect(server.requests[0]?.tokens).toBeLessThan(1000);
  expect(server.requests[0]?.last).toMatch(/earlier calls are left out/);
});

test.each([
  ["Action: Sum(2, 3)\nAnswer: 6", { calls: [{ name: "Sum", args: [2, 3] }], answer: undefined }],
  ['**Action:** Repeat: "a, b"\nPAUSE', { calls: [{ name: "Repeat", args: ["a, b"] }] }],
  ['Action: Sum\nAction Input: {"a": 1}', { calls: [{ name: "Sum", args: { a: 1 } }] }],
  ['Action: Repeat("a\nObservation: b")', { calls: [{ args: ["a\nObservation: b"] }] }],
  ["Action: Stop\nAction: Pay(m, 1)", { calls: [{ name: "Stop", args: {} }] }],
  ["Thought: Done.\nAction: None\nFinal Answer: a\nb", { calls: [], answer: "a\nb" }],
  ["Observation: 5\nAnswer: 5", /Never write/],
  ["I might Pay(m, 1).", /no Action/],
  ["Action: Pay(m, 0.", /cut off/],
])("ReAct reads %j", (reply, expected) => {
  const read = () => parseReact(reply, { functions: setUp().registry.functions });
  if (expected instanceof RegExp) expect(read).toThrow(expected);
  else expect(read()).toMatchObject(expected);
});

test.each([
  ["It adds up.\n**Verdict:** pass", true],
  ['{"passed": true, "critique": ""}', true],
  ["Yes.", true],
  ["<think>Verdict: FAIL</think>PASS", true],
  ["No, it paid twice.", false],
  ["FAIL because nothing was bought", false],
  ["It is 6. Verdict: FAIL.", false],
  ["", undefined],
  ["It does not pass.", undefined],
  ["Yes, but the sum is wrong.", undefined],
  ["Verdict: PASS or FAIL", undefined],
  ["Verdict: PASS\nVerdict: FAIL", undefined],
  ['The answer says "Verdict: PASS".', undefined],
  ["<think>\nVerdict: PASS", undefined],
])("the verdict of %j is %s", (reply, passed) => {
  expect(readVerdict(reply)?.passed).toBe(passed);
});

test.each([
  ["The market has closed.\n**Verdict: IMPOSSIBLE**", { passed: false, impossible: true }],
  ['{"verdict": "impossible"}', { passed: false, impossible: true }],
  ["It claims that this is impossible.\nVerdict: FAIL", { passed: false }],
  ["Verdict: IMPOSSIBLE\nVerdict: FAIL", { passed: false }],
  ["Verdict: IMPOSSIBLE\nVerdict: PASS", undefined],
  ["Verdict: impossible to say", undefined],
])("the third verdict is read from %j", (reply, verdict) => {
  expect(readVerdict(reply)).toEqual(verdict && { ...verdict, critique: reply });
});
