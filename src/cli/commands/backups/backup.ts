import { type Backup, backUpAgent } from "../../../setup/backUpAgent.js";
import { exportAgent } from "../../../setup/exportAgent.js";
import { placeBackup } from "../../../store/backup.js";
import { type Invocation, readAgentSettings, readSettings } from "../../invocation.js";
import { chooseFile, save } from "../../saveFile.js";

export async function backup(cli: Invocation, { out }: { out?: string }): Promise<void> {
  const settings = readSettings(cli);
  const file =
    out === undefined ? undefined : chooseFile(out, settings.DATABASE_URL ? "jsonl" : "db");
  const made = settings.DATABASE_URL
    ? await backUpAsExport(cli, file)
    : await backUpAgent(settings, { out: file });
  cli.output.print(made, ({ file, agents }) => {
    const names = agents.map(({ name, network }) => `"${name}" on ${network}`).join(", ");
    return `Backed up ${names} to ${file}.\nIt holds no PRIVATE_KEY. Keep a copy of it, and of your settings file, off this machine.`;
  });
}

/** Postgres has no file to copy, so there the agent that the settings name is saved as JSON Lines. */
async function backUpAsExport(cli: Invocation, out: string | undefined): Promise<Backup> {
  const settings = await readAgentSettings(cli);
  const file = out ?? placeBackup(settings, "manual", "jsonl");
  await save(file, (write) => exportAgent(settings, write));
  return { file, agents: [{ name: settings.AGENT_NAME, network: settings.NETWORK }] };
}
