import { randomBytes } from "node:crypto";
import { realpathSync, statSync } from "node:fs";
import { rename, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { parse } from "csv-parse/sync";
import { describeError, UsageError } from "../../errors.js";
import type { Invocation } from "../invocation.js";
import { withAgent } from "../withAgent.js";

/** Without it, Excel reads UTF-8 as the system's code page. */
const BYTE_ORDER_MARK = "\ufeff";

export async function exportCommand(
  cli: Invocation,
  { out }: { out?: string | undefined },
): Promise<void> {
  const { output } = cli;
  const file = out === undefined ? undefined : chooseFile(out);
  await withAgent(cli, async (agent) => {
    let rows = -1;
    async function* readLines() {
      for await (const line of agent.exportBooks()) {
        cli.signal.throwIfAborted();
        rows++;
        yield output.scrub(line);
      }
    }

    if (file) {
      await save(file, readLines());
      return output.print({ file, rows }, (saved) => `Wrote ${saved.rows} rows to ${saved.file}.`);
    }
    let csv = "";
    for await (const line of readLines()) csv += line;
    output.print({ rows: parse(csv, { columns: true, cast: (cell) => cell || null }) }, () =>
      csv.trimEnd(),
    );
  });
}

/** Where `out` really leads. Only a CSV file is replaced, so never the store or the key. */
function chooseFile(out: string): string {
  let file = resolve(out);
  let existing: ReturnType<typeof statSync>;
  try {
    existing = statSync(file, { throwIfNoEntry: false });
    file = existing ? realpathSync(file) : join(realpathSync(dirname(file)), basename(file));
  } catch (error) {
    throw cannotWrite(file, error);
  }
  // SQLite's side files come and go, and it would take ours for its own.
  if (/^tardigrade\.db(-|$)/i.test(basename(file)))
    throw new UsageError(`${file} belongs to the agent's store. Give --out another name.`);
  if (existing && !(existing.isFile() && (existing.size === 0 || /\.csv$/i.test(file))))
    throw new UsageError(`${file} exists and is not a CSV file. Give --out another name.`);
  return file;
}

/** All or nothing: a failure leaves an earlier export as it was. */
async function save(file: string, lines: AsyncIterable<string>): Promise<void> {
  const draft = `${file}.${randomBytes(4).toString("hex")}.tmp`;
  async function* content() {
    yield BYTE_ORDER_MARK;
    yield* lines;
  }
  try {
    await writeFile(draft, content(), { flag: "wx" });
    await rename(draft, file);
  } catch (error) {
    await rm(draft, { force: true });
    throw error instanceof Error && "syscall" in error ? cannotWrite(file, error) : error;
  }
}

function cannotWrite(file: string, cause: unknown): UsageError {
  return new UsageError(
    `Cannot write ${file} (${describeError(cause)}). Give --out a file in a folder that you can write to.`,
  );
}
