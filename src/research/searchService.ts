import { stripVTControlCharacters } from "node:util";
import type { Excerpt } from "../context.js";
import { TardigradeError, TransientError } from "../errors.js";
import { parseJson } from "../utils/parseJson.js";
import { proxiedFetch } from "../utils/proxy.js";
import { readBody } from "../utils/readBody.js";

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

/** One bounded request. `body` is `undefined` unless it is JSON. Errors never quote the URL. */
export async function askService(
  url: URL,
  options: { service: string; init: RequestInit; timeout: number; signal: AbortSignal | undefined },
): Promise<{ status: number; body: unknown; headers: Headers }> {
  const { service, init, timeout, signal } = options;
  const deadline = AbortSignal.timeout(timeout * 1000);
  try {
    const response = await proxiedFetch(url, {
      ...init,
      // A redirect would carry the query to a host that the operator did not name.
      redirect: "manual",
      signal: signal ? AbortSignal.any([signal, deadline]) : deadline,
    });
    const text = await readBody(response, { maxBytes: MAX_REPLY_BYTES });
    return { status: response.status, body: parseJson(text), headers: response.headers };
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof TardigradeError)
      throw new TardigradeError(`${service} failed: ${error.message}.`);
    const fault = deadline.aborted ? `did not answer in ${timeout} s` : "could not be reached";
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
