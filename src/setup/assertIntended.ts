import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { privateKeyToAddress } from "viem/accounts";
import { RefusalError } from "../errors.js";
import { findPrompt } from "../memory/prompt.js";
import { lookInStore, nameStore } from "../networks/agentStore.js";
import {
  describeWalletOwner,
  listOwnedWallets,
  toOwnedWallet,
  type WalletOwner,
} from "../networks/walletOwner.js";
import {
  describeLaunch,
  findEnvFile,
  formatCommand,
  type Launched,
  selectAgent,
} from "../settings/formatCommand.js";
import type { Settings } from "../settings/load.js";
import { type AgentLife, type AgentRow, listLives } from "../store/agents.js";
import { describeLocation, isPostgresUrl } from "../store/location.js";
import { toStore } from "../store/store.js";

type Intent = {
  /** The command and its arguments, for advice. */
  words: string;
  /** Whether the command's job includes starting an agent. */
  starts?: boolean;
};

/**
 * Refuses a command for an agent that is not there, or that has never lived while another may have
 * been meant. One that `starts` an agent is refused only a live wallet that another agent has.
 * It creates nothing.
 */
export async function assertIntended(settings: Settings, { words, starts }: Intent): Promise<void> {
  const { AGENT_NAME, NETWORK, PRIVATE_KEY } = settings;
  if (starts && NETWORK !== "gnosis") return;
  const location = nameStore(settings);
  const agents =
    (await lookInStore(location, async (db) => {
      const describe = async (it: AgentLife) => ({
        ...it,
        // One with no prompt has only been billed for a check or a dry run.
        started: (await findPrompt(toStore(db, it))) !== undefined,
      });
      return Promise.all((await listLives(db)).map(describe));
    })) ?? [];
  const named = agents.find(({ name, network }) => name === AGENT_NAME && network === NETWORK);
  if (named?.lived) return;

  const wallets = listOwnedWallets();
  const findWalletOwner = ({ id, name, address }: AgentRow) => {
    const { store } = toOwnedWallet({ address, agent: id }, { location, name }).owner;
    return wallets.find(({ owner }) => owner.agent === id && owner.store === store);
  };
  // It was adopted, imported or restored on purpose.
  if (named && findWalletOwner(named)) return;

  const wallet = PRIVATE_KEY && privateKeyToAddress(PRIVATE_KEY);
  const rivals = [...wallets, ...agents.filter(({ lived }) => lived)];
  if (starts && wallet && !rivals.some(({ address }) => address === wallet)) return;

  const describeWallet = ({ address, owner }: (typeof wallets)[number]) =>
    `The live wallet ${address} belongs to the store ${describeWalletOwner(owner)}: ${commandFor(owner, { settings, words })}`;
  const here = agents.flatMap((agent) => findWalletOwner(agent) ?? []);
  // This store's come first, since the first suggestion is the one that gets followed.
  const others = [
    ...here.map(describeWallet),
    ...agents
      .filter((agent) => agent.lived && !findWalletOwner(agent))
      .map(
        (agent) =>
          `"${agent.name}" on ${agent.network} is in this store: \`${formatCommand(settings, words, selectAgent(agent))}\``,
      ),
    ...wallets.filter((it) => !here.includes(it)).map(describeWallet),
  ];
  if (named?.started && others.length === 0) return;
  const envFile = findEnvFile(settings);
  const source =
    envFile && existsSync(envFile)
      ? envFile
      : `the defaults${envFile ? `, since there is no ${envFile}` : ""}`;
  const start = NETWORK === "gnosis" ? "adopt" : "run";
  const needs = NETWORK === "gnosis" && !wallet ? " with its PRIVATE_KEY set" : "";
  throw new RefusalError(
    `Nothing was done: no agent "${AGENT_NAME}" on ${NETWORK} has lived in ${describeLocation(location)}.`,
    {
      details: [
        `The settings came from the environment and ${source}. For another agent, give its --env-file, or check DATA_DIR, NETWORK and AGENT_NAME.`,
        ...others,
        `If you do mean a new agent here, start it first${needs}: \`${formatCommand(settings, start)}\``,
      ],
    },
  );
}

function commandFor(
  { store, name, envFile: recorded }: WalletOwner,
  { settings, words }: { settings: Launched; words: string },
): string {
  const isShared = isPostgresUrl(store);
  // An older record names no settings file, and by default that is beside the store's folder.
  const usual = isShared ? undefined : join(dirname(store), "..", ".env");
  const envFile = [recorded, usual].find((path) => path && existsSync(path));
  const launch = { ...(settings.launch ?? describeLaunch({ env: {} })), envFile };
  const command = formatCommand({ launch }, words, {
    ...(!isShared && { DATA_DIR: dirname(store) }),
    NETWORK: "gnosis",
    AGENT_NAME: name,
  });
  return `\`${command}\`${envFile ? "" : ", with its other settings in the environment"}`;
}
