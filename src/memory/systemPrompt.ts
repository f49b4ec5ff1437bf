import { readText } from "../texts.js";

/** The fixed rules come first, so that a provider's prompt cache outlives a change to `own`. */
export function composeSystemPrompt({ own }: { own: string }): string {
  return `${readText("rules")}\n\n${own}`;
}
