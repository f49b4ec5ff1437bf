/** At most `length` characters, of which the last is "…" if any were cut. */
export function shorten(text: string, length: number): string {
  if (text.length <= length) return text;
  // Half of an emoji is not valid UTF-8, and some services refuse the whole message for it.
  return `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}
