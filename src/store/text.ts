/** Postgres refuses NUL, SQLite cuts a text there, and neither keeps half of a surrogate pair. */
export function toStorable(text: string): string {
  return text.replaceAll("\0", "\uFFFD").replace(/\p{Surrogate}/gu, "\uFFFD");
}

/** Both databases bind every value through this. */
export function toColumnValue(value: unknown): unknown {
  return typeof value === "string" ? toStorable(value) : (value ?? null);
}
