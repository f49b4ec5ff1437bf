import { RefusalError } from "../errors.js";
import type { Search } from "../research/search.js";
import type { Runtime } from "../runtime.js";
import type { Settings } from "../settings/load.js";
import type { UsageMeter } from "./meter.js";
import { createModel, type Model, type ModelOptions, OPENAI_URL } from "./model.js";
import { estimateRequest } from "./request.js";

export function hasModel({ OPENAI_API_KEY, OPENAI_BASE_URL }: Settings): boolean {
  return Boolean(OPENAI_API_KEY || OPENAI_BASE_URL);
}

export function toModelOptions(settings: Settings, model: string): ModelOptions {
  const isMain = model === settings.MODEL;
  const input = (isMain ? undefined : settings.FRUGAL_PRICE_INPUT) ?? settings.LLM_PRICE_INPUT;
  const output = (isMain ? undefined : settings.FRUGAL_PRICE_OUTPUT) ?? settings.LLM_PRICE_OUTPUT;
  return {
    model,
    baseUrl: settings.OPENAI_BASE_URL ?? OPENAI_URL,
    price: input === undefined || output === undefined ? undefined : { input, output },
    apiKey: settings.OPENAI_API_KEY,
    api: settings.LLM_API,
    timeout: settings.LLM_SECONDS,
    reasoning: settings.LLM_REASONING,
    maxOutputTokens: settings.LLM_MAX_OUTPUT_TOKENS,
  };
}

/** A model whose every request is held to the daily cap and put on the books. Default: `MODEL`. */
export function meteredModel(settings: Settings, meter: UsageMeter, model = settings.MODEL): Model {
  const metered = createModel({ ...toModelOptions(settings, model), meter });
  return {
    ...metered,
    // The loop counts its own tokens. This counts the forecaster's and the judge's with them.
    async complete(request, options) {
      const { inputTokens, outputTokens } = meter.usage;
      if (inputTokens + outputTokens + estimateRequest(request) > settings.MAX_TOKENS) {
        throw new RefusalError(`The budget of ${settings.MAX_TOKENS} tokens is spent.`);
      }
      return metered.complete(request, options);
    },
  };
}

/** The same search, held to the daily cap and put on the books. */
export function meteredSearch(
  search: Search,
  { meter, scrub }: Pick<Runtime, "scrub"> & { meter: UsageMeter },
): Search {
  return {
    ...search,
    async search(query, options) {
      if (search.cost > 0n) await meter.allow(search.cost);
      const found = await search.search(scrub(query), options);
      if (found.cost > 0n) await meter.charge({ cost: found.cost }, search.name);
      return found;
    },
  };
}
