import { shorten } from "../utils/shorten.js";

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A copy that JSON can hold, with bigints as digits and every string and key passed through `scrub`. */
export function toJson(value: unknown, scrub: (text: string) => string = String): unknown {
  try {
    const text = JSON.stringify(value, (_, item: unknown) => {
      if (typeof item === "bigint") return item.toString();
      if (typeof item === "string") return scrub(item);
      if (item instanceof Map || item instanceof Set) return [...item];
      if (!isRecord(item) || Object.keys(item).every((key) => scrub(key) === key)) return item;
      return Object.fromEntries(Object.entries(item).map(([key, it]) => [scrub(key), it]));
    });
    return JSON.parse(text ?? "null");
  } catch {
    return "(a value that JSON cannot hold)";
  }
}

/** At most `limit` characters, the note that says so included. */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const note = ` [cut from ${text.length} characters]`;
  return (shorten(text, Math.max(1, limit - note.length)) + note).slice(0, limit);
}
