import type { Step } from "./events.js";

const MAX_REPEATS = 4;
const MAX_BAD_REPLIES = 4;

/**
 * Watches one waking. Give it each step with its call's key (none for a bad reply), and it
 * returns why the waking is stuck, if it is.
 */
export function watchProgress(): (step: Step, key?: string) => string | undefined {
  const seen = new Set<string>();
  let repeats = 0;
  let badReplies = 0;
  return (step, key) => {
    badReplies = key === undefined ? badReplies + 1 : 0;
    if (badReplies >= MAX_BAD_REPLIES) return `${badReplies} replies in a row could not be used.`;
    const print = JSON.stringify([key, step.output]);
    repeats = seen.has(print) ? repeats + 1 : 0;
    seen.add(print);
    return repeats >= MAX_REPEATS ? "The same calls keep giving the same results." : undefined;
  };
}
