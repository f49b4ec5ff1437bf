import type { ChainConnection, Network } from "../../agent/network.js";
import { connectRpc } from "../../chain/rpc.js";
import { withoutChannels } from "../../operator/alerts/channels.js";
import type { Runtime } from "../../runtime.js";
import { closeOnError } from "../../utils/closeOnError.js";
import { copyToMemory } from "../agentStore.js";
import { serveWorld } from "../devchain/serveWorld.js";
import { impersonate } from "./impersonate.js";
import { startFork } from "./startFork.js";

type Placed = { runtime: Runtime; network: Network };

/**
 * The same agent as a dry run: a copy of its store in memory, a throwaway fork of its chain, no key
 * and no way to call the operator. The real store is only billed. Closing the copy closes it all.
 */
export async function toDryRun(real: Placed): Promise<Placed> {
  const { runtime } = real;
  const copy = await copyToMemory(runtime.settings, runtime.store);
  const { signer, translate } = impersonate(copy.address);

  async function openFork(): Promise<ChainConnection> {
    const chain = await real.network.open({ purpose: "read", store: copy });
    return closeOnError(chain.close, async () => {
      const upstream = connectRpc({ ...chain, urls: chain.rpcUrls });
      const fork = await startFork(upstream, { block: await upstream.getHead() });
      const world = await serveWorld(translate(fork), { name: "dry run" });
      return { rpcUrls: [world.url], close: () => world.close().finally(chain.close) };
    });
  }

  // The copy's books follow the fork, so there is one fork for as long as there is a copy.
  let opening: Promise<ChainConnection> | undefined;
  const network: Network = {
    getSigner: () => signer,
    async open() {
      opening ??= openFork().catch((error) => {
        opening = undefined;
        throw error;
      });
      return { rpcUrls: (await opening).rpcUrls, close: async () => {} };
    },
  };

  async function close(): Promise<void> {
    const connection = await opening?.catch(() => undefined);
    opening = undefined;
    await Promise.all([connection?.close(), copy.close(), runtime.store.close()]);
  }

  const settings = withoutChannels(runtime.settings);
  const billing = { store: runtime.store, getDailyCap: () => settings.MAX_DAILY_THINKING_XDAI };
  // A paper agent changes nothing but its store, so it needs no fork.
  return {
    network: copy.isPaper ? real.network : network,
    runtime: { ...runtime, settings, billing, store: { ...copy, close } },
  };
}
