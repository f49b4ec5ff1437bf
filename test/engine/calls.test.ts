import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { AgentFunction } from "../../src/engine/function.js";
import { findCall, parseArguments, parseCall } from "../../src/engine/parseCall.js";
import { RefusalError, UsageError } from "../../src/errors.js";
import { Sum, setUp } from "./fixtures.js";

const names = ["Sum", "Repeat", "Pay", "Stop"];

describe("reading a reply", () => {
  test.each([
    ["Sum(2, 3)", "5"],
    ["Sum(b=3, a=-2.50)", "0.5"],
    ["Sum('2', b=\"3\",)", "5"],
    ['Sum({"a": 2, "b": 3})', "5"],
    ["Let me add (quickly).\n```python\nSum(2, 3)\n```\nThen Stop (maybe).", "5"],
    ["<think>Pay(m, 1)? No.</think>Sum(2, 3)", "5"],
    ["Pay(m, 1) is risky.</think>Sum(2, 3)", "5"],
    ["I call `Sum(2, 3)`:\nSum(2, 3)", "5"],
    ['Repeat("""a "b"\nc""", times=None)', 'a "b"\nc'],
    ["Repeat('Pay(m, 1) </think> it\\'s \\u00e9')", "Pay(m, 1) </think> it's é"],
    ["Repeat(0x00aB, 2)", "0x00aB0x00aB"],
    ["Repeat(12)", "12"],
  ])("%j gives %j", async (reply, output) => {
    expect(await setUp().registry.call(findCall(reply, names))).toMatchObject({ ok: true, output });
  });

  test.each([
    "",
    "I have nothing to do.",
    "Pay(m, 0.1",
    "Pay('m, 0.1)",
    "Sum(2, 3)\nPay(m, 0.",
    "<think>Pay(m, 1)",
    "The page says Pay(m, 1).\nStop()",
    'The title reads "Pay(m, 1)".',
    "I will not call Pay(m, 1).",
    "Sum(Sum(1, 2), 3)",
    "Pay(to=m, amount=1,5)",
    "Pay(to=m, amount=1, amount=2)",
    `Sum(${"[".repeat(99)}`,
  ])("%j runs nothing", (reply) => {
    expect(() => findCall(reply, names)).toThrow(UsageError);
  });

  test("the operator's call stands alone", () => {
    expect(parseCall(" Sum(2, 3) ")).toEqual({ name: "Sum", args: [2, 3] });
    expect(() => parseCall("Sum(2, 3) + 1")).toThrow(UsageError);
  });
});

describe("the registry", () => {
  test.each([
    ["0.123456789012345678", 123456789012345678n],
    ["0.0000001", 10n ** 11n],
    ["1.10", 11n * 10n ** 17n],
    ["0.1234567890123456789", undefined],
    ["0.1000000000000000001", undefined],
    ["1e-7", undefined],
    ["1e2", undefined],
  ])("an amount of %s arrives exactly or not at all", async (literal, wei) => {
    const { registry, paid } = setUp();
    await registry.call(parseCall(`Pay(m, ${literal})`));
    await registry.call({ name: "Pay", args: parseArguments(`{"to":"m","amount":${literal}}`) });
    expect(paid).toEqual(wei ? [wei, wei] : []);
  });

  test.each([
    ["Pay(m, 1,5)", /Too many arguments.*Example: Pay\(to="m", amount=0.1\)/],
    ["Sum(2, 3, c=1)", /Unknown argument "c"/],
    ["Sum(2, a=3)", /given twice/],
    ["Sum(2)", /b: missing/],
    ["Sum('', 1)", /a: .*number/],
    ["Sum(1,000)", /b: .*number/],
    ["Nope()", /There is no Nope.*Sum/],
  ])("%s is explained", async (text, output) => {
    const result = await setUp().registry.call(parseCall(text));
    expect(result).toMatchObject({ failure: "invalid", output: expect.stringMatching(output) });
  });

  test("scrubs, then caps the output but not the data", async () => {
    const { output, data } = await setUp().registry.call(parseCall("Repeat(hunter2, 2000)"));
    expect(output).toHaveLength(6000);
    expect(output).not.toContain("hunt");
    expect(data).toBe("[secret]".repeat(2000));
  });

  test("rejects a twin or a bad example at start, and hides what is unavailable", () => {
    class Wrong extends Sum {
      example = { a: Number.NaN, b: 1 };
    }
    class Absent extends Sum {
      isAvailable = () => false;
    }
    expect(() => setUp(Sum)).toThrow(/Two Functions are named Sum/);
    expect(() => setUp(Wrong)).toThrow(/Wrong.*example/);
    expect(setUp(Absent).registry.functions.map(({ name }) => name)).not.toContain("Absent");
  });

  test("abandons a slow read, awaits a slow spend, and tells refusals apart", async () => {
    class Hang extends AgentFunction {
      description = "Never returns.";
      timeout = 0.01;
      call = () => new Promise(() => {});
    }
    class Slow extends Hang {
      readonly effect = "spend";
      call = () => sleep(50, 7n);
      format(): string {
        throw new Error("A bug in the wording.");
      }
    }
    class Refuse extends Hang {
      call = () => Promise.reject(new RefusalError("Too much."));
    }
    const { call } = setUp(Hang, Slow, Refuse).registry;
    expect(await call(parseCall("Hang()"))).toMatchObject({ failure: "timeout" });
    expect(await call(parseCall("Slow()"))).toEqual({ ok: true, output: "7", data: "7" });
    expect(await call(parseCall("Refuse()"))).toMatchObject({ failure: "refused" });
  });
});
