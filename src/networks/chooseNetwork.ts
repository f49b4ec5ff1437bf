import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  type Address,
  getAddress,
  type Hex,
  keccak256,
  pad,
  serializeTransaction,
  slice,
  toHex,
} from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import type { Network } from "../agent/network.js";
import type { Extensions } from "../authoring/extensions.js";
import { TardigradeError, UsageError } from "../errors.js";
import { findEnvFile } from "../settings/formatCommand.js";
import type { Settings } from "../settings/load.js";
import { assertOwner } from "../store/owners.js";
import type { Store } from "../store/store.js";
import { closeOnError } from "../utils/closeOnError.js";
import { createOnce } from "../utils/createFileOnce.js";
import { nameStore } from "./agentStore.js";
import {
  type ChainIdentity,
  createChainCheck,
  recordSignedChain,
  savedIdentity,
} from "./chainIdentity.js";
import { localNews } from "./local/news.js";
import { readWorld } from "./local/worldFiles.js";
import { assertWalletOwner, ensureWalletOwner, toOwnedWallet } from "./walletOwner.js";

/** `address` is unknown on Gnosis without a key, where the store is then asked for it. */
export type ChosenNetwork = Network &
  Pick<Extensions, "news" | "demonstrates"> & { address: Address | undefined };

type NetworkOptions = {
  notice?(text: string): void;
  /** Whether a new throwaway key is saved. Default true. */
  savesKey?: boolean;
};

/** A local chain has Gnosis's id and addresses, so `PRIVATE_KEY` must sign nowhere but on Gnosis. */
export function chooseNetwork(settings: Settings, options: NetworkOptions = {}): ChosenNetwork {
  const { NETWORK } = settings;
  if (NETWORK === "gnosis") return liveNetwork(settings, options);
  if (NETWORK === "paper") return paperNetwork(settings, options);
  return NETWORK === "fork" ? forkNetwork(settings, options) : localNetwork(settings, options);
}

function liveNetwork(settings: Settings, { notice }: NetworkOptions): ChosenNetwork {
  const { PRIVATE_KEY, RPC_URL, MAX_HEAD_AGE_SECONDS, AGENT_NAME } = settings;
  const account = PRIVATE_KEY && privateKeyToAccount(PRIVATE_KEY);
  const identify = (store: Store) =>
    toOwnedWallet(store, {
      location: nameStore(settings),
      name: AGENT_NAME,
      envFile: findEnvFile(settings),
    });
  let spender: Store | undefined;
  let chain: ChainIdentity | undefined;

  return {
    address: account?.address,
    async assertOwnsWallet(store) {
      assertWalletOwner(identify(store));
      await assertOwner(store, { takes: false });
    },
    getSigner() {
      if (!account) {
        throw new UsageError(
          "NETWORK=gnosis needs PRIVATE_KEY to spend. `tardigrade init` makes one.",
        );
      }
      return {
        address: account.address,
        async signTransaction(transaction, options) {
          if (!spender) throw new TardigradeError("The wallet was not opened for spending.");
          // Another store may have adopted the wallet since it was opened.
          ensureWalletOwner(identify(spender));
          if (chain) recordSignedChain(account.address, chain);
          return account.signTransaction(transaction, options);
        },
      };
    },
    async open({ purpose, store, maySign = purpose !== "read" }) {
      if (purpose !== "read") {
        assertWalletOwner(identify(store));
        await assertOwner(store, { takes: true });
        ensureWalletOwner(identify(store));
        spender = store;
      }
      const check = await createChainCheck(store, {
        checksKey: maySign && purpose !== "withdraw",
        // With one URL, the refusal is the error. With more, the others would hide it.
        onRefusal: RPC_URL[1] ? notice : undefined,
      });
      const vet: typeof check = async (server, head) => {
        await check(server, head);
        if (maySign) chain ??= await savedIdentity.get(store);
      };
      return { rpcUrls: RPC_URL, maxHeadAge: MAX_HEAD_AGE_SECONDS, vet, close: async () => {} };
    },
  };
}

function paperNetwork(
  { AGENT_NAME, RPC_URL, MAX_HEAD_AGE_SECONDS }: Settings,
  { notice }: NetworkOptions,
): ChosenNetwork {
  const address = paperAddress(AGENT_NAME);
  return {
    address,
    // There is no key. The journal keeps each transaction unsigned, which no node would take.
    getSigner: () => ({ address, signTransaction: async (it) => serializeTransaction(it) }),
    async open({ store }) {
      const vet = await createChainCheck(store, { onRefusal: RPC_URL[1] ? notice : undefined });
      return { rpcUrls: RPC_URL, maxHeadAge: MAX_HEAD_AGE_SECONDS, vet, close: async () => {} };
    },
  };
}

/** Nobody has its key, and it begins with 24 zeros so that nobody takes it for a wallet. */
export function paperAddress(name: string): Address {
  return getAddress(pad(slice(keccak256(toHex(name)), 0, 8), { size: 20 }));
}

function forkNetwork(
  { DATA_DIR, AGENT_NAME, RPC_URL, FORK_BLOCK }: Settings,
  { notice = () => {}, savesKey }: NetworkOptions,
): ChosenNetwork {
  const signer = throwawayAccount(join(DATA_DIR, "fork", AGENT_NAME), savesKey);
  return {
    address: signer.address,
    standsStill: true,
    getSigner: () => signer,
    async open({ purpose, store }) {
      const { openForkWorld } = await import("./fork/forkWorld.js");
      const readOnly = purpose === "read";
      return openForkWorld(store, { urls: RPC_URL, pin: FORK_BLOCK, readOnly, notice });
    },
  };
}

function localNetwork(
  { DATA_DIR, AGENT_NAME, WORLD_SEED }: Settings,
  { savesKey }: NetworkOptions,
): ChosenNetwork {
  const directory = join(DATA_DIR, "local", AGENT_NAME);
  const signer = throwawayAccount(directory, savesKey);
  const { address } = signer;
  return {
    address,
    demonstrates: true,
    standsStill: true,
    news: localNews(async () => (await readWorld(directory))?.checkpoint.seed ?? WORLD_SEED),
    getSigner: () => signer,
    async open({ purpose }) {
      const { openLocalWorld } = await import("./local/localWorld.js");
      const readOnly = purpose === "read";
      const world = await openLocalWorld({ directory, address, seed: WORLD_SEED, readOnly });
      return closeOnError(world.close, async () => {
        if (purpose === "wake") await world.advance();
        return { rpcUrls: [world.url], travelTo: world.travelTo, close: world.close };
      });
    },
  };
}

/** The key in `directory`, made on first use. It guards play money only. */
function throwawayAccount(directory: string, savesKey = true) {
  const path = join(directory, "throwaway.key");
  if (!savesKey && !existsSync(path)) return privateKeyToAccount(generatePrivateKey());
  const key = createOnce(path, generatePrivateKey).trim();
  if (/^0x[0-9a-f]{64}$/.test(key)) return privateKeyToAccount(key as Hex);
  throw new TardigradeError(
    `${path} is damaged, and has been left as it is. Restore it, or use another DATA_DIR.`,
  );
}
