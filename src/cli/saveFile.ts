import { accessSync, constants, existsSync, mkdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { describeError, RefusalError, UsageError } from "../errors.js";
import { locateStore } from "../networks/agentStore.js";
import type { Settings } from "../settings/load.js";
import { identifyExport } from "../store/archive.js";
import { type Write, writeWhole } from "../utils/writeWhole.js";

type FileFormat = "csv" | "jsonl" | "db" | "html";

/** Where `out` really leads. Only an earlier export is replaced, so never the store or the key. */
export function chooseFile(out: string, format: FileFormat, flag = "--out"): string {
  let file = resolve(out);
  let existing: ReturnType<typeof statSync>;
  try {
    existing = statSync(file, { throwIfNoEntry: false });
    file = existing ? realpathSync(file) : join(realpathSync(dirname(file)), basename(file));
  } catch (error) {
    throw cannotWrite(file, error, flag);
  }
  // SQLite's side files come and go, and it would take ours for its own.
  if (/^tardigrade\.db(-|$)/i.test(basename(file)))
    throw new UsageError(`${file} belongs to the agent's store. Give ${flag} another name.`);
  if (
    existing &&
    !(existing.isFile() && (existing.size === 0 || file.toLowerCase().endsWith(`.${format}`)))
  )
    throw new UsageError(`${file} exists and is not a .${format} file. Give ${flag} another name.`);
  return file;
}

/** Where an HTML report goes. It is checked before the run, which may be long. */
export function chooseReport(
  settings: Settings,
  { report, name, dataset }: { report?: string; name: string; dataset?: string | undefined },
): string {
  // `locateStore` makes DATA_DIR, with the file that keeps git out of it.
  const path = report ?? join(dirname(locateStore({ ...settings, DATABASE_URL: undefined })), name);
  try {
    if (dataset && resolve(dataset) === resolve(path)) throw new Error("it is the dataset");
    mkdirSync(dirname(path), { recursive: true });
    accessSync(existsSync(path) ? path : dirname(path), constants.W_OK);
  } catch (error) {
    throw cannotWrite(path, error, "--report");
  }
  return chooseFile(path, "html", "--report");
}

/** All or nothing: the file that is there goes only once a worthy new one is on the disk. */
export function save(file: string, fill: (write: Write) => Promise<number>): Promise<number> {
  return writeWhole(file, async (write, draft) => {
    const rows = await fill(write);
    if (existsSync(file)) await assertReplaceable(file, { draft, rows });
    return rows;
  }).catch((error) => {
    throw error instanceof Error && "syscall" in error ? cannotWrite(file, error) : error;
  });
}

async function assertReplaceable(
  file: string,
  { draft, rows }: { draft: string; rows: number },
): Promise<void> {
  const advice = "It was kept. Move it, or give --out another name.";
  if (rows === 0 && statSync(file).size > statSync(draft).size)
    throw new RefusalError(`There are no rows to write, and ${file} has some. ${advice}`);
  const [old, next] = [await identifyExport(file), await identifyExport(draft)];
  if (old && old !== next)
    throw new RefusalError(`${file} is the export of another agent. ${advice}`);
}

function cannotWrite(file: string, cause: unknown, flag = "--out"): UsageError {
  return new UsageError(
    `Cannot write ${file} (${describeError(cause)}). Give ${flag} a file in a folder that you can write to.`,
  );
}
