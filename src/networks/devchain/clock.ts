import { UsageError } from "../../errors.js";
import { type ChainClient, cheat } from "./chainClient.js";

/** The latest block's time, in seconds. */
export async function now(client: ChainClient): Promise<number> {
  return Number((await client.getBlock()).timestamp);
}

/** The wall clock's time, in seconds. */
export function wallTime(): number {
  return Math.floor(Date.now() / 1000);
}

/** Cuts the chain loose from the wall clock: each block comes one second after the last. */
export async function detachClock(client: ChainClient): Promise<void> {
  await client.setBlockTimestampInterval({ interval: 1 });
}

/** Mines a block at `time`, in seconds. A time that has already come changes nothing. */
export async function travelTo(client: ChainClient, time: number): Promise<void> {
  if (!(time >= 0 && time < 2 ** 32)) {
    throw new UsageError(`${time} is not a chain time. Give seconds since 1970.`);
  }
  if (time > (await now(client))) await cheat(client, "evm_mine", Math.ceil(time));
}
