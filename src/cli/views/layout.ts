import { stripVTControlCharacters } from "node:util";
import { shorten } from "../../utils/shorten.js";
import type { Screen } from "../output.js";

/** Rows in aligned columns. The last column may be any length. */
export function table(rows: string[][]): string {
  const size = (cell = "") => stripVTControlCharacters(cell).length;
  const widths = rows.reduce<number[]>(
    (widest, row) => row.map((cell, column) => Math.max(size(cell), widest[column] ?? 0)),
    [],
  );
  const pad = (cell: string, column: number) =>
    cell + " ".repeat((widths[column] ?? 0) - size(cell));
  return rows.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}

/** The same, under the names of the columns. */
export function listing(heads: string[], rows: string[][], paint: Screen["paint"]): string {
  return table([heads.map((head) => paint("dim", head)), ...rows]);
}

export function indent(text: string, prefix = "  "): string {
  return text.replace(/^(?=.)/gm, prefix);
}

/** One line of at most `width` characters. */
export function clip(text: string, width: number): string {
  return shorten(text.replace(/\s+/g, " ").trim(), width);
}

/** The parts that are there, with an empty line between them. */
export function sections(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}
