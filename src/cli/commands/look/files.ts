import { showTime } from "../../../utils/time.js";
import type { Invocation } from "../../invocation.js";
import { listing } from "../../views/layout.js";
import { withAgent } from "../../withAgent.js";

/** Lists the agent's files, or prints the one that is named. */
export async function files(cli: Invocation, name: string | undefined): Promise<void> {
  if (name !== undefined) {
    const content = await withAgent(cli, (agent) => agent.files.read(name));
    return cli.output.print({ name, content }, (file) => file.content.replace(/\n$/, ""), {
      verbatim: true,
    });
  }
  const stored = await withAgent(cli, (agent) => agent.files.list());
  cli.output.print(stored, (all, { paint }) => {
    if (all.length === 0) return "The agent has written no files.";
    const rows = all.map(({ name, size, changedAt }) => [showTime(changedAt), String(size), name]);
    return listing(["Changed (UTC)", "Bytes", "Name"], rows, paint);
  });
}
