import { gunzipSync, gzipSync } from "node:zlib";
import { describeError, TardigradeError } from "../../errors.js";
import { startAnvil } from "../devchain/anvil.js";
import type { ChainClient } from "../devchain/chainClient.js";
import { detachClock } from "../devchain/clock.js";
import { connectChain, type LocalChain } from "../devchain/localChain.js";
import { replay, toWorldChain } from "../devchain/serveWorld.js";
import { type Checkpoint, damagedWorld, type SavedWorld } from "./worldFiles.js";

/** Accounts, blocks, receipts and logs. */
export async function dumpChain(client: ChainClient): Promise<Pick<Checkpoint, "chain" | "head">> {
  const [dump, { number, hash }] = await Promise.all([client.dumpState(), client.getBlock()]);
  const chain = JSON.parse(gunzipSync(Buffer.from(dump.slice(2), "hex")).toString());
  // Call traces are most of a dump, and no standard method reads them.
  for (const { info } of chain.transactions) info.traces = [];
  return { chain, head: { number: Number(number), hash } };
}

/** Starts an anvil at the saved block, and checks that it is the very same block. */
export async function restoreChain(
  directory: string,
  { checkpoint, recent }: SavedWorld,
): Promise<LocalChain> {
  const args = ["--timestamp", `${checkpoint.genesis}`, "--no-request-size-limit"];
  const chain = connectChain(await startAnvil({ args }));
  const { client } = chain;
  try {
    const state = gzipSync(JSON.stringify(checkpoint.chain), { level: 1 }).toString("hex");
    await client.loadState({ state: `0x${state}` });
    const head = await client.getBlock();
    if (head.hash !== checkpoint.head.hash) throw new TardigradeError("its last block differs");

    await detachClock(client);
    await client.setNextBlockTimestamp({ timestamp: head.timestamp + 1n });
    const changed = await replay(toWorldChain(chain), recent);
    if (changed) throw new TardigradeError(`block ${changed.blockNumber} differs`);
    return chain;
  } catch (error) {
    await chain.stop();
    throw damagedWorld(directory, describeError(error));
  }
}
