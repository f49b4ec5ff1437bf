import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

const NAMES = ["OPENAI_BASE_URL", "OPENAI_API_KEY", "MODEL", "LLM_PRICE_INPUT", "LLM_PRICE_OUTPUT"];
const REPLY_LIMITS = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
/** Room for one call. A small model that rambles would otherwise take minutes over a reply. */
const REPLY_TOKENS = Number(process.env.REPLY_TOKENS || 48);

/** The only settings taken from the environment. The chain and the wallet are the test's own. */
const given: Record<string, string> = Object.fromEntries(
  NAMES.map((name) => [name, process.env[name] ?? ""]),
);

function send(path: string, body: object): Promise<Response> {
  const { OPENAI_BASE_URL = "", OPENAI_API_KEY } = given;
  return fetch(OPENAI_BASE_URL.replace(/\/+$/, "") + path, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      ...(OPENAI_API_KEY && { authorization: `Bearer ${OPENAI_API_KEY}` }),
    },
    body: JSON.stringify(body),
  });
}

/** The model's settings for one test, by way of a relay that lowers the limit on a reply. */
export async function connectModel(replyTokens = REPLY_TOKENS): Promise<Record<string, string>> {
  const relay = createServer(async (request, response) => {
    try {
      const body = (await json(request)) as Record<string, unknown>;
      for (const name of REPLY_LIMITS) if (name in body) body[name] = replyTokens;
      const reply = await send(request.url ?? "", body);
      const text = await reply.text();
      response.writeHead(reply.status, { "content-type": "application/json" }).end(text);
    } catch (error) {
      response.writeHead(502).end(JSON.stringify({ error: String(error) }));
    }
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void relay.close().closeAllConnections());
  const { port } = relay.address() as AddressInfo;
  return { ...given, OPENAI_BASE_URL: `http://127.0.0.1:${port}`, LLM_SECONDS: "300" };
}

/** Asks with an empty request, which a server that has the API rejects without billing. */
export async function hasResponses(): Promise<boolean> {
  return ![404, 405, 501].includes((await send("/responses", {})).status);
}
