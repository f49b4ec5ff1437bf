import type { ChainConnection } from "../agent/network.js";
import { contracts } from "../chain/gnosis.js";
import { connectRpc } from "../chain/rpc.js";
import { TransientError } from "../errors.js";
import { fillHistory, type HistoryProgress, listHistory } from "../markets/history.js";
import type { PastMarket } from "../markets/pastMarket.js";
import type { Settings } from "../settings/load.js";
import { openStore } from "../store/store.js";
import { DAY } from "../utils/time.js";
import { chooseNetwork } from "./chooseNetwork.js";

/** Each carries on from where the last one failed. */
const ATTEMPTS = 3;

type ChainHistoryOptions = {
  days: number;
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: HistoryProgress) => void) | undefined;
};

/**
 * The vetted markets of the last `days`, oldest first: the local world's under `NETWORK=local`,
 * else those of `RPC_URL`. It needs no key, and leaves the agent's store alone.
 */
export async function readChainHistory(
  settings: Settings,
  { days, signal, onProgress }: ChainHistoryOptions,
): Promise<PastMarket[]> {
  // The factory never trades, so no path ends early at a trade of this store's wallet.
  const address = contracts.factory;
  const store = await openStore({
    location: ":memory:",
    name: "history",
    network: "gnosis",
    address,
  });
  let world: ChainConnection | undefined;
  try {
    if (settings.NETWORK === "local")
      world = await chooseNetwork(settings, { savesKey: false }).open({ purpose: "read", store });
    const rpc = connectRpc({ urls: world?.rpcUrls ?? settings.RPC_URL, signal });
    const trouble = new Set<string>();
    const client = { rpc, store, signal, rules: settings, notice: trouble.add.bind(trouble) };
    const head = await rpc.getHead();
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const isWhole = await fillHistory(client, { head, days, seconds: Infinity, onProgress });
      signal?.throwIfAborted();
      if (isWhole) return await listHistory(store, { since: head.time - days * DAY });
    }
    throw new TransientError(
      `The last ${days} days could not be read whole. Ask for fewer with --days, or use another RPC_URL.`,
      { details: [...trouble] },
    );
  } finally {
    await Promise.all([world?.close(), store.close()]);
  }
}
