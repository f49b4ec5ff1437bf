import { UsageError } from "../errors.js";
import { max } from "../utils/amounts.js";
import { isLoopback } from "../utils/proxy.js";

/** `cached` and `cacheWrite` are parts of `input`. */
export type TokenCounts = { input: number; cached: number; cacheWrite: number; output: number };

/** What tokens cost, in wei. */
export type Pricing = (tokens: TokenCounts) => bigint;

/** One xDAI counts as one USD. Kept to twelve decimals, below which a double holds only noise. */
export function usdToWei(usd: number): bigint {
  return BigInt(Math.round(usd * 1e12)) * 10n ** 6n;
}

/** Where a price came from, and what it is. */
type Tariff = { source: "settings" | "local" | "list"; listing?: string; costOf: Pricing };

export type PriceOptions = {
  model: string;
  baseUrl: string;
  /** USD per million tokens. Default: looked up by the model's name. */
  price?: { input: number; output: number } | undefined;
};

/** A size, a file, a quantisation or Ollama's default tag, which only a download has in its name. */
const DOWNLOAD = /(^|[^a-z\d])(\d+x)?[\d.]+b($|[^a-z])|gguf|[-_:.]i?q\d|:latest$/i;
const OPEN_FAMILY =
  /(^|\/)(deepseek-(r1|v\d|coder)|gpt-oss|(meta-)?llama|gemma|phi|qwq|qwen(?!.*(max|plus|turbo|flash))|glm|kimi-k|minimax-m|command-[ra]|m(ix|inis)tral|(dev|code)stral|(mistral|magistral)-(nemo|small))/i;
/** Gateways such as LiteLLM put the host before the model's name. */
const HOST =
  /^(openrouter|groq|together|fireworks|cerebras|deepseek|mistral|bedrock|azure|vertex|deepinfra|moonshot|anthropic|gemini|xai|zai|dashscope|sambanova|nebius|novita|perplexity)(?:_ai)?\/(.+)/;
/** Where the list of prices has another name for one. */
const PROVIDER_IDS: Record<string, string> = {
  bedrock: "aws",
  vertex: "google",
  moonshot: "moonshotai",
  gemini: "google",
  xai: "x-ai",
};
/** Families with no open weights, and the alias that only an API has. */
const CLOSED =
  /(^|[/.])((claude|gemini|grok)-|gpt-[3-9]|o\d(-|$)|qwen[\d.]*(-coder|-vl)?-(max|plus|turbo|flash))|-latest$/i;
/** The tag with which a local Ollama passes a request on to its own service. */
const CLOUD = /:(.*-)?cloud$/i;
/** Retired names that xAI answers with grok-4.3 and bills as that, while the list has their old prices. */
const REDIRECTED = /\bgrok-(4([.-]1)?-fast.*|code-fast.*|4(-0709)?$|3$)/;

/** Works offline. Throws `UsageError` for a hosted model whose price nobody knows. */
export async function findTariff({ model: given, baseUrl, price }: PriceOptions): Promise<Tariff> {
  if (price) {
    const costOf: Pricing = ({ input, output }) =>
      usdToWei((input * price.input + output * price.output) / 1e6);
    return { source: "settings", costOf };
  }
  const model = given.replace(REDIRECTED, "grok-4.3");
  const free: Tariff = { source: "local", costOf: () => 0n };
  const isLocal = isLoopback(new URL(baseUrl));
  const [, host, hosted] = HOST.exec(model) ?? [];
  // LM Studio puts the publisher there, and DeepSeek's own API names no size.
  const isRelayed = (host && !(host === "deepseek" && DOWNLOAD.test(model))) || CLOUD.test(model);
  const mayBeOwn = isLocal && !isRelayed;
  const isClosed = CLOSED.test(model);
  if (mayBeOwn && !isClosed && (DOWNLOAD.test(model) || OPEN_FAMILY.test(model))) return free;

  const { calcPrice } = await import("@pydantic/genai-prices");
  const lookups: [string, Parameters<typeof calcPrice>[2]][] = [
    [model, { providerApiUrl: baseUrl }],
    [model, {}],
  ];
  if (isLocal && host && hosted) lookups.push([hosted, { providerId: PROVIDER_IDS[host] ?? host }]);
  if (isLocal && model.includes("/"))
    lookups.push([model, { providerId: "openrouter" }], [model.replace(/.*\//, ""), {}]);
  for (const [name, source] of lookups) {
    const listed = calcPrice({ input_tokens: 1000, output_tokens: 1000 }, name, source);
    // An entry with no prices is not a free model, unless its name says so.
    if (!listed || (listed.total_price === 0 && !model.endsWith(":free"))) continue;
    const costOf: Pricing = ({ input, cached, cacheWrite, output }) => {
      const usage = {
        input_tokens: input,
        cache_read_tokens: cached,
        cache_write_tokens: cacheWrite,
        output_tokens: output,
      };
      const cost = calcPrice(usage, name, source);
      if (!cost) throw unknownPrice(model);
      return usdToWei(cost.total_price);
    };
    return { source: "list", listing: `${listed.model.id} at ${listed.provider.name}`, costOf };
  }
  // A download may be named after the closed model that it was distilled from.
  if (mayBeOwn && (!isClosed || DOWNLOAD.test(model))) return free;
  throw unknownPrice(model);
}

export async function findPricing(options: PriceOptions): Promise<Pricing> {
  return (await findTariff(options)).costOf;
}

/** The dearer of a model's price and that of the one which its reply names, as one to an alias does. */
export async function priceAsServed(options: PriceOptions, model: string): Promise<Pricing> {
  const asked = await findPricing(options);
  const served = await findPricing({ ...options, model }).catch(() => asked);
  return (tokens) => max(asked(tokens), served(tokens));
}

function unknownPrice(model: string): UsageError {
  return new UsageError(
    `The price of the model "${model}" is unknown. Set LLM_PRICE_INPUT and LLM_PRICE_OUTPUT, in USD per million tokens.`,
  );
}
