import { BlockNotFoundError } from "viem";
import type { Head, Rpc } from "./rpc.js";
import { isRefusal } from "./rpcFault.js";

/** In seconds. By then any RPC has indexed a block, and Gnosis Chain has finalised it twice over. */
export const SETTLED = 320;
/** In seconds. No reorg is deeper. */
export const FINAL = 640;

/** A search for a block ends once it is this many seconds short, and then errs on the old side. */
const PRECISION = 600;

type Place = Pick<Head, "number" | "time">;
type Depth = { head: Place; seconds: number };

const found = new WeakMap<Place, Map<number, number>>();

/**
 * Time settles nothing while a chain stands still, so a depth also takes a block for every five of
 * its seconds. That is only a floor: on a slower chain, a depth lasts longer.
 */
export function fewestBlocks(seconds: number): number {
  return Math.ceil(seconds / 5);
}

/** Whether `block` lies at least `seconds` under `head`. */
export function isDeep(block: Place, { head, seconds }: Depth): boolean {
  return head.time - block.time >= seconds && head.number - block.number >= fewestBlocks(seconds);
}

/**
 * A block that is sure to lie `seconds` under `head`, and is not much deeper. It is negative if the
 * chain is too short. Blocks that it does not read are taken to be a second apart, which is the
 * least that their timestamps allow.
 */
export async function findDeepBlock({ client }: Rpc, { head, seconds }: Depth): Promise<number> {
  const known = found.get(head) ?? new Map<number, number>();
  found.set(head, known);
  if (known.has(seconds)) return known.get(seconds) as number;

  let [number, short] = [head.number, seconds];
  let step = fewestBlocks(seconds);
  do {
    number -= step;
    if (number <= 0) return number;
    const block = await client.getBlock({ blockNumber: BigInt(number) }).catch((error) => {
      if (!(error instanceof BlockNotFoundError || isRefusal(error))) throw error;
    });
    const gained = block ? head.time - Number(block.timestamp) - (seconds - short) : step;
    short -= gained;
    if (!block) break;
    step = Math.ceil(short / Math.max(1, gained / step));
  } while (short > PRECISION);

  known.set(seconds, number - Math.max(0, short));
  return number - Math.max(0, short);
}

/** How many blocks it takes to span the `seconds` before `head`. */
export async function countSpanning(rpc: Rpc, depth: Depth): Promise<number> {
  return depth.head.number - (await findDeepBlock(rpc, depth));
}
