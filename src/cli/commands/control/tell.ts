import { UsageError } from "../../../errors.js";
import type { Invocation } from "../../invocation.js";
import { actOnAgent } from "../../withAgent.js";

/** Each form prints the instructions that then stand. */
export async function tell(
  cli: Invocation,
  words: string[],
  { list, drop }: { list?: boolean; drop?: number },
): Promise<void> {
  if ([words.length > 0, list, drop !== undefined].filter(Boolean).length !== 1)
    throw new UsageError("Give one of: an instruction in quotes, --list, or --drop N.");
  await actOnAgent(cli, {}, async ({ identity, instructions }) => {
    if (words.length > 0) await instructions.add(words.join(" "));
    if (drop !== undefined) await instructions.drop(drop);
    cli.output.print(await instructions.list(), (all) => {
      if (all.length === 0) return "\nThere are no standing instructions.";
      const reader =
        identity.brain === "reflex" ? "No model reads these now." : "The model reads these.";
      return [
        "",
        ...all.map(({ id, text }) => `${id}. ${text}`),
        `\n${reader} They do not bind the forecasters: MARKETS_EXCLUDE and the limits do.`,
      ].join("\n");
    });
  });
}
