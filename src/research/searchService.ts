import { stripVTControlCharacters } from "node:util";
import type { Excerpt } from "../context.js";
import { NoReplyError, TardigradeError, TransientError } from "../errors.js";
import { fetchText, type HttpRequest } from "../utils/http.js";
import { parseJson } from "../utils/parseJson.js";

export const MAX_RESULTS = 8;
/** Tavily refuses a longer one. */
const MAX_QUERY_LENGTH = 400;
const MAX_URL_LENGTH = 500;
const MAX_REPLY_BYTES = 2_000_000;

export function toQuery(query: string): string {
  const text = toLine(query, MAX_QUERY_LENGTH);
  if (!text) throw new TardigradeError("The search query is empty. Give some words to look for.");
  return text;
}

/** `body` is `undefined` unless it is JSON. Errors never quote the URL. */
export async function askService(
  url: URL,
  { service, ...request }: { service: string } & Omit<HttpRequest, "maxBytes">,
): Promise<{ status: number; body: unknown; headers: Headers }> {
  try {
    const { response, text } = await fetchText(url, { ...request, maxBytes: MAX_REPLY_BYTES });
    return { status: response.status, body: parseJson(text), headers: response.headers };
  } catch (error) {
    request.signal?.throwIfAborted();
    const isLate = error instanceof NoReplyError;
    if (error instanceof TardigradeError && !isLate)
      throw new TardigradeError(`${service} failed: ${error.message}.`);
    const fault = isLate ? `did not answer in ${request.seconds} s` : "could not be reached";
    throw new TransientError(`${service} ${fault}. Try again later.`);
  }
}

/** The usable ones among a service's results: each page once, as short plain text. */
export function toResults(items: readonly unknown[], dateField: string): Excerpt[] {
  const results = new Map<string, Excerpt>();
  for (const item of items) {
    const fields: Record<string, unknown> = Object(item);
    const url = toWebAddress(fields.url);
    const title = toLine(fields.title, 200);
    const text = toLine(fields.content, 800);
    if (!url || results.has(url) || !(title || text)) continue;
    const date = toDay(fields[dateField]);
    results.set(url, { title, url, text, ...(date && { date }) });
    if (results.size === MAX_RESULTS) break;
  }
  return [...results.values()];
}

/** One line with nothing invisible in it, of at most `limit` characters. */
export function toLine(value: unknown, limit: number): string {
  if (typeof value !== "string") return "";
  return stripVTControlCharacters(value)
    .replace(/(?!\s)[\p{Cc}\p{Cf}]/gu, "")
    .replace(/\s+/g, " ")
    .trim()
    .slice(0, limit)
    .replace(/\p{Cs}/gu, "");
}

function toWebAddress(value: unknown): string | undefined {
  if (typeof value !== "string" || !URL.canParse(value)) return undefined;
  const { protocol, href } = new URL(value);
  return /^https?:$/.test(protocol) && href.length <= MAX_URL_LENGTH ? href : undefined;
}

function toDay(value: unknown): string | undefined {
  if (typeof value !== "string") return undefined;
  // SearXNG's times have no zone, so parsing them would shift the day by ours.
  const day = /^\d{4}-\d\d-\d\d/.exec(value)?.[0];
  const time = Date.parse(day ?? value);
  return Number.isNaN(time) ? undefined : new Date(time).toISOString().slice(0, 10);
}
