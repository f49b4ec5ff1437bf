import type { Address } from "viem";
import { UsageError } from "../errors.js";
import { locateStore, openAgentStore } from "../networks/agentStore.js";
import { chooseNetwork } from "../networks/chooseNetwork.js";
import { isSameOwner } from "../networks/walletOwner.js";
import type { Settings } from "../settings/load.js";
import { isPostgresUrl } from "../store/location.js";
import { getStops, paused, type Stop } from "../wallet/stops.js";
import { assertIntended } from "./assertIntended.js";
import { findLastHolder, keepStops } from "./carryStops.js";
import { takeWallet } from "./takeWallet.js";

export type Adoption = {
  address: Address;
  store: string;
  name: string;
  /** False if the wallet belonged to this store already. */
  changed: boolean;
  /** The other store that had it, if one is known to have. */
  previous: { store: string; name: string } | undefined;
  /** The newest backup of the wallet's last agent, if that agent's store is lost. */
  backup: string | undefined;
  paused: boolean;
  /** This store's, which now include those of the wallet's last agent. */
  stops: Stop[];
};

/** Moves a live wallet, with its stops, to the store that the settings name. It needs no file. */
export async function adoptWallet(settings: Settings): Promise<Adoption> {
  if (settings.NETWORK !== "gnosis") {
    throw new UsageError(
      `Only a live wallet belongs to one store, and NETWORK is ${settings.NETWORK}. Run this with the settings for gnosis.`,
    );
  }
  const { address } = chooseNetwork(settings);
  // Without a key there is no wallet to make an agent for.
  if (!address) await assertIntended(settings, { words: "adopt", starts: true });
  const location = locateStore(settings);
  const store = await openAgentStore(settings, { location, address });
  try {
    const { address, db, agent } = store;
    const folder = settings.BACKUP_DIR;
    const last = await findLastHolder(address, { location, db, except: agent, folder });
    await keepStops(store, last?.stops);
    const { owner, previous } = await takeWallet(settings, { store, name: settings.AGENT_NAME });
    // Another Postgres database cannot be read from here, so any stop may hold there.
    if (previous && isPostgresUrl(previous.store) && previous.store !== owner.store)
      await paused.set(store, true);
    const changed = !previous || !isSameOwner(previous, owner);
    return {
      address,
      store: owner.store,
      name: owner.name,
      changed,
      previous: changed && previous ? { store: previous.store, name: previous.name } : undefined,
      backup: last?.backup,
      stops: await getStops(store),
      paused: (await paused.get(store)) ?? false,
    };
  } finally {
    await store.close();
  }
}
