import type { ResumeOptions } from "../../../agent/pause.js";
import type { Invocation } from "../../invocation.js";
import { viewStops } from "../../views/status.js";
import { actOnAgent } from "../../withAgent.js";

export async function pause(cli: Invocation): Promise<void> {
  await actOnAgent(cli, {}, async (agent, log) => {
    await agent.pause();
    log({ type: "pause" });
    cli.output.print(
      { paused: true },
      () => "\nPaused: no new payment is made until `tardigrade resume`. Withdrawing still works.",
    );
  });
}

export async function resume(cli: Invocation, options: ResumeOptions): Promise<void> {
  await actOnAgent(cli, {}, async (agent, log) => {
    await agent.resume(options);
    log({ type: "resume", ...options });
    const stops = await agent.stops();
    cli.output.print({ paused: stops.some(({ name }) => name === "pause"), stops }, (it, screen) =>
      it.stops.length > 0
        ? `\nDone, but the agent still places no bets.\n\n${viewStops(it.stops, screen)}`
        : `\n${options.alerts ? "Marked as read. The agent may spend." : "Resumed: the agent may spend again."}`,
    );
  });
}
