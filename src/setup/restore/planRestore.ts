import { isHash } from "viem";
import { privateKeyToAddress } from "viem/accounts";
import { followsChain } from "../../chain/gnosis.js";
import { RefusalError, UsageError } from "../../errors.js";
import { chooseNetwork, paperAddress } from "../../networks/chooseNetwork.js";
import { formatCommand, selectAgent } from "../../settings/formatCommand.js";
import type { Settings } from "../../settings/load.js";
import type { AgentLife, AgentRow } from "../../store/agents.js";
import { readWorld } from "../worldFiles.js";
import type { SavedAgent } from "./openBackup.js";

const KEY_FILE = "throwaway.key";

/** One agent's way from a backup into the store. */
export type Move = {
  saved: SavedAgent;
  to: Omit<AgentRow, "id">;
  replaces: AgentLife | undefined;
  /** Of the play-money world that comes with it, unless that world is here already. */
  files: SavedAgent["files"];
};

/** `restore` may replace an agent, `import` only adds one, and `new-wallet` gives one another key, on any network. */
export type RestoreMode = "restore" | "import" | "new-wallet";

type RestoreInputs = {
  mode: RestoreMode;
  saved: SavedAgent[];
  present: AgentLife[];
  /** The command as it was typed, for advice. */
  words: string;
};

/** Which of a file's agents go into the store, and in whose place. It changes nothing. */
export function planRestore(settings: Settings, inputs: RestoreInputs): Move[] {
  if (inputs.mode === "restore") return planReplacing(settings, inputs);
  const { mode, saved, present } = inputs;
  const on = (network: string) => saved.filter((it) => it.network === network);
  // On the way from paper to real money, `doctor` or a dry run may have left a live agent that is empty.
  const onPaper = mode === "new-wallet" ? on("paper").filter(({ lived }) => lived) : [];
  const onNetwork = on(settings.NETWORK).filter(({ lived }) => lived || onPaper.length === 0);
  const source =
    [...onNetwork, ...onPaper].find(({ name }) => name === settings.AGENT_NAME) ??
    only(onNetwork) ??
    only(onPaper) ??
    only(saved);
  if (!source) throw notInBackup(settings, inputs);
  return [(mode === "import" ? planImport : planNewWallet)(settings, source, present)];
}

function planImport(settings: Settings, source: SavedAgent, present: AgentLife[]): Move {
  const { id: _, lived: __, files, ...to } = source;
  if (settings.AGENT_NAME !== "default") to.name = settings.AGENT_NAME;
  if (to.network === "paper") to.address = paperAddress(to.name);
  const replaces = find(present, to);
  if (replaces?.lived) {
    throw new RefusalError(
      `This store already has an agent "${to.name}" on ${to.network}. Nothing was changed. Import under another AGENT_NAME, or into another store. To replace it, use \`tardigrade restore FILE\`.`,
    );
  }
  if (!followsChain(to.network) && !(KEY_FILE in files) && !isWorldHere(settings, to))
    throw noWorld(to);
  return { saved: source, to, replaces, files };
}

function planNewWallet(settings: Settings, source: SavedAgent, present: AgentLife[]): Move {
  const { address } = chooseNetwork(settings);
  if (!address)
    throw new UsageError("--new-wallet needs the new PRIVATE_KEY. `tardigrade init` makes one.");
  const { NETWORK: network, AGENT_NAME: name } = settings;
  const replaces = find(present, { name, network });
  // One that is only changing its key takes its own place. No other books are given up.
  if (replaces?.lived && (network === "paper" || network !== source.network)) {
    throw new RefusalError(
      `This store already has an agent "${name}" on ${network}. Nothing was changed. Set another AGENT_NAME, or another DATA_DIR.`,
    );
  }
  if (address === source.address && network !== "paper") {
    throw new UsageError(
      `The key in use is the backup's own, for ${address}. Set a new PRIVATE_KEY, or leave out --new-wallet.`,
    );
  }
  const user = present.find((it) => it.address === address && it.network === network && it.lived);
  if (user) {
    throw new RefusalError(
      `"${user.name}" already has books for ${address} in this store. Nothing was changed. Use a key that is new, or another DATA_DIR.`,
    );
  }
  const to = { name, network, address, createdAt: source.createdAt };
  return { saved: source, to, replaces, files: {} };
}

/** The agent that the settings name is put back, and so are those that the store lacks. */
function planReplacing(settings: Settings, inputs: RestoreInputs): Move[] {
  const { saved, present } = inputs;
  const own = find(saved, { name: settings.AGENT_NAME, network: settings.NETWORK });
  if (own?.network === "gnosis") {
    const namesake = find(present, own);
    const address = chooseNetwork(settings).address ?? (namesake?.lived ? namesake : own).address;
    if (address !== own.address) throw otherWallet(own, address);
  }
  const moves = saved.flatMap((agent): Move[] => {
    const { id: _, lived: __, files, ...to } = agent;
    const replaces = find(present, agent);
    // It may be here under another name.
    const isHere = present.some(({ lived, address }) => lived && address === agent.address);
    if (agent !== own && (replaces?.lived || isHere)) return [];
    // A play-money world that has moved on is still its chain, and recovers the books like any other.
    if (followsChain(to.network) || isWorldHere(settings, agent))
      return [{ saved: agent, to, replaces, files: {} }];
    if (replaces?.lived) throw otherWallet(agent, replaces.address);
    if (KEY_FILE in files) return [{ saved: agent, to, replaces, files }];
    if (agent !== own || saved.length > 1) return [];
    throw noWorld(to);
  });
  if (moves.length === 0) throw notInBackup(settings, inputs);
  return moves;
}

function find<agent extends AgentRow>(among: agent[], key: Pick<AgentRow, "name" | "network">) {
  return among.find(({ name, network }) => name === key.name && network === key.network);
}

const only = (agents: SavedAgent[]) => (agents.length === 1 ? agents[0] : undefined);

function isWorldHere(settings: Settings, agent: Move["to"]): boolean {
  const key = Buffer.from(readWorld(settings, agent)[KEY_FILE] ?? "", "base64")
    .toString()
    .trim();
  return isHash(key) && privateKeyToAddress(key) === agent.address;
}

function noWorld({ name, network }: Move["to"]): RefusalError {
  return new RefusalError(
    `"${name}" plays in a world that is neither in this backup nor in DATA_DIR. Nothing was changed. Copy the folder ${network}/${name} from its old DATA_DIR, or use a file that the backup command made.`,
  );
}

function otherWallet({ name, address }: AgentRow, inUse: string): RefusalError {
  return new RefusalError(
    `In this backup "${name}" has the wallet ${address}, and here it has ${inUse}. Nothing was changed. Use the old key, or add --new-wallet to go on under this one with fresh books.`,
  );
}

function notInBackup(settings: Settings, { saved, words }: RestoreInputs): RefusalError {
  const details = saved.map(
    (agent) =>
      `"${agent.name}" on ${agent.network}: \`${formatCommand(settings, words, selectAgent(agent))}\``,
  );
  return new RefusalError(
    `This backup has no agent "${settings.AGENT_NAME}" on ${settings.NETWORK}. Nothing was changed. It holds:`,
    { details },
  );
}
