import type { Context, PromptVersion } from "../../context.js";
import { readFile, writeFile } from "../../memory/files.js";
import { setGoal } from "../../memory/goals.js";
import { editPrompt, getPrompt, rewritePrompt } from "../../memory/prompt.js";
import { recall } from "../../memory/recall.js";
import type { Authorship } from "../../memory/texts.js";
import type { Runtime } from "../../runtime.js";
import type { Caller } from "../../wallet/payment.js";
import type { CallScope } from "./scope.js";

/** Whose text a caller writes, and in which waking. */
export function toAuthorship({ role, waking }: Caller): Authorship {
  return { author: role === "brain" ? "agent" : "operator", waking };
}

/** The agent's memory, as a Function sees it. */
export function createMemoryContext(
  { store, scrub }: Pick<Runtime, "store" | "scrub">,
  { caller, need, getTime }: CallScope,
): Context["memory"] {
  const { waking } = caller;
  const authorship = toAuthorship(caller);
  const narrow = ({ version, text }: PromptVersion) => ({ version, text });
  return {
    getPrompt: async () => narrow(await getPrompt(store)),
    async rewritePrompt({ text, confirm }) {
      need("write");
      return narrow(await rewritePrompt(store, { text: scrub(text), confirm, ...authorship }));
    },
    async editPrompt({ find, replace }) {
      need("write");
      return narrow(await editPrompt(store, { find, replace: scrub(replace), ...authorship }));
    },
    recall: (query) => recall(store, { query: scrub(query), waking }),
    readFile: (name) => readFile(store, { name: scrub(name) }),
    async writeFile({ name, content, append }) {
      need("write");
      return writeFile(store, { name: scrub(name), content: scrub(content), append });
    },
    async setGoal({ days, ...texts }) {
      need("write");
      const { goal, test, dueAt, replaced } = await setGoal(store, {
        goal: scrub(texts.goal),
        test: scrub(texts.test),
        days,
        now: await getTime(),
      });
      return { goal, test, dueAt: new Date(dueAt * 1000), replaced: replaced?.goal };
    },
  };
}
