import { type Alert, raiseAlert } from "../store/alerts.js";
import type { Life } from "./life.js";

/** Tells the operator of a condition, unless they have been told since it began. */
export async function alert({ store, scrub, emit }: Life, { key, text }: Alert): Promise<void> {
  const safe = scrub(text);
  if (await raiseAlert(store, { key, text: safe })) emit({ type: "alert", text: safe });
}
