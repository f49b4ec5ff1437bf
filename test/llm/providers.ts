// How each provider replies, fails and reports usage. `source` is its documentation; the wording of
// an error, which documentation seldom gives, follows what its users have reported.
import type { Reply } from "../support/modelServer.js";

export type Provider = {
  name: string;
  source: string;
  model: string;
  api?: "responses";
  /** What its assistant's message holds beside the standard fields, and what each tool call does. */
  message?: object;
  call?: object;
  /** 1,000 tokens in, of which `cached` came from the cache, and 500 out with the reasoning. */
  usage: object;
  cached?: number;
  /** In USD. Default: the tokens at the test's price. */
  cost?: number;
  /** Its answer to a request that it does not take. */
  refuse?(body): Reply | false | undefined;
  /** A reply, and what the operator must read for it. */
  failures: [Reply, RegExp][];
};

const error = (status: number, message: string, more = {}): Reply => ({
  status,
  raw: { error: { message, ...more } },
});
const google = (code: number, status: string, message: string, more = {}): Reply => ({
  status: code,
  raw: [{ error: { code, message, status, ...more } }],
});
const xai = (status: number, code: string, error: string): Reply => ({
  status,
  raw: { code, error },
});
const turns = (body) => body.messages.filter(({ role }) => role === "assistant");

const USAGE = { prompt_tokens: 1000, completion_tokens: 500, total_tokens: 1500 };
const CACHED = { prompt_tokens_details: { cached_tokens: 800 } };
const SIGNATURE = { google: { thought_signature: "EoYCCoMC9x/".repeat(800) } };
const DETAILS = [{ type: "reasoning.encrypted", data: "Q2lRQjRl", format: "google-gemini-v1" }];

const OPENAI_FAILURES: Provider["failures"] = [
  [error(401, "Incorrect API key provided.", { code: "invalid_api_key" }), /OPENAI_API_KEY/],
  [error(429, "You exceeded your current quota.", { type: "insufficient_quota" }), /Add credit/],
  [error(429, "Rate limit reached.", { code: "rate_limit_exceeded" }), /reached.*rate limit/],
  [error(404, "The model `x` does not exist.", { code: "model_not_found" }), /Check MODEL/],
  [error(403, "Country, region, or territory not supported"), /machine's country/],
  [error(400, "Too long.", { code: "context_length_exceeded" }), /MAX_CONTEXT_TOKENS/],
];

const openRouter = {
  source: "https://openrouter.ai/docs/use-cases/usage-accounting",
  model: "google/gemini-3-flash-preview",
  message: { reasoning: "Adding.", reasoning_details: DETAILS, refusal: null },
  cached: 800,
  refuse: (body) =>
    turns(body).some((turn) => turn.tool_calls && !turn.reasoning_details) &&
    error(400, "Provider returned error", { code: 400 }),
  failures: [
    [error(402, "Insufficient credits.", { code: 402 }), /Add credit/],
    [error(403, "Key limit exceeded (total limit).", { code: 403 }), /spending limit/],
    [error(403, "Your input was flagged by moderation.", { code: 403 }), /not moderated/],
    [error(404, "No endpoints found that support tool use.", { code: 404 }), /LLM_PROTOCOL=text/],
    [error(200, "Upstream is down.", { code: 502 }), /502, Upstream is down/],
    [
      error(400, "Provider returned error", {
        metadata: { raw: '{"error":{"message":"Your credit balance is too low."}}' },
      }),
      /balance is too low.*Add credit/,
    ],
  ],
} satisfies Partial<Provider>;

export const PROVIDERS: Provider[] = [
  {
    name: "OpenAI, Chat Completions",
    source: "https://platform.openai.com/docs/api-reference/chat",
    model: "gpt-5-mini",
    message: { refusal: null, annotations: [] },
    usage: { ...USAGE, ...CACHED, completion_tokens_details: { reasoning_tokens: 448 } },
    cached: 800,
    refuse: (body) =>
      "max_tokens" in body &&
      error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", {
        param: "max_tokens",
      }),
    failures: OPENAI_FAILURES,
  },
  {
    name: "OpenAI, Responses",
    source: "https://platform.openai.com/docs/api-reference/responses",
    model: "gpt-5-mini",
    api: "responses",
    message: { phase: "commentary" },
    usage: {
      input_tokens: 1000,
      input_tokens_details: { cached_tokens: 800 },
      output_tokens: 500,
      output_tokens_details: { reasoning_tokens: 448 },
      total_tokens: 1500,
    },
    cached: 800,
    refuse({ input }) {
      for (const [i, { type, id, encrypted_content }] of input.entries()) {
        if (type === "reasoning" && !encrypted_content)
          return error(404, `Item with id '${id}' not found. Items are not persisted.`);
        if (type === "reasoning" && !input[i + 1]?.id)
          return error(400, `Item '${id}' was provided without its required following item.`);
        if (type !== "reasoning" && id && !input[i - 1]?.id)
          return error(400, `Item '${id}' was provided without its required 'reasoning' item.`);
      }
      return false;
    },
    failures: OPENAI_FAILURES,
  },
  {
    name: "Anthropic",
    source: "https://platform.claude.com/docs/en/api/openai-sdk",
    model: "claude-haiku-4-5",
    usage: USAGE,
    refuse: (body) =>
      body.messages.some(({ content }) => content?.trim() === "") &&
      error(400, "messages: text content blocks must be non-empty"),
    failures: [
      [
        error(400, "Your credit balance is too low to access the Anthropic API."),
        /low.*Add credit/,
      ],
      [error(400, "You have reached your specified API usage limits."), /spending limit/],
      [error(401, "Invalid Anthropic API Key"), /OPENAI_API_KEY/],
      [error(400, "prompt is too long: 210000 tokens > 200000 maximum"), /MAX_CONTEXT_TOKENS/],
      [error(529, "Overloaded", { type: "overloaded_error" }), /529, Overloaded\.$/],
    ],
  },
  {
    name: "Gemini",
    source: "https://ai.google.dev/gemini-api/docs/thought-signatures",
    model: "gemini-3-flash-preview",
    call: { extra_content: SIGNATURE },
    usage: { ...USAGE, completion_tokens: 20 },
    refuse: (body) =>
      turns(body).some(({ tool_calls }) => tool_calls && !tool_calls[0].extra_content) &&
      google(400, "INVALID_ARGUMENT", "Function call is missing a thought_signature."),
    failures: [
      [google(400, "INVALID_ARGUMENT", "API key not valid."), /not valid.*OPENAI_API_KEY/],
      [google(400, "FAILED_PRECONDITION", "User location is not supported."), /country/],
      [google(404, "NOT_FOUND", "models/x is not found for API version v1main."), /Check MODEL/],
      [
        google(400, "INVALID_ARGUMENT", "The input token count (9) exceeds the maximum allowed."),
        /MAX_CONTEXT_TOKENS/,
      ],
      [
        google(429, "RESOURCE_EXHAUSTED", "You exceeded your current quota.", {
          details: [{ retryDelay: "47s" }],
        }),
        /current quota.*rate limit or quota/,
      ],
    ],
  },
  {
    name: "DeepSeek",
    source: "https://api-docs.deepseek.com/guides/thinking_mode",
    model: "deepseek-flash",
    message: { reasoning_content: "I should add them." },
    usage: { ...USAGE, prompt_cache_hit_tokens: 800, prompt_cache_miss_tokens: 200 },
    cached: 800,
    refuse(body) {
      if (body.tool_choice === "required")
        return error(400, "Thinking mode does not support this tool_choice");
      return (
        turns(body).some((turn) => !turn.reasoning_content) &&
        error(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")
      );
    },
    failures: [
      [error(402, "Insufficient Balance"), /Add credit/],
      [error(400, "Model Not Exist"), /Check MODEL and/],
      [
        { raw: { choices: [{ finish_reason: "insufficient_system_resource", message: {} }] } },
        /ended in insufficient_system_resource/,
      ],
    ],
  },
  {
    name: "xAI",
    source: "https://docs.x.ai/developers/cost-tracking",
    model: "grok-4-fast",
    message: { reasoning_content: "Adding.", refusal: null },
    usage: {
      ...USAGE,
      completion_tokens: 20,
      completion_tokens_details: { reasoning_tokens: 480 },
      cost_in_usd_ticks: 37_756_000,
    },
    cost: 0.0037756,
    failures: [
      [xai(400, "Invalid argument", "Incorrect API key provided: na***ys."), /OPENAI_API_KEY/],
      [xai(429, "Exhausted", "Your team has either used all available credits."), /Add credit/],
      [xai(400, "Invalid argument", "This model's maximum prompt length is 9."), /MAX_CONTEXT/],
    ],
  },
  {
    ...openRouter,
    name: "OpenRouter",
    usage: {
      ...USAGE,
      ...CACHED,
      cost: 0.003,
      is_byok: false,
      cost_details: { upstream_inference_cost: 0.003 },
    },
    cost: 0.003,
  },
  {
    ...openRouter,
    name: "OpenRouter, with one's own key",
    usage: {
      ...USAGE,
      ...CACHED,
      cost: 0.00015,
      is_byok: true,
      cost_details: { upstream_inference_cost: 0.003 },
    },
    cost: 0.00315,
  },
  {
    name: "Ollama",
    source: "https://docs.ollama.com/api/openai-compatibility",
    model: "qwen3:8b",
    message: { reasoning: "I should add them." },
    call: { index: 0 },
    usage: USAGE,
    refuse: (body) =>
      body.messages.some(({ content, tool_calls }) => content === null && !tool_calls) &&
      error(400, "invalid message content type: <nil>"),
    failures: [
      [error(404, 'model "x" not found, try pulling it first'), /pulling it first.*Check MODEL/],
      [error(400, "library/llama3:8b does not support tools"), /LLM_PROTOCOL=text/],
      [{ status: 404, raw: "404 page not found" }, /page not found.*OPENAI_BASE_URL/],
    ],
  },
  {
    name: "vLLM",
    source: "https://docs.vllm.ai/en/latest/features/tool_calling/",
    model: "Qwen/Qwen3-8B",
    message: { reasoning: null, refusal: null, function_call: null, audio: null },
    usage: { ...USAGE, prompt_tokens_details: null },
    refuse: (body) =>
      turns(body).some(({ tool_calls }) => tool_calls === null) &&
      error(400, "'NoneType' object is not iterable"),
    failures: [
      [error(400, '"auto" tool choice requires --enable-auto-tool-choice'), /LLM_PROTOCOL=text/],
      [
        { status: 400, raw: { object: "error", message: "The maximum context length is 4096." } },
        /MAX_CONTEXT_TOKENS/,
      ],
      [{ status: 401, raw: { error: "Unauthorized" } }, /Unauthorized.*OPENAI_API_KEY/],
    ],
  },
  {
    name: "llama.cpp",
    source: "https://github.com/ggml-org/llama.cpp/tree/master/tools/server",
    model: "qwen3-8b-q4_k_m.gguf",
    message: { reasoning_content: "I should add them." },
    usage: { ...USAGE, ...CACHED },
    cached: 800,
    refuse: (body) =>
      turns(body).some((turn) => !("content" in turn || "tool_calls" in turn)) &&
      error(400, "Expected 'content' or 'tool_calls'"),
    failures: [
      [error(400, "Too large.", { type: "exceed_context_size_error" }), /MAX_CONTEXT_TOKENS/],
      [error(500, "tools param requires --jinja flag"), /--jinja.*LLM_PROTOCOL=text/],
      [error(503, "Loading model", { type: "unavailable_error" }), /503, Loading model\.$/],
    ],
  },
];
