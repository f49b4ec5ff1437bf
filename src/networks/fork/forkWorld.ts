import type { Address, Hash, Hex } from "viem";
import type { ChainConnection } from "../../agent/network.js";
import type { Head } from "../../chain/rpc.js";
import { describeError, TardigradeError } from "../../errors.js";
import { takeLease, walletName } from "../../store/lease.js";
import { defineState } from "../../store/state.js";
import type { Store } from "../../store/store.js";
import { ONE } from "../../utils/amounts.js";
import { closeOnError } from "../../utils/closeOnError.js";
import { fund } from "../devchain/chainClient.js";
import { replay, serveWorld } from "../devchain/serveWorld.js";
import { forgetChain } from "./forgetChain.js";
import { type Fork, startFork } from "./startFork.js";
import { findForkableBlock, findPinnedBlock, findUpstream, type Upstream } from "./upstream.js";

/** All it takes to make a fork again, down to its block hashes. */
type Recipe = {
  block: Head;
  /** `FORK_BLOCK` as it was when the fork began. */
  pin?: number | undefined;
  sent: { raw: Hex; blockHash: Hash }[];
};

/** It is kept with the books, so that the two can only be replaced together. */
const savedRecipe = defineState<Recipe>("fork");

type ForkWorldOptions = {
  urls: readonly string[];
  /** The block to fork. Default: the saved fork's, else the newest. */
  pin: number | undefined;
  /** Saves no transaction. Otherwise, the caller holds the wallet's lease. */
  readOnly: boolean;
  notice(text: string): void;
};

type Opened = { fork: Fork; recipe: Recipe };

/** Opens the agent's fork as it was left, or a fresh one when that can no longer be done. */
export async function openForkWorld(
  store: Store,
  options: ForkWorldOptions,
): Promise<ChainConnection> {
  const { urls, pin, readOnly, notice } = options;
  const { address } = store;
  const upstream = await findUpstream(urls);
  const saved = await savedRecipe.get(store);

  async function begin(reason: string | undefined): Promise<Opened> {
    const block = await findPinnedBlock(upstream, pin);
    const recipe = { block, pin, sent: [] };
    const fork = await startFunded(upstream, { block, address });
    // With no fork yet there are no books to be wrong, so a look need not settle on a block.
    if (readOnly && !saved) return { fork, recipe };
    await closeOnError(fork.stop, () => replaceBooks(store, { recipe, hasLease: !readOnly }));
    notice(
      reason
        ? `${reason}, so this is a fresh fork of block ${block.number}. The wallet is back at 10 xDAI, with no positions and new books. The prompt and history are kept.`
        : `Forked block ${block.number}, and gave the wallet 10 xDAI of play money.`,
    );
    return { fork, recipe };
  }

  const resumed = saved && (await resume(upstream, { saved, pin, address }));
  const { fork, recipe } = typeof resumed === "object" ? resumed : await begin(resumed);
  const { url, close } = await serveWorld(fork, {
    name: "fork",
    async save({ raw, blockHash }) {
      recipe.sent.push({ raw, blockHash });
      if (!readOnly) await savedRecipe.set(store, recipe);
    },
  });
  return { rpcUrls: [url], close };
}

/** The saved fork, or why it is over. */
async function resume(
  upstream: Upstream,
  { saved, pin, address }: { saved: Recipe; pin: number | undefined; address: Address },
): Promise<Opened | string> {
  const { number, hash } = saved.block;
  if (pin !== saved.pin && pin !== number) return "FORK_BLOCK has changed";
  const block = await findForkableBlock(upstream, number);
  if (!block) return `The RPC cannot serve block ${number}, where the last fork began`;
  if (block.hash !== hash) return `The RPC's block ${number} is not the one that was forked`;

  const fork = await startFunded(upstream, { block, address });
  const changed = await replay(fork, saved.sent).catch(async (error) => {
    await fork.stop();
    throw new TardigradeError(
      `The fork of block ${number} could not be resumed. Try again, or change FORK_BLOCK to start a fresh one.`,
      { details: [describeError(error)] },
    );
  });
  if (!changed) return { fork, recipe: saved };
  await fork.stop();
  return "The last fork's transactions no longer give the same blocks";
}

async function replaceBooks(
  store: Store,
  { recipe, hasLease }: { recipe: Recipe; hasLease: boolean },
): Promise<void> {
  // Even a reader must not take the books from under a process that is spending.
  const lease = hasLease
    ? undefined
    : await takeLease(store, { wallet: walletName("fork", store) });
  await store
    .transaction(async (store) => {
      await forgetChain(store);
      await savedRecipe.set(store, recipe);
    })
    .finally(() => lease?.release());
}

async function startFunded(
  { rpc }: Upstream,
  { block, address }: { block: Head; address: Address },
): Promise<Fork> {
  const fork = await startFork(rpc, { block });
  return closeOnError(fork.stop, async () => {
    await fund(fork.client, address, 10n * ONE);
    // The upstream's own block must not be the one that shows money it never had.
    await fork.mineEmpty();
    return fork;
  });
}
