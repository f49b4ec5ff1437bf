import type { Invocation } from "../invocation.js";
import { sections } from "../views/layout.js";
import { viewBooks, viewIdentity, viewVitals } from "../views/status.js";
import { withAgent } from "../withAgent.js";

export async function status(cli: Invocation): Promise<void> {
  await withAgent(cli, async (agent) => {
    cli.output.show(agent.identity, viewIdentity);
    cli.output.print(
      await agent.status(),
      (now, screen) => `\n${sections(viewVitals(now, screen), viewBooks(now.books, screen))}`,
    );
  });
}
