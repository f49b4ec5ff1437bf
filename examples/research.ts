// An agent searches a small library about a fictional island, and writes a report file.
import { existsSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  AgentFunction,
  type Args,
  createLlm,
  loadSettings,
  RefusalError,
  ruleBrain,
  runTask,
  z,
} from "tardigrade-agent";

const LIBRARY = new Map([
  ["Harbour log", "The ferry to Moss Island sailed on 301 days last year. Fog stopped it on 52."],
  ["Council minutes", "A second ferry with radar is ordered, and should sail from next May."],
  ["Garden notes", "The pear trees on the south slope bore twice as much as the year before."],
]);
const path = join(mkdtempSync(join(tmpdir(), "research-")), "report.md");

class Search extends AgentFunction {
  description = "The titles of the documents that hold any of these words.";
  parameters = z.object({ words: z.string() });
  example = { words: "pear harvest" };

  call({ words }: Args<this>) {
    const wanted = words.toLowerCase().match(/\w{3,}/g) ?? [];
    const matches = (text: string) => wanted.some((word) => text.toLowerCase().includes(word));
    return [...LIBRARY].filter(([, text]) => matches(text)).map(([title]) => title);
  }
}

class Read extends AgentFunction {
  description = "The text of one document.";
  parameters = z.object({ title: z.string() });
  example = { title: "Garden notes" };

  call({ title }: Args<this>) {
    if (!LIBRARY.has(title)) throw new RefusalError("No such document. Use a title from Search.");
    return LIBRARY.get(title);
  }
}

class WriteReport extends AgentFunction {
  description = "Save the report, in Markdown.";
  parameters = z.object({ text: z.string().min(1) });
  example = { text: "# Pears" };
  readonly effect = "write";

  call({ text }: Args<this>) {
    writeFileSync(path, `${text}\n`);
  }
}

const librarian = ruleBrain("librarian", function* () {
  const titles = (yield { name: "Search", args: ["ferry"] }).data as string[];
  const lines = ["# The Moss Island ferry", ""];
  for (const title of titles) {
    const { output } = yield { name: "Read", args: [title] };
    lines.push(`- ${output} (${title})`);
  }
  yield { name: "WriteReport", args: [lines.join("\n")] };
  return `The report cites ${titles.length} sources.`;
});

const task = "How reliable is the Moss Island ferry? Write a report that names its sources.";
const llm = await createLlm(loadSettings());
const { outcome, answer, reason } = await runTask({
  brain: llm?.brain ?? librarian,
  functions: [Search, Read, WriteReport],
  task,
  judge: llm?.judge(task),
});
console.log(`${outcome}: ${answer ?? reason ?? "done"}`);
console.log(existsSync(path) ? path : "No report was written.");
