import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { createLog } from "../../src/cli/log.js";
import { createOutput } from "../../src/cli/output.js";
import { reportFailure } from "../../src/cli/program.js";
import { viewBrain } from "../../src/cli/views/waking.js";
import { BusyError, RefusalError, UsageError } from "../../src/errors.js";
import { createTempFolder } from "../support/cli.js";

function capture({ json = false, isTTY = false } = {}) {
  const printed = { stdout: "", stderr: "" };
  const stream = (name: keyof typeof printed) => ({
    isTTY,
    write(text: string) {
      printed[name] += text;
    },
  });
  const output = createOutput({ json, stdout: stream("stdout"), stderr: stream("stderr") });
  output.scrub = (text) => text.replaceAll("marker", "[secret]");
  return { output, printed };
}

test("JSON is one document, with exact money, null for the unknown and no secret", () => {
  const { output, printed } = capture({ json: true });
  output.show("working", String);
  output.print(
    { wei: [10n ** 19n + 1n, -1n], gone: undefined, at: new Date(0), marker: 1 },
    String,
  );
  output.fail("closing failed");
  expect(JSON.parse(printed.stdout)).toEqual({
    wei: ["10.000000000000000001", "-0.000000000000000001"],
    gone: null,
    at: "1970-01-01T00:00:00.000Z",
    "[secret]": 1,
  });
  expect(printed.stderr).toBe("working\nError: closing failed\n");
});

test("a stranger's text emits no escape sequence, while our own colour reaches a terminal", () => {
  vi.stubEnv("NO_COLOR", "");
  vi.stubEnv("TERM", "xterm");
  onTestFinished(() => void vi.unstubAllEnvs());
  const title = "a\x1b[2J\x1b]0;x\x07\x9b31m\r\b\u202e mar\x00ker";
  for (const [isTTY, expected] of [
    [true, "\x1b[1ma [secret]\x1b[22m\n"],
    [false, "a [secret]\n"],
  ] as const) {
    const { output, printed } = capture({ isTTY });
    output.print({ title }, (data, { paint }) => paint("bold", data.title));
    expect(printed.stdout).toBe(expected);
  }

  const { output, printed } = capture({ json: true });
  output.print(title, String);
  expect(printed.stdout).toMatch(/^[ -~]+\n$/);
  expect(JSON.parse(printed.stdout)).toBe(title);
});

test.each([
  [new RefusalError("marker"), 1],
  [new UsageError("marker"), 2],
  [new BusyError("marker"), 3],
])("%o exits with %i", (error, code) => {
  const { output, printed } = capture({ json: true });
  expect(reportFailure(output, error)).toBe(code);
  expect(JSON.parse(printed.stdout)).toEqual({ ok: false, error: "[secret]" });
});

test("the log is scrubbed JSON Lines of bounded size", () => {
  const directory = createTempFolder();
  const log = createLog(capture().output, { directory, maxBytes: 1000 });
  const event = { type: "upkeep", text: "marker", cost: 10n ** 17n };
  for (let i = 0; i < 100; i++) log(event);

  expect(readdirSync(directory).sort()).toEqual(["log.1.jsonl", "log.jsonl"]);
  expect(statSync(join(directory, "log.1.jsonl")).size).toBeLessThan(1200);
  for (const line of readFileSync(join(directory, "log.jsonl"), "utf8").trim().split("\n"))
    expect(JSON.parse(line)).toMatchObject({ type: "upkeep", text: "[secret]", cost: "0.1" });
});

test("a log that cannot be written is reported once, and stops nothing", () => {
  const directory = join(createTempFolder(), "file");
  writeFileSync(directory, "");
  const { output, printed } = capture();
  const log = createLog(output, { directory });
  log({ type: "notice" });
  log({ type: "notice" });
  expect(printed.stderr.match(/without a log/g)).toHaveLength(1);
});

test("rules that trade on a model's forecasts do not claim that no LLM is running", () => {
  const { output, printed } = capture();
  output.show({ brain: "reflex", model: "oracle" }, viewBrain);
  expect(printed.stdout).toBe("Brain    reflex: plain rules, on forecasts by oracle\n");
});
