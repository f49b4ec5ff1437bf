import { isHash } from "viem";
import type { Invocation } from "../../invocation.js";
import { actOnAgent } from "../../withAgent.js";

export async function call(cli: Invocation, text: string): Promise<void> {
  await actOnAgent(cli, { aside: true, starts: true }, async (agent, log) => {
    const { ok, output, data } = await agent.call(text, { signal: cli.signal });
    log({ type: "manual", call: text, ok, output });
    cli.output.print({ ok, output, data }, (result) => result.output);
    const hash = `${(data as { hash?: unknown } | null)?.hash}`;
    const isSent = isHash(hash) && agent.identity.network !== "paper";
    if (isSent) cli.output.show(hash, (it) => `Transaction ${it}`, { aside: true });
    if (!ok) cli.exitCode = 1;
  });
}
