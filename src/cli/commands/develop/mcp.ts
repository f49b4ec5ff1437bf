import { Writable } from "node:stream";
import { UsageError } from "../../../errors.js";
import { serveMcp } from "../../../servers/mcp/serveMcp.js";
import type { Invocation } from "../../invocation.js";
import { actOnAgent } from "../../withAgent.js";

export async function mcp(
  cli: Invocation,
  { allowSpend = false }: { allowSpend?: boolean },
): Promise<void> {
  if (process.argv.includes("--json"))
    throw new UsageError("Standard output carries the protocol here. Leave out --json.");
  // First of all, because a file of Functions may print while it loads.
  const output = claimStandardOutput();
  await actOnAgent(cli, { aside: true, starts: true }, async (agent) => {
    const connection = await agent.connect({ allowSpend });
    const spending = allowSpend ? "The client may spend." : "--allow-spend would let it spend.";
    const serving = `Serving ${connection.functions.length} Functions to an MCP client.`;
    cli.output.show(`${serving} ${spending}`, String, { aside: true });
    await serveMcp(connection, { input: process.stdin, output, signal: cli.signal });
  });
}

/** From here on, whatever else is printed goes to standard error. */
function claimStandardOutput(): Writable {
  const { stdout, stderr } = process;
  const write = stdout.write.bind(stdout);
  stdout.write = stderr.write.bind(stderr);
  return new Writable({
    write(chunk, _encoding, done) {
      // Queued at once on the real stream, which is drained before the process exits.
      write(chunk);
      done();
    },
  });
}
