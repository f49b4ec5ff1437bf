import { RefusalError } from "../errors.js";

/** In characters: about 1,000 tokens, which every request carries. */
const MAX_LENGTH = 4000;
/** A prompt up to this long, as every birth prompt is, holds little to lose. */
const SHORT_LENGTH = 500;

/** Refuses a text that is no prompt, or that a database would not give back as it went in. */
export function assertStorable(text: string): void {
  if (!text.trim()) throw new RefusalError("The prompt cannot be empty. Give its whole new text.");
  if (text.includes("\0") || /\p{Surrogate}/u.test(text))
    throw new RefusalError("The prompt holds a NUL or a broken character. Give plain UTF-8 text.");
  if (text.length > MAX_LENGTH) {
    throw new RefusalError(
      `The prompt would be ${text.length} characters, and the limit is ${MAX_LENGTH}. Cut at least ${text.length - MAX_LENGTH}.`,
    );
  }
}

export function dropsMost(before: string, after: string): boolean {
  return before.length > SHORT_LENGTH && after.trim().length < before.trim().length / 2;
}

export function replaceOnce(
  text: string,
  { find, replace }: { find: string; replace: string },
): string {
  if (find === "") {
    const isSeparate = replace === "" || text.endsWith("\n") || replace.startsWith("\n");
    return isSeparate ? text + replace : `${text}\n${replace}`;
  }
  const start = text.indexOf(find);
  if (start < 0) {
    throw new RefusalError(
      "That text is not in your own prompt. Copy find exactly from GetMyCurrentSystemPrompt, or leave it empty to add a line.",
    );
  }
  if (start !== text.lastIndexOf(find))
    throw new RefusalError("That text is in your prompt more than once. Give a longer find.");
  return text.slice(0, start) + replace + text.slice(start + find.length);
}
