import { showXdai } from "../../../utils/amounts.js";
import type { Invocation } from "../../invocation.js";
import { actOnAgent } from "../../withAgent.js";

export async function forgiveDebt(cli: Invocation, amount: bigint | undefined): Promise<void> {
  await actOnAgent(cli, {}, async (agent, log) => {
    const result = await agent.forgiveDebt({ amount, signal: cli.signal });
    log({ type: "forgive-debt", ...result });
    cli.output.print(
      result,
      () => `\nForgave ${showXdai(result.forgiven)} xDAI. The agent owes ${showXdai(result.debt)}.`,
    );
  });
}
