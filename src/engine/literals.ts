import { UsageError } from "../errors.js";

/** A place in a text. Readers move `at` past what they read. */
export type Cursor = { readonly text: string; at: number };

const MAX_DEPTH = 20;
const QUOTES = ['"""', "'''", '"', "'", "“"];
const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t", b: "\b", f: "\f", "\n": "" };
const WORDS = new Map<string, unknown>(
  Object.entries({ true: true, True: true, false: false, False: false, null: null, None: null }),
);

/** Reads the arguments after `Name(`: a list, or a record whose positional keys are "0", "1", … */
export function readArguments(cursor: Cursor): unknown[] | Record<string, unknown> {
  const positional: unknown[] = [];
  const named = new Map<string, unknown>();
  readItems(cursor, ")", () => {
    const name = take(cursor, /([A-Za-z_]\w*)\s*(?:=(?!=)|:(?=[\s"']))/y)?.[1];
    const value = readValue(cursor);
    if (name !== undefined) setOnce(named, name, value);
    else if (named.size === 0) positional.push(value);
    else throw new UsageError("A value follows a named argument. Write decimals with a point.");
  });
  if (named.size === 0 && positional.length > 0) return positional;
  return Object.fromEntries([...positional.entries(), ...named]);
}

/**
 * Reads one JSON or Python literal, and evaluates nothing. A bare word is a string, and so is a
 * number that a double would not print back digit for digit: amounts must never be rounded.
 */
export function readValue(cursor: Cursor, depth = 0): unknown {
  if (depth > MAX_DEPTH) throw new UsageError("The arguments are nested too deeply.");
  if (take(cursor, /\s*\[/y)) {
    const list: unknown[] = [];
    readItems(cursor, "]", () => list.push(readValue(cursor, depth + 1)));
    return list;
  }
  if (take(cursor, /\s*\{/y)) {
    const record = new Map<string, unknown>();
    readItems(cursor, "}", () => {
      const key = readString(cursor) ?? take(cursor, /[A-Za-z_]\w*/y)?.[0];
      if (key === undefined || !take(cursor, /\s*:/y)) throw expected(cursor, '"name": value');
      setOnce(record, key, readValue(cursor, depth + 1));
    });
    return Object.fromEntries(record);
  }
  take(cursor, /\s*/y);
  const text = readString(cursor);
  if (text !== undefined) return text;
  const word = take(cursor, /[^,()[\]{}"'\n]+/y)?.[0].trim();
  if (!word) throw expected(cursor, "a value");
  if (WORDS.has(word)) return WORDS.get(word);
  return /^-?[\d.]+$/.test(word) && String(Number(word)) === word ? Number(word) : word;
}

function readItems(cursor: Cursor, close: string, readItem: () => void): void {
  for (let separated = true; ; separated = take(cursor, /\s*,/y) !== undefined) {
    take(cursor, /\s*/y);
    if (cursor.text[cursor.at] === close) break;
    if (!separated) throw expected(cursor, `"," or "${close}"`);
    readItem();
  }
  cursor.at++;
}

function readString(cursor: Cursor): string | undefined {
  const { text } = cursor;
  const open = QUOTES.find((quote) => text.startsWith(quote, cursor.at));
  if (!open) return undefined;
  const close = open === "“" ? "”" : open;
  let value = "";
  cursor.at += open.length;
  while (!text.startsWith(close, cursor.at)) {
    if (cursor.at >= text.length) throw expected(cursor, `a closing ${close}`);
    const code = take(cursor, /\\(u[\da-fA-F]{4}|[nrtbf\n\\/"'])/y)?.[1];
    if (code === undefined) value += text[cursor.at++];
    else if (code.length > 1) value += String.fromCharCode(Number.parseInt(code.slice(1), 16));
    else value += ESCAPES[code] ?? code;
  }
  cursor.at += close.length;
  return value;
}

function take(cursor: Cursor, sticky: RegExp): RegExpExecArray | undefined {
  sticky.lastIndex = cursor.at;
  const match = sticky.exec(cursor.text) ?? undefined;
  if (match) cursor.at = sticky.lastIndex;
  return match;
}

function setOnce(record: Map<string, unknown>, key: string, value: unknown): void {
  if (record.has(key)) throw new UsageError(`"${key}" is given twice.`);
  record.set(key, value);
}

function expected({ text, at }: Cursor, what: string): UsageError {
  if (at >= text.length) return new UsageError(`The call is cut off: expected ${what}.`);
  return new UsageError(
    `Expected ${what} at \`${text.slice(at, at + 20)}\`. Put text in quotes, and do not nest calls.`,
  );
}
