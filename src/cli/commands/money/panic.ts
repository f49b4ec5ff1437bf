import { describePanic } from "../../../agent/withdraw/panic.js";
import type { Invocation } from "../../invocation.js";
import { actOnAgent } from "../../withAgent.js";

export async function panic(cli: Invocation): Promise<void> {
  const { output, signal } = cli;
  await actOnAgent(cli, { watched: true, starts: "live" }, async (agent, log) => {
    const result = await agent.panic({
      signal,
      onStopped: (notice) =>
        output.show(notice, ({ text }, { paint }) => paint("bold", `\n${text}`)),
    });
    const { sent, to, problems } = result;
    log({ type: "panic", sent, to, problems });
    output.print(result, (it) => `\n${describePanic(it)}`);
    if (problems.length > 0) cli.exitCode = 1;
  });
}
