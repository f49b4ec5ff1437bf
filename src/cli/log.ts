import { appendFileSync, mkdirSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { pino } from "pino";
import { describeError } from "../errors.js";
import type { Output } from "./output.js";
import { mapStrings, toJson } from "./plain.js";

/**
 * Writes events as JSON Lines to `log.jsonl` in `directory`. A file that reaches `maxBytes`
 * (default 5 MB) becomes `log.1.jsonl`, replacing the one before.
 */
export function createLog(
  output: Pick<Output, "scrub" | "warn">,
  { directory, maxBytes = 5_000_000 }: { directory: string; maxBytes?: number },
): (event: { type: string }) => void {
  const path = join(directory, "log.jsonl");
  let hasWarned = false;

  function write(line: string): void {
    try {
      mkdirSync(directory, { recursive: true, mode: 0o700 });
      const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
      if (size >= maxBytes) renameSync(path, join(directory, "log.1.jsonl"));
      appendFileSync(path, line, { mode: 0o600 });
    } catch (error) {
      // The store has the full trace, so a waking is worth more than its log.
      if (!hasWarned) output.warn(`Going on without a log: ${describeError(error)}`);
      hasWarned = true;
    }
  }

  const logger = pino(
    { base: { pid: process.pid }, timestamp: pino.stdTimeFunctions.isoTime },
    { write },
  );
  return (event) => {
    const level = ["alert", "error"].includes(event.type) ? "warn" : "info";
    logger[level](JSON.parse(toJson(mapStrings(event, output.scrub))));
  };
}
