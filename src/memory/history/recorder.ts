import { NO_USAGE, type Usage } from "../../engine/brain.js";
import type { Step } from "../../engine/events.js";
import { clip, isRecord } from "../../engine/values.js";
import type { Tables } from "../../store/schema.js";
import type { Store } from "../../store/store.js";
import { readChainClock } from "../clock.js";
import { beginPromptUsage, type PromptUsage, savePromptUsage, UNPROMPTED } from "../promptUsage.js";
import { describeStep, remember } from "../remember.js";
import { updateFunctionRecord } from "./functionRecords.js";
import type { TraceEvent, WakingOutcome } from "./wakings.js";
import { insertEvent, insertStep, insertWaking, updateWaking } from "./wakings.js";

/** Writes a waking down as it happens, so that a crash loses no step. */
export type Recorder = {
  id: number;
  update(fields: Partial<Pick<Tables["wakings"], "brain" | "model" | "briefing">>): Promise<void>;
  /** Names the version of the prompt that the next decision is made on. No earlier step counts for one. */
  runOn(version: number): Promise<void>;
  step(step: Step): Promise<void>;
  event(event: TraceEvent): Promise<void>;
  usage(total: Usage): Promise<void>;
  /** The total that was last given. */
  getUsage(): Usage;
  end(ending: {
    outcome: WakingOutcome;
    answer: string | undefined;
    reason: string | undefined;
    brain: string;
  }): Promise<void>;
};

type Start = {
  brain: string;
  task: string | undefined;
  promptVersion: number;
  /** Those that get a record. A brain can call any name that it makes up. */
  functions?: readonly { name: string }[];
};

/** The other outcomes say nothing about the prompt that a waking ran on. */
const TELLING: readonly WakingOutcome[] = ["stopped", "answered", "budget", "stuck"];

/** Characters kept of what a model wrote. A server that ignores the limit on a reply sends megabytes. */
const KEPT = { name: 200, text: 4000, args: 8000, answer: 20_000 };

export async function beginWaking(store: Store, start: Start): Promise<Recorder> {
  const { brain, task = null, promptVersion, functions = [] } = start;
  const startedAt = Date.now();
  const note = async (store: Store, id: number, part: number, text: string) =>
    remember(store, { kind: "waking", name: `${id}`, part, at: await readChainClock(store), text });

  const id = await store.transaction(async (store) => {
    const id = await insertWaking(store, { brain, task, promptVersion, startedAt });
    if (task) await note(store, id, 0, `Task: ${task}`);
    return id;
  });
  const update = (fields: Partial<Tables["wakings"]>, within = store) =>
    updateWaking(within, { ...fields, id });

  /** Its steps and costs, shared out among the versions of the prompt that it has run on. */
  const parts: PromptUsage[] = [];
  let inCharge: { brain: string; model?: string | null } = { brain };
  let used = NO_USAGE;
  let steps = 0;
  let events = 0;
  return {
    id,
    async update(fields) {
      inCharge = { ...inCharge, ...fields };
      await update(fields);
    },
    async runOn(version) {
      if (inCharge.brain !== UNPROMPTED && parts.at(-1)?.version !== version)
        parts.push(await beginPromptUsage(store, { waking: id, version }));
    },
    getUsage: () => used,
    usage: (total) =>
      store.transaction(async (store) => {
        const part = parts.at(-1);
        if (part) part.cost = `${BigInt(part.cost) + total.cost - used.cost}`;
        used = total;
        await update({ ...total, cost: `${total.cost}` }, store);
        if (part) await savePromptUsage(store, part);
      }),
    step: (whole) =>
      store.transaction(async (store) => {
        const step = { ...boundCall(whole), text: whole.text && clip(whole.text, KEPT.text) };
        const number = ++steps;
        await insertStep(store, { waking: id, number, step });
        await update({ steps }, store);
        const part = parts.at(-1);
        if (part) {
          part.steps++;
          if (!step.ok) part[step.failure === "refused" ? "refusals" : "errors"]++;
          await savePromptUsage(store, part);
        }
        if (functions.some(({ name }) => name === step.function))
          await updateFunctionRecord(store, step);
        const text = describeStep(step);
        if (text) await note(store, id, number, text);
      }),
    event: (event) =>
      insertEvent(store, { waking: id, number: ++events, step: steps + 1 }, boundEvent(event)),
    end: ({ outcome, brain, ...ending }) =>
      store.transaction(async (store) => {
        const answer = ending.answer === undefined ? null : clip(ending.answer, KEPT.answer);
        const reason = ending.reason === undefined ? null : clip(ending.reason, KEPT.text);
        await update({ outcome, answer, reason, brain, endedAt: Date.now() }, store);
        // Again, since the waking began before it had read the chain's time.
        if (task) await note(store, id, 0, `Task: ${task}`);
        if (answer) await note(store, id, steps + 1, `Answer: ${answer}`);
        // Another brain has the last word when the model was down or unaffordable.
        if (!TELLING.includes(outcome) || brain !== inCharge.brain) return;
        for (const part of parts) {
          part.brain = inCharge.model ?? brain;
          if (outcome === "stuck" && part === parts.at(-1)) part.stuck = 1;
          await savePromptUsage(store, part);
        }
      }),
  };
}

function boundCall<call extends { function: string; args: unknown }>(call: call): call {
  return { ...call, function: clip(call.function, KEPT.name), args: boundArguments(call.args) };
}

/** Long texts are cut first, so that the other arguments can still be read. */
function boundArguments(args: unknown): unknown {
  const write = (value: unknown) => JSON.stringify(value) ?? "";
  if (write(args).length <= KEPT.args) return args;
  const cut = (value: unknown) => (typeof value === "string" ? clip(value, KEPT.text) : value);
  const entries = Object.entries(isRecord(args) ? args : {});
  const shorter = Object.fromEntries(entries.map(([name, value]) => [name, cut(value)]));
  const fits = entries.length > 0 && write(shorter).length <= KEPT.args;
  return fits ? shorter : { cut: clip(write(args), KEPT.text) };
}

function boundEvent(event: TraceEvent): TraceEvent {
  if (event.type === "verdict") return { ...event, critique: clip(event.critique, KEPT.text) };
  const failing = event.failing.map((name) => clip(name, KEPT.name));
  return { ...event, failing, candidates: event.candidates.map(boundCall) };
}
