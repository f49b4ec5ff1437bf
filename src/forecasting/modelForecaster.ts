import type { Excerpt, PromptVersion } from "../context.js";
import type { Usage } from "../engine/brain.js";
import { clip } from "../engine/values.js";
import { describeError, TardigradeError } from "../errors.js";
import type { Model } from "../llm/model.js";
import { estimateRequest, estimateText, type ModelRequest } from "../llm/request.js";
import type { Search } from "../research/search.js";
import { logit, sigmoid } from "../utils/probability.js";
import { readText } from "../utils/readPrompt.js";
import { showTime } from "../utils/time.js";
import type { Question } from "./forecaster.js";
import type { NotedPrediction } from "./forecasts.js";
import { gatherEvidence } from "./gatherEvidence.js";
import { type Estimate, readEstimate } from "./readEstimate.js";

type ModelForecasterOptions = {
  /** Already metered, as `search` is. */
  model: Model;
  search?: Search | undefined;
  /** What the agent has told its forecaster, which goes into every request. */
  getNotes: () => Promise<PromptVersion>;
  /** How many answers are averaged. They share one search. */
  samples: number;
  maxContextTokens: number;
  scrub: (text: string) => string;
};

type ModelForecaster = {
  name: string;
  /** What one forecast is likely to cost, in wei. */
  estimateCost(): Promise<bigint>;
  predict(question: BlindQuestion, options: { signal: AbortSignal }): Promise<NotedPrediction>;
};

/** The price is left out, or a model would only repeat it. */
type BlindQuestion = Pick<Question, "question" | "closesAt" | "now">;

/** Tokens in an ordinary forecast. The reply's share allows for a little hidden reasoning. */
const TYPICAL = { question: 80, evidence: 800, reply: 300 };
/** Kept free for the reply, and for asking again. */
const SPARE_TOKENS = 500;
const MAX_QUESTION_LENGTH = 1000;

/** Forecasts by searching the news and asking a model, which never sees the market's price. */
export function modelForecaster(options: ModelForecasterOptions): ModelForecaster {
  const { model, getNotes, search, samples, maxContextTokens, scrub } = options;
  return {
    name: model.name,

    async estimateCost() {
      const costOf = await model.getPricing();
      const wanted =
        estimateText(instruct(await getNotes())) +
        TYPICAL.question +
        (search ? TYPICAL.evidence : 0);
      const input = Math.min(wanted, maxContextTokens);
      const sample = costOf({ input, cached: 0, cacheWrite: 0, output: TYPICAL.reply });
      return sample * BigInt(samples) + (search?.cost ?? 0n);
    },

    async predict(asked, { signal }) {
      const question = { ...asked, question: clip(scrub(asked.question), MAX_QUESTION_LENGTH) };
      const notes = await getNotes();
      const system = instruct(notes);
      const fits = (evidence: Excerpt[]) =>
        estimateRequest(toRequest(question, { system, evidence })) + SPARE_TOKENS <=
        maxContextTokens;
      // No search is paid for on behalf of a model that cannot be asked.
      await model.getPricing();
      if (!fits([]))
        throw new TardigradeError(
          `This question does not fit in MAX_CONTEXT_TOKENS (${maxContextTokens}). Raise it.`,
        );

      const research = search && (await gatherEvidence(search, { ...question, signal }));
      const evidence: Excerpt[] = [];
      for (const { title, url, text, ...rest } of research?.evidence ?? []) {
        const item = { title: scrub(title), url: scrub(url), text: scrub(text), ...rest };
        if (fits([...evidence, item])) evidence.push(item);
      }

      let cost = research?.cost ?? 0n;
      const onUsage = (usage: Usage) => {
        cost += usage.cost;
      };
      const request = { ...toRequest(question, { system, evidence }), signal };
      const { estimates, failure } = await collect(model, { request, samples, onUsage });
      const { probability, baseRate, reasoning } = combine(estimates);
      const remarks = [
        reasoning,
        research?.failure && `[Made without a search: ${research.failure}]`,
        failure && `[From ${estimates.length} of ${samples} samples: ${failure}]`,
      ];
      return {
        probability,
        baseRate,
        reasoning: scrub(remarks.filter(Boolean).join(" ")) || undefined,
        evidence,
        cost,
        notesVersion: notes.version,
      };
    },
  };
}

function instruct({ text }: PromptVersion): string {
  const notes = text && readText("forecast-notes", { notes: text });
  return [readText("forecast"), notes].filter(Boolean).join("\n\n");
}

function toRequest(
  { question, closesAt, now }: BlindQuestion,
  { system, evidence }: { system: string; evidence: Excerpt[] },
): ModelRequest {
  const quotes = evidence.map(({ title, url, text, date }) =>
    JSON.stringify({
      source: URL.canParse(url) ? new URL(url).hostname : undefined,
      date,
      title,
      text,
    }),
  );
  const lines = [
    `Today: ${showTime(now)} UTC`,
    `Closes: ${showTime(closesAt)} UTC`,
    `Question: ${JSON.stringify(question)}`,
    quotes.length > 0 ? "Evidence:" : "No evidence is available, which says nothing either way.",
    ...quotes,
  ];
  return { system, messages: [{ role: "user", text: lines.join("\n") }] };
}

type Asking = { request: ModelRequest; onUsage: (usage: Usage) => void };

/** Stops at the first failure, and keeps the answers that are already paid for, if there are any. */
async function collect(
  model: Model,
  { samples, ...asking }: Asking & { samples: number },
): Promise<{ estimates: Estimate[]; failure?: string }> {
  const estimates: Estimate[] = [];
  try {
    // One at a time, so that the meter knows of each before it allows the next.
    while (estimates.length < samples) estimates.push(await ask(model, asking));
    return { estimates };
  } catch (error) {
    if (estimates.length === 0 || asking.request.signal?.aborted) throw error;
    return { estimates, failure: describeError(error) };
  }
}

async function ask(model: Model, { request, onUsage }: Asking): Promise<Estimate> {
  const read = async (messages: ModelRequest["messages"]) => {
    const { text, isCutOff } = await model.complete({ ...request, messages }, { onUsage });
    // A reply that was cut off may end in half a number, or in a passing thought.
    return isCutOff && !/\}[\s`]*$/.test(text) ? undefined : readEstimate(text);
  };
  // In one message, since some chat templates refuse two turns in a row from the user.
  const again = request.messages.map((it) => ({
    ...it,
    text: `${it.text}\n\n${readText("forecast-retry")}`,
  }));
  const estimate = (await read(request.messages)) ?? (await read(again));
  if (estimate) return estimate;
  throw new TardigradeError(
    `The model ${model.name} was asked twice and gave no probability. If this recurs, set MODEL to a stronger one, or raise LLM_MAX_OUTPUT_TOKENS if its replies are long.`,
  );
}

/** The mean in log-odds, with the reasoning of the sample that is nearest to it. */
function combine(estimates: Estimate[]): Estimate {
  const probability = average(estimates.map((it) => it.probability));
  const baseRates = estimates.flatMap((it) => it.baseRate ?? []);
  const distance = (it: Estimate) => Math.abs(it.probability - probability);
  const [nearest] = estimates
    .filter((it) => it.reasoning)
    .sort((a, b) => distance(a) - distance(b));
  return {
    probability,
    baseRate: baseRates.length > 0 ? average(baseRates) : undefined,
    reasoning: nearest?.reasoning,
  };
}

function average(probabilities: number[]): number {
  const total = probabilities.reduce((sum, it) => sum + logit(it), 0);
  return Number(sigmoid(total / probabilities.length).toFixed(6));
}
