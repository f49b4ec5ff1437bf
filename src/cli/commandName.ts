import type { Invocation } from "./invocation.js";

export const IS_CHECKOUT: boolean = import.meta.url.endsWith(".ts");

/** What this user types to run a command. An install in a project puts nothing on their PATH. */
export function commandName({ env }: Pick<Invocation, "env">): string {
  if (IS_CHECKOUT) return "npm run agent --";
  return env.npm_command === "exec" ? "npx tardigrade" : "tardigrade";
}
