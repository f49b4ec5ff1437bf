import { parse } from "csv-parse/sync";
import { UsageError } from "../../../errors.js";
import type { ExportDays } from "../../../ledger/exportBets.js";
import { exportAgent } from "../../../setup/exportAgent.js";
import type { Write } from "../../../utils/writeWhole.js";
import { type Invocation, readAgentSettings } from "../../invocation.js";
import { chooseFile, save } from "../../saveFile.js";
import { withAgent } from "../../withAgent.js";

/** Without it, Excel reads UTF-8 as the system's code page. */
const BYTE_ORDER_MARK = "\ufeff";

type ExportFormat = "csv" | "bets" | "jsonl";

export async function exportCommand(
  cli: Invocation,
  options: ExportDays & { out?: string | undefined; format?: ExportFormat | undefined },
): Promise<void> {
  const { out, format = out?.toLowerCase().endsWith(".jsonl") ? "jsonl" : "csv" } = options;
  const { from, to } = options;
  if (format !== "bets" && (from ?? to) !== undefined)
    throw new UsageError(
      "--from and --to go with --format bets. The other formats hold everything.",
    );
  const { output } = cli;
  const kind = format === "jsonl" ? "jsonl" : "csv";
  async function run(sink: Write): Promise<number> {
    const write: Write = (text) => {
      cli.signal.throwIfAborted();
      return sink(text);
    };
    if (kind === "jsonl") return exportAgent(await readAgentSettings(cli), write);
    return withAgent(cli, async (agent) => {
      const lines = format === "bets" ? agent.exportBets({ from, to }) : agent.exportBooks();
      let rows = -1;
      for await (const line of lines) {
        rows++;
        await write(output.scrub(line));
      }
      return rows;
    });
  }

  if (out !== undefined) {
    const file = chooseFile(out, kind);
    const rows = await save(file, async (write) => {
      if (kind === "csv") await write(BYTE_ORDER_MARK);
      return run(write);
    });
    return output.print({ file, rows }, (saved) => `Wrote ${saved.rows} rows to ${saved.file}.`);
  }
  let text = "";
  await run(async (more) => {
    text += more;
  });
  const rows =
    kind === "csv"
      ? parse(text, { columns: true, cast: (cell) => cell || null })
      : text
          .trimEnd()
          .split("\n")
          .map((line) => JSON.parse(line));
  output.print({ rows }, () => text.trimEnd(), { verbatim: true });
}
