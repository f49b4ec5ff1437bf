import { contracts } from "../../chain/gnosis.js";
import { connectRpc, findRpcReply, type Head, type Rpc } from "../../chain/rpc.js";
import { describeError, TardigradeError, TransientError, UsageError } from "../../errors.js";

/** The chain that a fork is made of. */
export type Upstream = { rpc: Rpc; head: Head };

/** The first of `urls` that answers and is Gnosis Chain. */
export async function findUpstream(urls: readonly string[]): Promise<Upstream> {
  const details: string[] = [];
  for (const url of urls) {
    const rpc = connectRpc({ urls: [url] });
    try {
      return { rpc, head: await rpc.getHead() };
    } catch (error) {
      details.push(...(error instanceof TardigradeError ? error.details : [describeError(error)]));
    }
  }
  throw new TransientError("No RPC can be forked. Check RPC_URL, or add a second one to it.", {
    details,
  });
}

/** The block that `FORK_BLOCK` names, or without one the newest. */
export async function findPinnedBlock(upstream: Upstream, pin: number | undefined): Promise<Head> {
  const block = pin === undefined ? upstream.head : await findForkableBlock(upstream, pin);
  if (block) return block;
  throw new UsageError(
    `The RPC cannot serve FORK_BLOCK ${pin}: its newest block is ${upstream.head.number}, and old ones take an archive node. Change FORK_BLOCK or RPC_URL.`,
  );
}

/**
 * Block `number`, if the upstream has its state. An upstream that is down or busy throws instead,
 * since that says nothing about the block.
 */
export async function findForkableBlock(
  { rpc, head }: Upstream,
  number: number,
): Promise<Head | undefined> {
  if (number > head.number) return undefined;
  const blockNumber = BigInt(number);
  const readState = (blockNumber: bigint) =>
    rpc.client.getBalance({ address: contracts.wxdai, blockNumber });
  try {
    await readState(blockNumber);
  } catch (error) {
    const reply = findRpcReply(error)?.message;
    if (!reply || /\brate|too many|time.?out|timed out|busy|capacity|try again/i.test(reply))
      throw new TransientError(`The RPC could not be forked: ${reply ?? describeError(error)}`);
    // One that refuses the newest block too has some other trouble.
    await readState(BigInt(head.number));
    return undefined;
  }
  const { hash, timestamp, baseFeePerGas } = await rpc.client.getBlock({ blockNumber });
  return { number, hash, time: Number(timestamp), baseFee: baseFeePerGas ?? 0n };
}
