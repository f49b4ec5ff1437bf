import { z } from "zod";
import type { Usage } from "../engine/brain.js";
import { max, showXdai } from "../utils/amounts.js";
import { type Pricing, type TokenCounts, usdToWei } from "./price.js";

/** A figure this many times what was expected is not believed. */
const FAR = 10;
/** Below, the room is wider: a cache can take 98% off a price that was set without it. */
const FAR_BELOW = 100n;
/** What a server may add to any request: its own prompt, and a fee. */
const SLACK = { tokens: 10_000, cost: usdToWei(0.001) };
/** Some providers do not count reasoning against the limit on a reply. */
const MAX_OUTPUT_TOKENS = 65_536;
/** The most that a token is believed to cost where the model was taken for free. */
const DEAREST_TOKEN = usdToWei(100 / 1e6);
const TICKS_PER_USD = 1e10;

const figure = z.union([z.number(), z.string().regex(/\d/).transform(Number)]);
const count = figure.pipe(z.number().positive()).transform(Math.ceil).optional().catch(undefined);
/** Perplexity gives a breakdown. */
const breakdown = z.object({ total_cost: figure }).transform((it) => it.total_cost);
const money = figure.or(breakdown).pipe(z.number().nonnegative()).optional().catch(undefined);
const inputDetails = z.object({ cached_tokens: count, cache_write_tokens: count }).catch({});
const outputDetails = z.object({ reasoning_tokens: count }).catch({});
const reply = z.object({
  usage: z.object({
    prompt_tokens: count,
    input_tokens: count,
    completion_tokens: count,
    output_tokens: count,
    reasoning_tokens: count,
    total_tokens: count,
    prompt_tokens_details: inputDetails,
    input_tokens_details: inputDetails,
    completion_tokens_details: outputDetails,
    output_tokens_details: outputDetails,
    prompt_cache_hit_tokens: count,
    cache_read_input_tokens: count,
    cache_creation_input_tokens: count,
    cost: money,
    cost_in_usd_ticks: money,
    is_byok: z.boolean().optional().catch(undefined),
    cost_details: z.object({ upstream_inference_cost: money }).catch({}),
  }),
});
type ReportedUsage = Partial<z.infer<typeof reply>["usage"]>;
type Estimated = Pick<TokenCounts, "input" | "output">;

/**
 * What an attempt used: as `body` reports it, else as `estimated`. A figure that is past belief is
 * replaced too, and `doubt` says which. `limit` is the request's, on the tokens of the reply.
 */
export function measureUsage(
  body: unknown,
  { estimated, costOf, limit = 0 }: { estimated: Estimated; costOf: Pricing; limit?: number },
): { usage: Usage; doubt: string | undefined } {
  const reported = reply.safeParse(body).data?.usage ?? {};
  const said = readTokens(reported, estimated);
  const isCredible =
    said.input <= estimated.input * FAR + SLACK.tokens && said.output <= MAX_OUTPUT_TOKENS + limit;
  const tokens = isCredible ? said : { ...estimated, cached: 0, cacheWrite: 0 };
  const { input: inputTokens, cached: cachedTokens, output: outputTokens } = tokens;
  const booked = (cost: bigint, doubt?: string) => ({
    usage: { llmCalls: 1, inputTokens, cachedTokens, outputTokens, cost },
    doubt: doubt && `reported ${doubt}. ${showXdai(cost)} xDAI was booked`,
  });

  const priced = costOf(tokens);
  if (!isCredible)
    return booked(
      priced,
      `${said.input} tokens in and ${said.output} out, for a request of about ${estimated.input}`,
    );
  const usd = readCost(reported);
  if (usd === undefined) return booked(priced);

  const total = inputTokens + outputTokens;
  const most = priced > 0n ? priced * BigInt(FAR) : DEAREST_TOKEN * BigInt(total);
  const cost = usdToWei(Math.min(usd, Number.MAX_SAFE_INTEGER));
  const claim = `a cost of ${usd} USD for ${total} tokens, whose price is ${showXdai(priced)}`;
  if (cost > max(most, SLACK.cost) || cost < priced / FAR_BELOW) return booked(priced, claim);
  return booked(cost, priced === 0n && cost > 0n ? claim : undefined);
}

/** A count that is absent or zero is unknown. */
function readTokens(usage: ReportedUsage, estimated: Estimated): TokenCounts {
  const cache = { ...usage.prompt_tokens_details, ...usage.input_tokens_details };
  const { cache_read_input_tokens: read = 0, cache_creation_input_tokens: written = 0 } = usage;
  // Anthropic's own `input_tokens` leaves out the cache, where OpenAI's counts hold it.
  const counted = usage.prompt_tokens ?? usage.input_tokens;
  const isBeside = !usage.prompt_tokens || usage.prompt_tokens < read + written;
  const prompt = counted && isBeside ? counted + read + written : counted;
  const input = prompt ?? estimated.input;
  const cached = Math.min(cache.cached_tokens ?? usage.prompt_cache_hit_tokens ?? read, input);
  const cacheWrite = Math.min(cache.cache_write_tokens ?? written, input - cached);

  // OpenAI counts reasoning within the completion, xAI beside it, and Gemini only in the total.
  const completion = usage.completion_tokens ?? usage.output_tokens ?? 0;
  const details = { ...usage.completion_tokens_details, ...usage.output_tokens_details };
  const reasoning = details.reasoning_tokens ?? usage.reasoning_tokens ?? 0;
  const output = Math.max(
    reasoning > completion ? completion + reasoning : completion,
    (usage.total_tokens ?? 0) - input,
  );
  return { input, cached, cacheWrite, output: output || estimated.output };
}

/** In USD. With the operator's own key at OpenRouter, `cost` is only OpenRouter's fee. */
function readCost(usage: ReportedUsage): number | undefined {
  const { cost, cost_in_usd_ticks: ticks } = usage;
  if (cost === undefined) return ticks === undefined ? undefined : ticks / TICKS_PER_USD;
  const upstream = usage.cost_details?.upstream_inference_cost;
  const isOwnKey = usage.is_byok ?? (upstream ?? 0) > cost * 2;
  if (!isOwnKey) return cost;
  return upstream ? cost + upstream : undefined;
}
