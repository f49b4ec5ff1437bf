import { describe, expect, it } from "vitest";
import { runCode } from "../../src/research/runCode.js";

const run = (code: string) => runCode(code, { timeout: 60 });

describe.concurrent("runCode", () => {
  it("returns logs and the settled last value, and has no way out", async () => {
    const code = `console.log("a", { b: 1n }, await 2, new Set([3]));
      Promise.resolve([typeof process, typeof require, typeof fetch, typeof std].join())`;
    expect(await run(code)).toEqual({
      logs: ['a {"b":"1"} 2 [3]'],
      value: "undefined,undefined,undefined,undefined",
    });
  });

  it("takes a return at the top, and cuts long output", async () => {
    const { logs, value } = await run(
      'for (let i = 0; i < 5e3; i++) console.log(""); return "a".repeat(1e6)',
    );
    expect(logs).toHaveLength(2501);
    expect(logs.at(-1)).toBe("… (cut)");
    expect(value).toBe(`${"a".repeat(2500)}… (cut)`);
  });

  it.each([
    ['console.log("so far"); null.a', /TypeError.*\n.*so far/],
    ["1 +", /SyntaxError/],
    ["new Promise(() => {})", /nothing can settle/],
    ["const f = () => 1 + f(); f()", /stack/],
    ["const all = []; for (;;) all.push({ a: [1], b: {} })", /out of memory/],
    ['"a".repeat(2 ** 29)', /out of memory/],
  ])("fails on %s", async (code, error) => {
    await expect(run(code)).rejects.toThrow(error);
  });

  it.each(["for (;;);", '/(a+)+$/.test("a".repeat(60) + "b")'])("ends %s", async (code) => {
    await expect(runCode(code, { timeout: 0.2 })).rejects.toThrow("limit of 0.2 s");
  });

  it("ends when its signal aborts", async () => {
    const running = runCode("for (;;);", { timeout: 60, signal: AbortSignal.timeout(50) });
    await expect(running).rejects.toMatchObject({ name: "TimeoutError" });
  });
});
