import { stripVTControlCharacters } from "node:util";
import { decodeBuffer } from "encoding-sniffer";
import type { Excerpt } from "../context.js";
import { TardigradeError } from "../errors.js";
import { type FetchOptions, fetchPage, HTML } from "./fetchPage.js";
import { mainTextJob } from "./mainTextJob.js";
import { runInWorker } from "./runInWorker.js";
import { toLine } from "./searchService.js";

const MAX_TEXT_CHARS = 50_000;
/** In seconds. */
const PARSE_TIMEOUT = 5;

/** The main text of an HTML page, or plain text and JSON as they are. `url` is where it ended. */
export async function readPage(address: string, options: FetchOptions): Promise<Excerpt> {
  const { url, contentType, body } = await fetchPage(address, options);
  const isHtml = HTML.test(contentType);
  const input = decodeBuffer(body, {
    transportLayerEncodingLabel: /charset=["']?([\w:-]+)/.exec(contentType)?.[1] ?? "",
    defaultEncoding: "utf-8",
    // Enough for a byte order mark, and in HTML for the tag that names a charset.
    maxBytes: isHtml ? 2048 : 3,
  });
  if (!isHtml) return { title: "", url, text: tidy(input) };

  const { signal } = options;
  const ending = await runInWorker(mainTextJob, { input, timeout: PARSE_TIMEOUT, signal });
  if ("exceeded" in ending)
    throw new TardigradeError(`The page takes too much ${ending.exceeded} to read. Try another.`);
  const { title, text } = ending.output;
  const date = ending.output.date?.match(/^\d{4}-\d\d-\d\d/)?.[0];
  return { title: toLine(title, 200), url, text: tidy(text), ...(date && { date }) };
}

function tidy(text: string): string {
  const visible = stripVTControlCharacters(text.slice(0, MAX_TEXT_CHARS))
    .replace(/\r\n?|[\u2028\u2029]/g, "\n")
    .replace(/(?![\n\t])[\p{Cc}\p{Cf}\p{Cs}]/gu, "");
  return text.length > MAX_TEXT_CHARS ? `${visible}…` : visible;
}
