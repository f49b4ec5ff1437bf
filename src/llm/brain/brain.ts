import type { Brain, Decide, Decision, View } from "../../engine/brain.js";
import type { FunctionSpec } from "../../engine/registry.js";
import { clip } from "../../engine/values.js";
import { OverflowError, UsageError } from "../../errors.js";
import { readText } from "../../utils/readPrompt.js";
import type { Answer } from "../apis.js";
import type { Model } from "../model.js";
import { estimateRequest, estimateText, type Message } from "../request.js";
import { createHistory } from "./history.js";
import { type ModelTurn, PROTOCOLS, withoutThinking } from "./protocols.js";

export type LlmBrainOptions = {
  model: Model;
  protocol: keyof typeof PROTOCOLS;
  /** The largest request, tool definitions included. The reply comes on top. */
  maxContextTokens: number;
  /** Functions that are shown by name and arguments only, to save tokens. Default: none. */
  spare?: readonly string[] | undefined;
  /** Whether a reply that holds no call is its answer, and not a mistake. Default false. */
  mayAnswerInProse?: boolean | undefined;
};

/** The least room in which a model can still see what its last call did. */
const MIN_ROOM_TOKENS = 200;
const MAX_OVERFLOWS = 4;
/** Above the usual defaults of 0.7 to 1, and below where calls start to fall apart. */
const ADAPTING_TEMPERATURE = 1.1;

/** A brain that asks a language model for each step. */
export function llmBrain(options: LlmBrainOptions): Brain {
  const model = options.model.name;
  return { name: "llm", model, offersCandidates: true, start: () => converse(options) };
}

function converse({ model, maxContextTokens, spare = [], ...options }: LlmBrainOptions): Decide {
  const protocol = PROTOCOLS[options.protocol];
  const history = createHistory();
  const ids = new Set<string>();
  // One that is retired stays, since a strict server takes no history that names a missing tool.
  const offered = new Map<string, FunctionSpec>();
  let pending: ModelTurn | undefined;
  // Real tokens for each estimated one. It only rises: a server that truncates reports too few.
  let density = 1;
  let overflowed = Number.POSITIVE_INFINITY;
  // Not from the start, since some models cannot reason while a call is forced on them.
  let mustCall = false;

  function remember({ calls, record }: ModelTurn, { results, functions, feedback }: View): void {
    const changes = calls.flatMap(({ name }, i) => {
      const { effect = "read" } = functions.find((spec) => spec.name === name) ?? {};
      const result = results[i];
      return result?.ok && effect !== "read" ? [clip(`${name}: ${result.output}`, 200)] : [];
    });
    history.add(endWith(record(results), feedback), changes);
  }

  async function ask(view: View, overflows = 0): Promise<Answer | undefined> {
    const { briefing, advice, signal, addUsage: onUsage, allowCost: allow } = view;
    for (const spec of view.functions) offered.set(spec.name, spec);
    const functions = [...offered.values()];
    const shown = functions.filter(({ name }) => !spare.includes(name));
    const listed = functions.filter(({ name }) => spare.includes(name));
    const { instructions, tools, primer = [] } = protocol.offer(shown, listed);
    // The agent rewrites the end of its prompt, so all that never changes stands before it.
    const system = `${instructions}\n\n${view.system}`;
    const opening: Message[] = [...primer, { role: "user", text: briefing }];
    const fixed = estimateRequest({ system, tools, messages: opening });
    const room = maxContextTokens / density - fixed - estimateText(advice ?? "");
    if (room < MIN_ROOM_TOKENS) throw tooSmall(fixed * density, maxContextTokens);

    // Advice holds for one reply, so it stays out of the history.
    const conversation = history.fit(briefing, Math.min(room, overflowed));
    const messages = endWith([...primer, ...conversation], advice);
    const temperature = advice ? ADAPTING_TEMPERATURE : undefined;
    const request = { system, tools, mustCall, messages, temperature, signal };
    const estimate = estimateRequest(request);
    if (estimate * density > view.tokensLeft) return undefined;
    try {
      const answer = await model.complete(request, { onUsage, allow });
      const measured = answer.usage.inputTokens / estimate;
      // One count may be wrong, so it at most doubles.
      if (measured > density) density = Math.min(measured * 1.05, 2 * density);
      return answer;
    } catch (error) {
      const canShrink = estimate - fixed > MIN_ROOM_TOKENS && overflows < MAX_OVERFLOWS;
      if (!(error instanceof OverflowError && canShrink)) throw error;
      overflowed = Math.max(MIN_ROOM_TOKENS, (estimate - fixed) / 2);
      return ask(view, overflows + 1);
    }
  }

  function reject({ text, calls, original }: Answer, problem: string): Decision {
    const written = calls.map((call) => `${call.name} ${call.arguments}`);
    const said = [text, ...written].join("\n").trim();
    history.add([
      { role: "assistant", text: clip(said, 400) || "(nothing)", original },
      { role: "user", text: readText("protocols/retry", { problem, call: protocol.unit }) },
    ]);
    return { type: "invalid", problem, text: said };
  }

  return async (view) => {
    if (pending) remember(pending, view);
    pending = undefined;
    const answer = await ask(view);
    if (!answer) return { type: "exhausted" };
    const { functions, advice } = view;
    const names = functions.map(({ name }) => name);
    const wantsCandidates = advice !== undefined;
    try {
      pending = protocol.read(answer, { functions, names, spare, ids, wantsCandidates });
      if (pending.answer) return { type: "done", answer: pending.answer };
      return { type: "calls", calls: pending.calls, text: pending.text };
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      const prose = answer.calls.length === 0 && !answer.isCutOff && withoutThinking(answer.text);
      if (options.mayAnswerInProse && prose) return { type: "done", answer: prose };
      mustCall ||= answer.calls.length === 0;
      return reject(answer, error.message);
    }
  };
}

/** Adds to the last message, since some servers take no user's message after a tool's. */
function endWith(messages: Message[], note: string | undefined): Message[] {
  const last = messages.at(-1);
  if (!note || !last) return messages;
  return messages.with(-1, { ...last, text: `${last.text}\n\n${note}`.trim() });
}

function tooSmall(needed: number, limit: number): UsageError {
  return new UsageError(
    `The prompt, Functions and briefing take about ${Math.ceil(needed)} tokens, which leaves no room in MAX_CONTEXT_TOKENS (${limit}). Raise it, or switch on fewer FUNCTIONS.`,
  );
}
