import { FAMILIES } from "../../functions/index.js";
import type { Agent } from "../agent/agent.js";
import { describeError } from "../errors.js";
import { assertIntended } from "../setup/assertIntended.js";
import { createAgent } from "../setup/createAgent.js";
import { type Invocation, readSettings } from "./invocation.js";
import { createLog } from "./log.js";
import { viewIdentity } from "./views/status.js";
import { viewEvent } from "./views/waking.js";

type AgentWork<T> = (
  agent: Agent,
  log: <E extends { type: string }>(event: E) => void,
) => Promise<T>;

type AgentUse = {
  /** Events go to standard error unless they are what the command is watched for. */
  watched?: boolean;
  /** Whether standard output is the result's alone. */
  aside?: boolean;
  dryRun?: boolean | undefined;
  /** Whether it may start an agent that is not there: on any network, or only for a live key. */
  starts?: boolean | "live";
};

/** Opens the agent for one command, shows and logs its events, and closes it whatever happens. */
export async function withAgent<T>(
  cli: Invocation,
  use: AgentWork<T>,
  { watched = false, dryRun = false, starts = false }: AgentUse = {},
): Promise<T> {
  const settings = readSettings(cli);
  const mayStart = starts === "live" ? settings.NETWORK === "gnosis" : starts;
  // A dry run spends nothing, so it may try any wallet from any store.
  if (!dryRun) await assertIntended(settings, { words: cli.words, starts: mayStart });
  // Without them, not even a damaged store is reported to the operator's channels.
  if (dryRun) delete cli.settings;
  const log = dryRun ? () => {} : createLog(cli.output, { directory: settings.DATA_DIR });
  const agent = await createAgent({
    settings,
    functions: FAMILIES,
    dryRun,
    onEvent(event) {
      log(event);
      cli.output.show(event, viewEvent, { aside: !watched });
    },
  });
  try {
    return await use(agent, log);
  } catch (error) {
    const event = { type: "error", text: describeError(error) };
    log(event);
    throw error;
  } finally {
    await agent.close();
  }
}

/** The same, for a command that first says which network, wallet and store it acts on. */
export function actOnAgent(
  cli: Invocation,
  options: AgentUse,
  use: AgentWork<void>,
): Promise<void> {
  const announce: AgentWork<void> = (agent, log) => {
    cli.output.show(agent.identity, viewIdentity, { aside: options.aside ?? false });
    return use(agent, log);
  };
  return withAgent(cli, announce, options);
}
