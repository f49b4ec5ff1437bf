import type { Invocation } from "../invocation.js";
import { viewIdentity } from "../views/status.js";
import { viewBrain, viewSummary } from "../views/waking.js";
import { withAgent } from "../withAgent.js";

export async function run(cli: Invocation, { task }: { task?: string }): Promise<void> {
  const { output, signal } = cli;
  await withAgent(
    cli,
    async (agent, log) => {
      output.show(agent.identity, viewIdentity);
      output.show(agent.identity, viewBrain);
      const waking = await agent.wake({ task, signal });
      const { id, outcome, reason, answer, usage } = waking;
      log({ type: "end", id, outcome, reason, answer, usage });
      output.print(waking, viewSummary);
      if (outcome === "failed") cli.exitCode = 1;
    },
    { watched: true },
  );
}
