import { join } from "node:path";
import type { Address, Hex } from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { createOnce } from "../createOnce.js";
import { TardigradeError, UsageError } from "../errors.js";
import type { Habitat } from "../life/life.js";
import type { Settings } from "../settings.js";

/** `address` is unknown on Gnosis without a key, where the store is then asked for it. */
export type Home = Habitat & { address: Address | undefined };

/** A local chain has Gnosis's id and addresses, so `PRIVATE_KEY` must sign nowhere but on Gnosis. */
export function chooseHabitat(settings: Settings): Home {
  return settings.NETWORK === "gnosis" ? liveHabitat(settings) : localHabitat(settings);
}

function liveHabitat({ PRIVATE_KEY, RPC_URL, MAX_HEAD_AGE_SECONDS }: Settings): Home {
  const signer = PRIVATE_KEY && privateKeyToAccount(PRIVATE_KEY);
  return {
    address: signer?.address,
    demonstrates: false,
    getSigner() {
      if (signer) return signer;
      throw new UsageError(
        "NETWORK=gnosis needs PRIVATE_KEY to spend. `tardigrade init` makes one.",
      );
    },
    open: async () => ({
      rpcUrls: RPC_URL,
      maxHeadAge: MAX_HEAD_AGE_SECONDS,
      close: async () => {},
    }),
  };
}

function localHabitat({ DATA_DIR, AGENT_NAME, WORLD_SEED }: Settings): Home {
  const directory = join(DATA_DIR, "local", AGENT_NAME);
  const signer = throwawayAccount(join(directory, "throwaway.key"));
  const { address } = signer;
  return {
    address,
    demonstrates: true,
    getSigner: () => signer,
    async open({ purpose }) {
      const { openLocalWorld } = await import("./localWorld.js");
      const world = await openLocalWorld({
        directory,
        address,
        seed: WORLD_SEED,
        readOnly: purpose === "read",
      });
      try {
        if (purpose === "wake") await world.advance();
        return { rpcUrls: [world.url], close: world.close };
      } catch (error) {
        await world.close();
        throw error;
      }
    },
  };
}

/** The key in `path`, made on first use. It guards play money only. */
function throwawayAccount(path: string) {
  const key = createOnce(path, generatePrivateKey).trim();
  if (/^0x[0-9a-f]{64}$/.test(key)) return privateKeyToAccount(key as Hex);
  throw new TardigradeError(
    `${path} is damaged, and has been left as it is. Restore it, or use another DATA_DIR.`,
  );
}
