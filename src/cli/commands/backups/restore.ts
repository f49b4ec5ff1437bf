import { resolve } from "node:path";
import { followsChain } from "../../../chain/gnosis.js";
import { formatAdvice, selectAgent } from "../../../settings/formatCommand.js";
import type { Settings } from "../../../settings/load.js";
import type { RestoreMode } from "../../../setup/restore/planRestore.js";
import { type RestoredAgent, restoreAgent } from "../../../setup/restore/restoreAgent.js";
import { showXdai } from "../../../utils/amounts.js";
import { quoteForShell } from "../../../utils/quoteForShell.js";
import { describeStop } from "../../../wallet/stops.js";
import { type Invocation, readSettings } from "../../invocation.js";
import { sections } from "../../views/layout.js";

export async function restore(
  cli: Invocation,
  file: string,
  { newWallet, isImport }: { newWallet?: boolean; isImport?: boolean },
): Promise<void> {
  const settings = readSettings(cli);
  const command = isImport ? "import" : "restore";
  // A damaged store is what the operator has come to fix, and needs no alert.
  if (!isImport) delete cli.settings;
  const mode = newWallet ? "new-wallet" : command;
  const words = `${command} ${quoteForShell(resolve(file))}${newWallet ? " --new-wallet" : ""}`;
  const restored = await restoreAgent(settings, file, { mode, words });
  const { store, agents, kept } = restored;
  cli.output.print(isImport ? { ...agents[0], store } : restored, () =>
    sections(
      ...agents.map((agent) => viewAgent(agent, { settings, store, mode })),
      kept !== undefined && `What was there is kept as ${kept}.`,
      mode === "restore" &&
        (settings.NETWORK === "paper"
          ? "All that it did since the backup is gone, its paper bets too."
          : "The next waking recovers the books from the chain. Instructions, prompts and forecasts since the backup are not in it."),
    ),
  );
}

function viewAgent(
  agent: RestoredAgent,
  { settings, store, mode }: { settings: Settings; store: string; mode: RestoreMode },
): string {
  const {
    name,
    network,
    rows,
    hasWallet,
    stops,
    from,
    missingForecasters = [],
    timers = [],
  } = agent;
  const [isImport, isLive] = [mode === "import", network === "gnosis"];
  const lines = [
    `${isImport ? "Imported" : "Restored"} "${name}" on ${network} into ${store}: ${rows} rows.`,
    from ? describeNewWallet(agent, from) : isLive && describeWallet(hasWallet),
    ...missingForecasters.map(
      ({ name, remedy, profit }) =>
        `${name} earned ${showXdai(profit)} xDAI on paper, and will not bet until you ${remedy}.`,
    ),
    timers.length > 0 &&
      `Its timers call ${timers.join(", ")}. On gnosis, one that may spend is refused and soon ends, unless you set TIMERS_SPEND=on before you resume.`,
    isLive && !isImport && "A live agent starts paused, since a backup lacks what came later.",
    ...stops.map(({ name }) => describeStop(name)),
  ];
  return formatAdvice(settings, lines.filter(Boolean).join("\n"), selectAgent({ name, network }));
}

function describeNewWallet(
  { network, address }: RestoredAgent,
  from: { name: string; network: string },
): string {
  const goesOn = `goes on ${network === "paper" ? "on paper" : `as ${address}`}, with fresh books.`;
  if (from.network === network && network !== "paper")
    return `It ${goesOn} What the old wallet holds has not been moved.`;
  const keepsTrust = followsChain(from.network) && followsChain(network);
  const brings = keepsTrust ? ", its records and its trust" : ", and has to earn its trust anew";
  return `"${from.name}" from ${from.network} ${goesOn} It keeps all that it wrote${brings}.`;
}

function describeWallet(hasWallet: boolean): string {
  return hasWallet
    ? "Its wallet now belongs to this store. Stop it on any other machine that still uses the old one."
    : "Its wallet stays where it was. `tardigrade dashboard` shows this copy. To spend from here, run `tardigrade adopt` with its key.";
}
