import type { Invocation } from "../invocation.js";
import { viewIdentity } from "../views/status.js";
import { withAgent } from "../withAgent.js";

export async function call(cli: Invocation, text: string): Promise<void> {
  await withAgent(cli, async (agent, log) => {
    cli.output.show(agent.identity, viewIdentity, { aside: true });
    const { ok, output, data } = await agent.call(text, { signal: cli.signal });
    log({ type: "manual", call: text, ok, output });
    cli.output.print({ ok, output, data }, (result) => result.output);
    if (!ok) cli.exitCode = 1;
  });
}
