import { readTextFile } from "../../../utils/readTextFile.js";
import { type Invocation, printReport } from "../../invocation.js";
import { diffPrompts, viewNotes, viewPromptCards, viewPromptChange } from "../../views/prompt.js";
import { withAgent } from "../../withAgent.js";

/** Prints the text alone, so that it can be saved, edited and `set` again. */
export async function show(cli: Invocation, version: number | undefined): Promise<void> {
  const found = await withAgent(cli, ({ prompt }) => prompt.get(version));
  cli.output.show(found.version, (n, { paint }) => paint("dim", `Version ${n}`), { aside: true });
  cli.output.print(found, ({ text }) => text.replace(/\n$/, ""), { verbatim: true });
}

export async function history(cli: Invocation): Promise<void> {
  printReport(cli, await withAgent(cli, ({ prompt }) => prompt.list()), viewPromptCards);
}

export async function notes(cli: Invocation): Promise<void> {
  cli.output.print(await withAgent(cli, ({ prompt }) => prompt.listNotes()), viewNotes);
}

export async function diff(
  cli: Invocation,
  { from, to }: { from: number | undefined; to: number | undefined },
): Promise<void> {
  const change = await withAgent(cli, async ({ prompt }) => {
    const after = await prompt.get(to);
    return { before: await prompt.get(from ?? Math.max(1, after.version - 1)), after };
  });
  cli.output.print({ ...change, diff: diffPrompts(change) }, viewPromptChange);
}

export async function rollback(cli: Invocation, version: number): Promise<void> {
  const stored = await withAgent(cli, ({ prompt }) => prompt.rollback(version));
  cli.output.print(stored, (now) => `Version ${now.version} has the text of version ${version}.`);
}

export async function set(cli: Invocation, file: string): Promise<void> {
  const text = readTextFile(file);
  const stored = await withAgent(cli, ({ prompt }) => prompt.set(text));
  cli.output.print(stored, ({ version }) => `Stored as version ${version}.`);
}

export async function freeze(cli: Invocation, frozen: boolean): Promise<void> {
  await withAgent(cli, ({ prompt }) => prompt.freeze(frozen));
  cli.output.print({ frozen }, () =>
    frozen
      ? "Frozen: the agent cannot rewrite its prompt or its notes."
      : "The agent may rewrite its prompt.",
  );
}
