import { startDeadline } from "../../engine/deadline.js";

const MAX_REPLY_BYTES = 2_000_000;

export type Exchange =
  /** `body` is the parsed JSON, or the text where it is none. */
  | { type: "reply"; status: number; body: unknown; retryAfter: string | null }
  /** The server may have done the work, and may bill it. */
  | { type: "lost"; why: string }
  | { type: "unreachable"; why: string };

type PostOptions = {
  baseUrl: string;
  apiKey: string | undefined;
  /** Seconds for the whole reply, body included. */
  timeout: number;
  signal: AbortSignal | undefined;
};

/** One attempt through the SDK, bounded in time and size. */
export async function post(path: string, body: object, options: PostOptions): Promise<Exchange> {
  const { baseUrl, apiKey, timeout } = options;
  const { OpenAI } = await import("openai");
  const { signal, release } = startDeadline(timeout, options.signal);
  let exchange: Exchange = { type: "unreachable", why: "the request was not sent" };

  // The SDK bounds neither the time nor the size of a body, and adds headers from process.env.
  const boundedFetch: typeof fetch = async (url, init) => {
    const headers = {
      "content-type": "application/json",
      accept: "application/json",
      ...(apiKey && { authorization: `Bearer ${apiKey}` }),
    };
    let response: Response | undefined;
    try {
      response = await fetch(url, { ...init, headers, signal });
      const retryAfter = response.headers.get("retry-after");
      exchange = { type: "reply", status: response.status, body: await read(response), retryAfter };
      return new Response(null, { status: 204 });
    } catch (error) {
      const why = signal.aborted ? `no complete reply in ${timeout} seconds` : explain(error);
      const wasSent = response || signal.aborted || /ECONNRESET|UND_ERR_(SOCKET|HEADERS)/.test(why);
      exchange = { type: wasSent ? "lost" : "unreachable", why };
      throw error;
    }
  };

  try {
    const client = new OpenAI({
      baseURL: baseUrl,
      apiKey: "set by boundedFetch",
      adminAPIKey: null,
      organization: null,
      project: null,
      webhookSecret: null,
      logLevel: "off",
      maxRetries: 0,
      fetch: boundedFetch,
    });
    await client.post(path, { body, signal });
  } catch {
    // `exchange` says what went wrong, and more exactly than the SDK's error.
  } finally {
    release();
  }
  return exchange;
}

async function read(response: Response): Promise<unknown> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > MAX_REPLY_BYTES) throw new Error(`a reply of more than ${MAX_REPLY_BYTES} bytes`);
    chunks.push(chunk);
  }
  const text = Buffer.concat(chunks).toString();
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function explain(error: unknown): string {
  const { message, cause } = error as Error & { cause?: { code?: string } };
  return cause?.code ?? message;
}
