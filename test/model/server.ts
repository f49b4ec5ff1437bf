const NAMES = [
  "OPENAI_BASE_URL",
  "OPENAI_API_KEY",
  "MODEL",
  "FUNCTIONS",
  "LLM_PRICE_INPUT",
  "LLM_PRICE_OUTPUT",
];

/** The only settings taken from the environment. The chain and the wallet are the test's own. */
export const modelEnv: Record<string, string> = Object.fromEntries(
  NAMES.map((name) => [name, process.env[name] ?? ""]),
);

/** Asks with an empty request, which a server that has the API rejects without billing. */
export async function hasResponses(): Promise<boolean> {
  const { OPENAI_BASE_URL = "", OPENAI_API_KEY } = modelEnv;
  const { status } = await fetch(`${OPENAI_BASE_URL.replace(/\/+$/, "")}/responses`, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      ...(OPENAI_API_KEY && { authorization: `Bearer ${OPENAI_API_KEY}` }),
    },
    body: "{}",
  });
  return ![404, 405, 501].includes(status);
}
