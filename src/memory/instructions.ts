import { UsageError } from "../errors.js";
import { defineState } from "../store/state.js";
import type { Store } from "../store/store.js";
import { leaveNews } from "./news.js";

/** Every request to the model carries all of them. */
const MAX_INSTRUCTIONS = 20;
const MAX_LENGTH = 500;

/** A standing instruction of the operator's. Its `id` is never used again. */
export type Instruction = { id: number; text: string };

const standing = defineState<{ lastId: number; list: Instruction[] }>("instructions", {
  lastId: 0,
  list: [],
});

export async function listInstructions(store: Store): Promise<Instruction[]> {
  return (await standing.get(store)).list;
}

/** One that stands already is not added twice. */
export async function addInstruction(store: Store, given: string): Promise<Instruction> {
  const text = given.replace(/[\p{Cc}\s]+/gu, " ").trim();
  if (!text) throw new UsageError("An instruction needs some text, in quotes.");
  if (text.length > MAX_LENGTH)
    throw new UsageError(
      `An instruction may have ${MAX_LENGTH} characters, and this has ${text.length}. Shorten it, or give it as two.`,
    );
  return store.transaction(async (store) => {
    const { lastId, list } = await standing.get(store);
    const known = list.find((it) => it.text === text);
    if (!known && list.length >= MAX_INSTRUCTIONS)
      throw new UsageError(`There are ${MAX_INSTRUCTIONS} instructions. Drop one with --drop N.`);
    const instruction = known ?? { id: lastId + 1, text };
    if (!known) await standing.set(store, { lastId: instruction.id, list: [...list, instruction] });
    await announce(store, instruction, `given you instruction ${instruction.id}`);
    return instruction;
  });
}

export function dropInstruction(store: Store, id: number): Promise<Instruction> {
  return store.transaction(async (store) => {
    const all = await standing.get(store);
    const instruction = all.list.find((it) => it.id === id);
    if (!instruction)
      throw new UsageError(`There is no instruction ${id}. --list shows their numbers.`);
    await standing.set(store, { ...all, list: all.list.filter((it) => it !== instruction) });
    const quoted = JSON.stringify(instruction.text);
    await announce(store, instruction, `withdrawn the instruction ${quoted}`);
    return instruction;
  });
}

/** For the system prompt. Empty when there is none. */
export async function describeInstructions(store: Store): Promise<string> {
  const list = await listInstructions(store);
  if (list.length === 0) return "";
  return [
    "Your operator's standing instructions. They come before your own prompt, and you cannot change them. MessageOperator answers.",
    ...list.map(({ id, text }) => `${id}. ${text}`),
  ].join("\n");
}

function announce(store: Store, { id }: Instruction, done: string): Promise<void> {
  const text = `Your operator has ${done}.`;
  return leaveNews(store, { text, topic: `instruction ${id}`, wakes: true });
}
