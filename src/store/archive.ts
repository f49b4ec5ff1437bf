import { createReadStream } from "node:fs";
import { text as readText } from "node:stream/consumers";
import { DecodeStream } from "encoding-sniffer";
import type { Kysely } from "kysely";
import type { Address } from "viem";
import { z } from "zod";
import { describeError, TardigradeError, UsageError } from "../errors.js";
import { parseJson } from "../utils/parseJson.js";
import type { Write } from "../utils/writeWhole.js";
import { addAgent, findAgent } from "./agents.js";
import type { WorldFiles } from "./backup.js";
import { type Chunk, listAgentTables, readAgent, writeChunk } from "./copyAgent.js";
import { FORMAT } from "./migrate.js";
import type { Tables } from "./schema.js";
import { openDatabase, type Store } from "./store.js";

const header = z.object({
  tardigrade: z.int().min(1),
  agent: z.object({
    id: z.string(),
    name: z.string(),
    network: z.enum(["local", "fork", "paper", "gnosis"]),
    address: z.custom<Address>((it) => /^0x[0-9a-fA-F]{40}$/.test(`${it}`)),
    createdAt: z.int(),
  }),
  files: z.record(z.string().regex(/^\w[\w.-]*$/), z.base64()),
});
const line = z.union([
  z.object({
    table: z.string(),
    row: z.record(z.string(), z.union([z.string(), z.number(), z.null()])),
  }),
  z.object({ rows: z.int() }),
]);

type ArchiveOptions = {
  files?: WorldFiles;
  /** What is written of each chunk. Default: all of it, as it is. */
  pick?(chunk: Chunk): Chunk["rows"];
};

/** One agent as JSON Lines: a header, a line for each row, and their count, which shows a cut. */
export async function writeArchive(
  { db, agent }: Store,
  write: Write,
  { files = {}, pick = ({ rows }) => rows }: ArchiveOptions = {},
): Promise<number> {
  await write(toLine({ tardigrade: FORMAT, agent: await findAgent(db, { id: agent }), files }));
  let count = 0;
  await readAgent(db, {
    agent,
    use(chunk) {
      const lines = pick(chunk).map((row) => toLine({ table: chunk.table, row }));
      count += lines.length;
      return write(lines.join(""));
    },
  });
  await write(toLine({ rows: count }));
  return count;
}

/** In plain ASCII, so that neither a terminal nor our own guard for one changes a character. */
function toLine(value: object): string {
  const toEscape = (it: string) => `\\u${it.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `${JSON.stringify(value).replace(/[^ -~]/g, toEscape)}\n`;
}

/** What tells the agent in the export at `path` from any other. `undefined` if it is no export. */
export async function identifyExport(path: string): Promise<string | undefined> {
  // The rest of the first line may be a whole world.
  const start = await readText(createReadStream(path, { end: 1000 }));
  const [, agent] = /^\{"tardigrade":\d+,"agent":(\{.*?\})/.exec(start) ?? [];
  const { data } = header.shape.agent.safeParse(parseJson(agent ?? ""));
  return data && `${data.address}${data.createdAt}`;
}

/**
 * Makes a store from an export, in the export's own format, so that opening it runs
 * the same migrations as any old store. After an error, what is there is of no use.
 */
export async function loadArchive(file: string, { into }: { into: string }): Promise<WorldFiles> {
  const lines = readLines(file);
  const first = await lines.next();
  if (first.done) throw new Error("It is empty");
  const { tardigrade: format, agent, files } = parseLine(header, first.value);
  if (format > FORMAT) {
    throw new UsageError(
      `This export has format ${format}, and this Tardigrade knows only up to ${FORMAT}. Upgrade Tardigrade.`,
    );
  }
  const database = await openDatabase(into, { format });
  await database
    .transaction()
    .execute(async (db) => loadRows(db, { agent: await addAgent(db, agent), lines }))
    .finally(() => database.destroy());
  return files;
}

type NumberedLine = { number: number; text: string };

async function loadRows(
  db: Kysely<Tables>,
  { agent, lines }: { agent: string; lines: AsyncIterable<NumberedLine> },
): Promise<void> {
  const tables = await listAgentTables(db);
  let count = 0;
  let total: number | undefined;
  for await (const { number, text } of lines) {
    const next = parseLine(line, { number, text });
    if (total !== undefined) throw new Error(`Line ${number} comes after the last line`);
    if ("rows" in next) {
      total = next.rows;
      continue;
    }
    const { table, row } = next;
    if (!tables.includes(table)) throw new Error(`Line ${number}: there is no table "${table}"`);
    await writeChunk(db, { agent, table, rows: [row] }).catch((error) => {
      if (error instanceof TardigradeError) throw error;
      throw new Error(`The row in line ${number} does not fit (${describeError(error)})`);
    });
    count++;
  }
  if (total !== count) throw new Error("It is cut short, or has lost lines");
}

/** A line at a time, since an export can be large. PowerShell's `>` saves it as UTF-16. */
async function* readLines(path: string): AsyncGenerator<NumberedLine, void> {
  const decoded = new DecodeStream({ transportLayerEncodingLabel: "utf-8" });
  createReadStream(path)
    .on("error", (error) => decoded.destroy(error))
    .pipe(decoded);
  let [rest, number] = ["", 1];
  for await (const chunk of decoded) {
    const lines = `${rest}${chunk}`.split("\n");
    rest = lines.pop() ?? "";
    for (const text of lines) {
      if (text.trim()) yield { number, text };
      number++;
    }
  }
  if (rest.trim()) yield { number, text: rest };
}

function parseLine<value>(schema: z.ZodType<value>, { number, text }: NumberedLine): value {
  const { data } = schema.safeParse(parseJson(text));
  if (!data) throw new Error(`Line ${number} is not a line of an export`);
  return data;
}
