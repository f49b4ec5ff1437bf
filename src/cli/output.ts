import { styleText } from "node:util";
import { mapStrings, toJson, toPrintable } from "./plain.js";

type Stream = { write(text: string): unknown; isTTY?: boolean; columns?: number };

/** What a view knows of where its text goes. */
export type Screen = {
  width: number;
  paint(style: Parameters<typeof styleText>[0], text: string): string;
};

/** Words data for a person. Its strings arrive scrubbed and printable, so it may cut and colour. */
export type Renderer<T> = (data: T, screen: Screen) => string | undefined;

export type Output = {
  /**
   * The command's one result: JSON with `--json`, on one line if `compact`, else its view. One that
   * is `verbatim` is stored text, in which no command is spelt out.
   */
  print<T>(data: T, view: Renderer<T>, options?: { compact?: boolean; verbatim?: boolean }): void;
  /** Progress, which goes to standard error with `--json` or as an `aside`. */
  show<T>(data: T, view: Renderer<T>, options?: { aside?: boolean }): void;
  warn(text: string): void;
  fail(error: string): void;
  /** Replaced once the settings, and so the secrets, are known. */
  scrub: (text: string) => string;
  /** Spells the commands in all that is printed as they have to be typed. Replaced likewise. */
  advise: (text: string) => string;
};

/** The one way out to the terminal. */
export function createOutput(options: { json: boolean; stdout: Stream; stderr: Stream }): Output {
  const { json, stdout, stderr } = options;
  let hasDocument = false;

  function draw<T>(stream: Stream, data: T, view: Renderer<T>, advise = output.advise): void {
    const safe = mapStrings(data, (text) => output.scrub(toPrintable(text)));
    const text = view(safe, describeScreen(stream));
    if (text !== undefined) stream.write(`${advise(text)}\n`);
  }

  function writeDocument(data: unknown, indent: number): void {
    if (!hasDocument) stdout.write(`${toJson(mapStrings(data, output.scrub), indent)}\n`);
    hasDocument = true;
  }

  const output: Output = {
    scrub: (text) => text,
    advise: (text) => text,
    print(data, view, { compact, verbatim } = {}) {
      const advise = verbatim ? (text: string) => text : output.advise;
      const spell = (text: string, field?: string) =>
        field === "command" ? advise(`\`${text}\``).slice(1, -1) : advise(text);
      if (json) writeDocument(mapStrings(data, spell), compact ? 0 : 2);
      else draw(stdout, data, view, advise);
    },
    show: (data, view, { aside } = {}) => draw(json || aside ? stderr : stdout, data, view),
    warn: (text) => draw(stderr, text, (safe, { paint }) => paint("yellow", safe)),
    fail(text) {
      const error = output.advise(text);
      draw(stderr, error, (safe, { paint }) => `${paint(["red", "bold"], "Error:")} ${safe}`);
      if (json) writeDocument({ ok: false, error }, 2);
    },
  };
  return output;
}

function describeScreen({ isTTY, columns }: Stream): Screen {
  const hasColour = isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  return {
    width: Math.max(60, Math.min(columns || 100, 140)),
    paint: (style, text) => (hasColour ? styleText(style, text, { validateStream: false }) : text),
  };
}
