import { PassThrough, type Transform } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { RefusalError, TardigradeError, TransientError } from "../errors.js";
import { checkUrl } from "./addresses.js";
import { lookupPublic, requestPage } from "./requestPage.js";

export type FetchOptions = {
  /** Each `host` or `host:port`. They need not be public. */
  allowedHosts: readonly string[];
  /** Seconds for the whole download, redirects included. Default: 10. */
  timeout?: number | undefined;
  signal?: AbortSignal | undefined;
};

type WebPage = { url: string; contentType: string; body: Buffer };

const MAX_REDIRECTS = 5;
const MAX_BYTES = 5_000_000;
const REDIRECTS = [301, 302, 303, 307, 308];
export const HTML: RegExp = /^(text\/html|application\/xhtml\+xml)\s*(;|$)/;
const TEXT = /^(text\/(plain|markdown|csv)|application\/([\w.-]+\+)?json)\s*(;|$)/;

/** Downloads a page of text from a public address. Errors quote nothing that a server said. */
export async function fetchPage(address: string, options: FetchOptions): Promise<WebPage> {
  const { allowedHosts, timeout = 10 } = options;
  const deadline = AbortSignal.timeout(timeout * 1000);
  const signal = options.signal ? AbortSignal.any([options.signal, deadline]) : deadline;
  try {
    let target = checkUrl(address, { allowedHosts });
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const { url, isExempt } = target;
      const lookup = isExempt ? undefined : lookupPublic;
      const { statusCode, headers, body } = await requestPage(url, { lookup, signal });
      const header = (name: string) => [headers[name]].flat()[0] ?? "";
      try {
        if (!header("location") || !REDIRECTS.includes(statusCode)) {
          const contentType = header("content-type").toLowerCase();
          checkResponse(statusCode, contentType);
          const page = decompress(header("content-encoding")).end(await collect(body));
          return { url: url.href, contentType, body: await collect(page) };
        }
        target = checkUrl(header("location"), { base: url, allowedHosts });
      } finally {
        body.destroy();
      }
    }
    throw new TardigradeError(`The page redirects more than ${MAX_REDIRECTS} times. Try another.`);
  } catch (error) {
    options.signal?.throwIfAborted();
    if (error instanceof TardigradeError) throw error;
    if (deadline.aborted)
      throw new TransientError(`The page did not finish loading in ${timeout} s. Try another.`);
    const { code = "no reply" } = error as NodeJS.ErrnoException;
    throw new TransientError(
      `The page could not be loaded (${code}). Check the URL, or try another.`,
    );
  }
}

function checkResponse(status: number, contentType: string): void {
  if (status === 429 || status >= 500)
    throw new TransientError(`The site answered HTTP ${status}. Try later, or try another.`);
  if (status < 200 || status >= 300)
    throw new TardigradeError(`The site answered HTTP ${status}. Try another page.`);
  if (!HTML.test(contentType) && !TEXT.test(contentType))
    throw new RefusalError("The page is not HTML, plain text or JSON. Try one that is.");
}

/** Bounds a page as it is sent, and again as it is decompressed. */
async function collect(source: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of source) {
    size += chunk.length;
    if (size > MAX_BYTES)
      throw new TardigradeError(`The page is over ${MAX_BYTES / 1e6} MB. Try a smaller one.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function decompress(encoding: string): Transform {
  if (/^(identity)?$/i.test(encoding)) return new PassThrough();
  if (/^((x-)?gzip|deflate)$/i.test(encoding)) return createUnzip();
  if (/^br$/i.test(encoding)) return createBrotliDecompress();
  throw new TardigradeError("The page is compressed in an unknown way. Try another.");
}
