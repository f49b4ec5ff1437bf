import { existsSync, readFileSync } from "node:fs";
import { type Address, type Hash, numberToHex, type RpcBlock } from "viem";
import { isDeep, SETTLED } from "../chain/depth.js";
import type { Endpoint } from "../chain/endpoint.js";
import { CHAIN_ID } from "../chain/gnosis.js";
import type { Head } from "../chain/rpc.js";
import { rpcFault } from "../chain/rpcFault.js";
import { RefusalError } from "../errors.js";
import { type Entry, getLatestEntries, readEntries } from "../ledger/ledger.js";
import { defineState } from "../store/state.js";
import type { Store } from "../store/store.js";
import { createOnce } from "../utils/createFileOnce.js";
import { parseJson } from "../utils/parseJson.js";
import { createQueue } from "../utils/queue.js";
import { recordPath } from "./walletOwner.js";

/** Far more than a test chain mines in no time, and far less than Gnosis Chain's height. */
const IMPOSSIBLE_LEAP = 1_000_000;

type KnownBlock = Pick<Head, "number" | "hash" | "time">;
type VettedRpc = Pick<Endpoint, "name" | "request">;

/** What tells apart chains that share an id. A part is missing until an RPC has shown it. */
export type ChainIdentity = {
  genesis?: Hash | undefined;
  /** The block at which it was forked from another chain, or `null` if it is no fork. */
  forkedAt?: number | null | undefined;
  /** Names one run of a development node. */
  instance?: string | undefined;
  /** No reorg can remove it. */
  final?: KnownBlock | undefined;
  /** Becomes `final` once it is deep enough. */
  candidate?: KnownBlock | undefined;
};

export const savedIdentity = defineState<ChainIdentity>("chain");

/** The chain on which this user's key first signed under `NETWORK=gnosis`, in whatever store. */
function readSignedChain(address: Address): ChainIdentity | undefined {
  const path = recordPath(address, "chain");
  if (!existsSync(path)) return undefined;
  const chain = parseJson(readFileSync(path, "utf8"));
  if (chain) return chain;
  throw new RefusalError(
    `${path}, which names the chain that this key first signed on, is damaged. Delete it if the key has never signed in a rehearsal, and otherwise run \`tardigrade withdraw\` and make a new key.`,
  );
}

/** Only the first is kept. */
export function recordSignedChain(address: Address, chain: ChainIdentity): void {
  createOnce(recordPath(address, "chain"), () => JSON.stringify(chain));
}

type ChainCheckOptions = {
  /** Whether the store keeps what it sees of its chain. Default true. */
  learns?: boolean;
  /** Whether it must also be the chain that the key first signed on. Default true. */
  checksKey?: boolean;
  onRefusal?: ((text: string) => void) | undefined;
};

/**
 * A check that rejects for an RPC on another chain than the store's. A new store takes the chain of
 * the first RPC that answers. What an RPC has pruned, or will not say, counts neither way.
 */
export async function createChainCheck(
  store: Store,
  { learns = true, checksKey = true, onRefusal }: ChainCheckOptions = {},
): Promise<(server: VettedRpc, head: Promise<Head>) => Promise<void>> {
  const saved = await savedIdentity.get(store);
  let known = saved ?? { final: await findFirstEntry(store) };
  const [latest] = await getLatestEntries(store, 1);
  const inTurn = createQueue();

  async function judge(server: VettedRpc, seen: ChainEvidence): Promise<void> {
    // The RPC client refuses it by its id, and the store must not take it for its own.
    if (!seen.hasOurId) return;
    // A development node that was started again holds the same chain only if it loaded its state.
    const isRestarted = differ(known.instance, seen.instance);
    const difference =
      findDifference(known, seen) ??
      (isRestarted && latest && (await readHash(server, latest.block)) !== latest.blockHash
        ? `it is a development node without block ${latest.block} of the books`
        : undefined);
    if (difference) {
      const text = `${server.name} serves another chain than this store's: ${difference}. It is not used. Take it out of RPC_URL, or start a new store for that chain: set another DATA_DIR (or AGENT_NAME) and run \`tardigrade adopt\`.`;
      onRefusal?.(text);
      throw new RefusalError(text);
    }
    const signedOn = checksKey && readSignedChain(store.address);
    const other = signedOn && findKeyDifference(signedOn, seen);
    if (other) {
      throw new RefusalError(
        `The key of ${store.address} has signed on another chain than that of ${server.name} (${other}). What is signed on a rehearsal chain is valid on Gnosis Chain too, so one key is never used on both. Make a new key for this chain, in a new folder. \`tardigrade withdraw\` still returns what this one holds.`,
      );
    }
    const before = known;
    known = learn(known, seen);
    if (!learns || JSON.stringify(known) === JSON.stringify(before)) return;
    // A store that cannot be written signs nothing either, and can still be looked at.
    await savedIdentity.set(store, known).catch(() => {});
  }

  return async (server, head) => {
    const observing = observe(server, { known, head });
    if (saved) return judge(server, await observing);
    observing.catch(() => {});
    return inTurn(async () => judge(server, await observing));
  };
}

type ChainEvidence = Pick<ChainIdentity, "genesis" | "forkedAt" | "instance"> & {
  hasOurId: boolean;
  head: Head;
  /** By block number. */
  hashes: Map<number, Hash | undefined>;
};

async function observe(
  server: VettedRpc,
  options: { known: ChainIdentity; head: Promise<Head> },
): Promise<ChainEvidence> {
  const { genesis, final, candidate, instance } = options.known;
  const numbers = [0, final?.number, candidate?.number].filter((it) => it !== undefined);
  const [id, head, origin, hashes] = await Promise.all([
    genesis ? CHAIN_ID : server.request({ method: "eth_chainId" }),
    options.head,
    readOrigin(server, { wasDevelopment: instance !== undefined }),
    Promise.all(numbers.map(async (number) => [number, await readHash(server, number)] as const)),
  ]);
  const hasOurId = Number(id) === CHAIN_ID;
  return { ...origin, hasOurId, head, genesis: hashes[0]?.[1], hashes: new Map(hashes) };
}

/** A fork has every block of its parent up to the fork, so only its node can give it away. */
async function readOrigin(
  server: VettedRpc,
  { wasDevelopment }: { wasDevelopment: boolean },
): Promise<Pick<ChainIdentity, "forkedAt" | "instance">> {
  type Metadata = { instanceId?: string; forkedNetwork?: { forkBlockNumber: number } | null };
  const readMetadata = () => ask<Metadata>(server, "hardhat_metadata");
  // Some public RPCs turn away a whole batch for one method that they do not know.
  const [client, early] = await Promise.all([
    ask<string>(server, "web3_clientVersion"),
    wasDevelopment ? readMetadata() : undefined,
  ]);
  const isDevelopment = /^(anvil|hardhat)/i.test(client ?? "");
  const metadata = isDevelopment && !wasDevelopment ? await readMetadata() : early;
  if (!metadata) return client && !isDevelopment ? { forkedAt: null } : {};
  return {
    forkedAt: metadata.forkedNetwork?.forkBlockNumber ?? null,
    instance: metadata.instanceId,
  };
}

function findDifference(known: ChainIdentity, seen: ChainEvidence): string | undefined {
  const { final, candidate } = known;
  const { head, hashes } = seen;
  if (differ(known.genesis, seen.genesis)) return "its first block is a different one";
  if (differ(known.forkedAt, seen.forkedAt))
    return known.forkedAt ? "the store was used on a fork, and this is not it" : "it is a fork";
  if (known.forkedAt === undefined && final && final.number < (seen.forkedAt ?? 0))
    return "it is a fork, and younger than the books";
  if (final && differ(final.hash, hashes.get(final.number)))
    return `its block ${final.number} is a different one`;
  // One that is shorter and earlier only lags.
  if (final && head.number < final.number && head.time > final.time)
    return `it ends at block ${head.number}, and the store has seen block ${final.number} become final`;

  const last = candidate ?? final;
  if (!last || hashes.get(last.number) === last.hash) return undefined;
  const leap = Math.abs(head.number - last.number) - Math.abs(head.time - last.time);
  return leap > IMPOSSIBLE_LEAP
    ? `it is at block ${head.number}, too far from block ${last.number} for the time between them`
    : undefined;
}

function findKeyDifference(signedOn: ChainIdentity, seen: ChainEvidence): string | undefined {
  if (!signedOn.instance) return findDifference(signedOn, seen);
  // One rehearsal may follow another.
  if (seen.instance) return undefined;
  // A fork has its parent's blocks, so there an RPC that does not say what it is counts as another.
  if (signedOn.forkedAt || seen.forkedAt === null) return "that was a development node";
  return findDifference(signedOn, seen);
}

function learn(known: ChainIdentity, { head, hashes, ...seen }: ChainEvidence): ChainIdentity {
  const { candidate, final } = known;
  // An RPC that has not reached the store's blocks has not shown which chain it is on.
  if (final && head.number < final.number) return known;
  const isSettled = candidate && isDeep(candidate, { head, seconds: SETTLED });
  const hash = candidate && hashes.get(candidate.number);
  const isWaiting = candidate && !isSettled && !differ(candidate.hash, hash);
  return {
    genesis: known.genesis ?? seen.genesis,
    forkedAt: known.forkedAt === undefined ? seen.forkedAt : known.forkedAt,
    instance: seen.instance ?? known.instance,
    final: isSettled && hash === candidate.hash ? candidate : final,
    candidate: isWaiting ? candidate : { number: head.number, hash: head.hash, time: head.time },
  };
}

/** Books that were begun before stores knew their chain name it by their blocks. */
async function findFirstEntry(store: Store): Promise<KnownBlock | undefined> {
  const first: Entry | undefined = (await readEntries(store).next()).value;
  return first && { number: first.block, hash: first.blockHash, time: first.at };
}

async function readHash(server: VettedRpc, number: number): Promise<Hash | undefined> {
  const block = await ask<RpcBlock>(server, "eth_getBlockByNumber", [numberToHex(number), false]);
  return block?.hash ?? undefined;
}

/** `undefined` if the server has no answer. One that is only busy throws. */
async function ask<result>(
  server: VettedRpc,
  method: string,
  params: unknown[] = [],
): Promise<result | undefined> {
  try {
    return ((await server.request({ method, params })) ?? undefined) as result | undefined;
  } catch (error) {
    // Some refuse a method or an old block with an HTTP status. One that is down has no head either.
    if (rpcFault(error) !== "rate") return undefined;
    throw error;
  }
}

function differ<value>(ours: value | undefined, theirs: value | undefined): boolean {
  return ours !== undefined && theirs !== undefined && ours !== theirs;
}
