import { BAD_REPLY, type Step } from "../../engine/events.js";
import { clip } from "../../engine/values.js";
import type { Judge, Verdict } from "../../engine/verification.js";
import { RefusalError, TardigradeError, UsageError } from "../../errors.js";
import { readText } from "../../utils/readPrompt.js";
import type { Model } from "../model.js";
import { estimateRequest, type ModelRequest } from "../request.js";
import { STILL_THINKING, withoutThinking } from "./protocols.js";

export type LlmJudgeOptions = {
  model: Model;
  /** The task or goal that the work is held against. */
  task: string;
  maxContextTokens: number;
  /** What the program itself knows, such as the ledger's lines. Read anew for each verdict. */
  getFacts?: (() => Promise<string>) | undefined;
};

type Case = { task: string; facts: string; answer: string | undefined; steps: readonly Step[] };

const MAX_CRITIQUE_CHARS = 4000;
const MIN_CHARS = 120;
const PASS = /^(pass(ed|es)?|yes|true)$/i;
const WORD = "(pass(?:ed|es)?|fail(?:ed|s|ure)?|yes|no|true|false)";
// A verdict stands alone. "No errors were found" and "Pass or fail?" are none.
const ALONE = "(?=[ \\t]*(?:$|[.,:;!}(–—-]))";
const LABELLED = new RegExp(
  `(?:^|[{,.]\\s*|final )(?:verdict|passed)(?: is|\\s*:)\\s*${WORD}${ALONE}`,
  "gim",
);
const IMPOSSIBLE =
  /(?:^|[{,.]\s*|final )verdict(?: is|\s*:)\s*impossible(?=[ \t]*(?:$|[.,:;!}(–—-]))|^impossible\.?$/im;
const BARE = new RegExp(`^${WORD}${ALONE}|^(pass|fail)(?:ed)?\\.?$`, "gim");

/** A judge that asks a model, in a conversation of its own. It throws rather than guess. */
export function llmJudge({ model, task, maxContextTokens, getFacts }: LlmJudgeOptions): Judge {
  return async (work) => {
    const { answer, steps, signal, addUsage: onUsage, allowCost: allow } = work;
    let { tokensLeft = Number.POSITIVE_INFINITY } = work;
    const judged = { task, facts: (await getFacts?.()) ?? "", answer, steps };
    for (const cue of ["judge-cue", "judge-again"]) {
      const request = writeRequest(judged, { cue: readText(cue), limit: maxContextTokens });
      if (estimateRequest(request) > tokensLeft)
        throw new RefusalError("Too little of the token budget is left to ask the judge.");
      const reply = await model.complete({ ...request, signal }, { onUsage, allow });
      tokensLeft -= reply.usage.inputTokens + reply.usage.outputTokens;
      const verdict = readVerdict(reply.text);
      // What was cut off may have taken a pass back.
      if (verdict && !((verdict.passed || verdict.impossible) && reply.isCutOff)) return verdict;
    }
    throw new TardigradeError(
      "The judge's replies held no verdict. Try a more capable MODEL, or raise LLM_MAX_OUTPUT_TOKENS.",
    );
  };
}

/** Lenient about the form. A reply that says both, or hedges its pass, has no verdict. */
export function readVerdict(reply: string): Verdict | undefined {
  const whole = withoutThinking(reply);
  const critique = clip(whole, MAX_CRITIQUE_CHARS);
  if (STILL_THINKING.test(whole)) return undefined;
  const plain = whole.replace(/[*_`#"]/g, "").replace(/^[ \t]+|[ \t\r]+$/gm, "");
  const labelled = [...plain.matchAll(LABELLED)];
  const bare = [...plain.matchAll(BARE)].filter(
    ([word, , alone], i) =>
      alone || /^(pass|fail)/i.test(word) || (i === 0 && plain.startsWith(word)),
  );
  const votes = (labelled.length > 0 ? labelled : bare).map(([, a, b]) => PASS.test(a ?? b ?? ""));
  if (IMPOSSIBLE.test(plain)) {
    if (votes.includes(true)) return undefined;
    return { passed: false, critique, ...(votes.length === 0 && { impossible: true }) };
  }
  if (new Set(votes).size !== 1)
    return /^FAIL\b/.test(plain) ? { passed: false, critique } : undefined;
  if (!votes[0]) return { passed: false, critique };
  const isHedged = labelled.length === 0 && /\b(but|however|not|wrong|incorrect)\b/i.test(plain);
  return isHedged || /\bFAIL(ED)?\b/.test(plain) ? undefined : { passed: true, critique };
}

/** Shortens results first, then drops the oldest calls. Task, facts and answer stay whole. */
function writeRequest(
  { task, facts, answer, steps }: Case,
  { cue, limit }: { cue: string; limit: number },
): ModelRequest {
  const calls = steps.filter((step) => step.function !== BAD_REPLY && !step.stop);
  for (let chars = 6000, dropped = 0; dropped <= calls.length; ) {
    const lines = calls.slice(dropped).map((step) => quote(step, chars));
    if (dropped > 0) lines.unshift(`(${dropped} earlier calls are left out)`);
    const text = readText("judge-case", {
      task: JSON.stringify(task),
      trace: lines.join("\n") || "(none)",
      facts: facts || "(none)",
      answer: answer === undefined ? "(none)" : JSON.stringify(answer),
      cue,
    });
    const messages = [{ role: "user", text }] as const;
    const request = { system: readText("judge"), messages, temperature: 0 };
    if (estimateRequest(request) <= limit) return request;
    if (chars > MIN_CHARS) chars = Math.floor(chars * 0.6);
    else dropped++;
  }
  throw new UsageError(`The judge's case does not fit in MAX_CONTEXT_TOKENS (${limit}). Raise it.`);
}

/** One line of JSON, so that no result can pose as another part of the case. */
function quote({ function: name, args, ok, output }: Step, chars: number): string {
  const written = JSON.stringify(args) ?? "";
  const shown = written.length > chars ? clip(written, chars) : args;
  const ending = ok ? "result" : "error";
  return JSON.stringify({ call: name, args: shown, [ending]: clip(output, chars) });
}
