import { unescape as percentDecode } from "node:querystring";
import { NoReplyError, TardigradeError } from "../errors.js";
import { startDeadline } from "./deadline.js";
import { proxiedFetch } from "./proxy.js";

export type HttpRequest = {
  headers?: Record<string, string>;
  /** Makes it a POST. */
  json?: object | undefined;
  /** For the whole reply. */
  seconds: number;
  maxBytes: number;
  signal?: AbortSignal | undefined;
  /** Default false: a redirect would carry the request to a host that the operator did not name. */
  followsRedirects?: boolean;
};

/** One bounded request, with a reply of any status. Throws `NoReplyError` once its time is up. */
export async function fetchText(
  address: string | URL,
  { json, headers, seconds, maxBytes, signal, followsRedirects }: HttpRequest,
): Promise<{ response: Response; text: string }> {
  const { url, headers: login } = splitLogin(address);
  // On Node 20, an `AbortSignal.timeout` within `AbortSignal.any` can be collected before it fires.
  const deadline = startDeadline(seconds, signal);
  try {
    const response = await proxiedFetch(url, {
      ...(json && { method: "POST", body: JSON.stringify(json) }),
      headers: { ...(json && { "content-type": "application/json" }), ...login, ...headers },
      redirect: followsRedirects ? "follow" : "manual",
      signal: deadline.signal,
    });
    return { response, text: await readBody(response, { maxBytes }) };
  } catch (error) {
    signal?.throwIfAborted();
    throw deadline.signal.aborted ? new NoReplyError("no reply in time") : error;
  } finally {
    deadline.release();
  }
}

/** Moves a URL's login into a header, since `fetch` refuses a URL that has one. */
export function splitLogin(address: string | URL): { url: URL; headers: Record<string, string> } {
  const url = new URL(address);
  if (!url.username && !url.password) return { url, headers: {} };
  const login = Buffer.from(percentDecode(`${url.username}:${url.password}`));
  url.username = url.password = "";
  return { url, headers: { authorization: `Basic ${login.toString("base64")}` } };
}

/** A response's text. Refuses, without reading on, as soon as it passes `maxBytes`. */
export async function readBody(
  response: Response,
  { maxBytes }: { maxBytes: number },
): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > maxBytes)
      throw new TardigradeError(`the reply is over the limit of ${maxBytes} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString("utf8");
}

/** The milliseconds that a `Retry-After` asks for, in seconds or by a date. 0 if it asks for none. */
export function readRetryAfter(value: string | null | undefined): number {
  return Math.max(0, Number(value) * 1000 || Date.parse(value ?? "") - Date.now() || 0);
}

/** Where a redirect from `from` leads, with "…" for each part of that address that may be a key. */
export function describeRedirect(
  { status, headers }: Pick<Response, "status" | "headers">,
  from: URL | string,
): string | undefined {
  const location = headers.get("location");
  if (status < 300 || status > 399 || !location || !URL.canParse(location, `${from}`))
    return undefined;
  const { protocol, host, pathname, search } = new URL(location, from);
  const isWord = (part: string) => /^([a-z]{1,10}([-_][a-z]{1,10})?|v?\d{0,5})$/.test(part);
  const path = pathname.split("/").map((part) => (isWord(part) ? part : "…"));
  return `${protocol}//${host}${path.join("/")}${search && "?…"}`.slice(0, 200);
}
