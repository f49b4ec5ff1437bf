import { defineState } from "../store/state.js";
import type { Store } from "../store/store.js";

/** An agent without a model never reads its news, so the oldest gives way. */
const MAX_LINES = 20;

/** A line for the next briefing that a model reads. */
export type NewsLine = {
  /** In our own words. Quote whatever a model or a stranger wrote with `JSON.stringify`. */
  text: string;
  /** A line replaces an unread one on the same topic. Default the text. */
  topic?: string;
  /** Whether it is a reason to wake the model under `--if-needed`. Default false. */
  wakes?: boolean;
};

const news = defineState<NewsLine[]>("news", []);

/**
 * Leaves the agent a line, which every briefing gives until a model has answered one.
 *
 * @example
 * await leaveNews(store, { topic: "rule big", text: 'Rule "big" was retired.', wakes: true });
 */
export async function leaveNews(store: Store, line: NewsLine): Promise<void> {
  await news.update(store, (lines) => {
    const all = [...lines.filter((it) => topicOf(it) !== topicOf(line)), line];
    const spare = all.length > MAX_LINES ? (all.find((it) => !it.wakes) ?? all[0]) : undefined;
    return all.filter((it) => it !== spare);
  });
}

/** What no model has seen yet, oldest first. */
export const listNews: (store: Store) => Promise<NewsLine[]> = news.get;

/** Drops the lines that a model has seen. One that was left meanwhile stays. */
export async function dismissNews(store: Store, seen: readonly NewsLine[]): Promise<void> {
  if (seen.length === 0) return;
  const texts = seen.map(({ text }) => text);
  await news.update(store, (lines) => lines.filter(({ text }) => !texts.includes(text)));
}

function topicOf({ topic, text }: NewsLine): string {
  return topic ?? text;
}
