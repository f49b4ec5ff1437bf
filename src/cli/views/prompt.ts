import { structuredPatch } from "diff";
import type { PromptVersion } from "../../context.js";
import type { Screen } from "../output.js";
import { indent } from "./layout.js";

export type PromptChange = { before: PromptVersion; after: PromptVersion };

/** Changed lines marked `-` and `+`, with two lines around them. Empty when the texts are equal. */
export function diffPrompts({ before, after }: PromptChange): string {
  const lines = ({ text }: PromptVersion) => `${text.replace(/\n$/, "")}\n`;
  const { hunks } = structuredPatch("", "", lines(before), lines(after), "", "", { context: 2 });
  return hunks.map((hunk) => hunk.lines.join("\n")).join("\n …\n");
}

export function viewPromptChange(change: PromptChange, { paint }: Screen): string {
  const [from, to] = [change.before.version, change.after.version];
  const title = `${paint("bold", "Prompt")}, version ${from === to ? to : `${from} → ${to}`}`;
  const diff = diffPrompts(change)
    .replace(/^-.*/gm, (line) => paint("red", line))
    .replace(/^\+.*/gm, (line) => paint("green", line));
  return diff ? `${title}\n${indent(diff)}` : `${title}: no change.`;
}
