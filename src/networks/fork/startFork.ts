import { findRpcReply, type Head, type Rpc } from "../../chain/rpc.js";
import { describeError, TransientError } from "../../errors.js";
import { closeOnError } from "../../utils/closeOnError.js";
import { type Anvil, startAnvil } from "../devchain/anvil.js";
import { cheat, createChainClient } from "../devchain/chainClient.js";
import { detachClock } from "../devchain/clock.js";
import {
  isRead,
  type RpcReply,
  type RpcRequest,
  rpcError,
  serveRpc,
} from "../devchain/serveRpc.js";
import { toWorldChain, type WorldChain } from "../devchain/serveWorld.js";

/** An anvil on top of one upstream block. Each of its own comes a second after the last. */
export type Fork = WorldChain & { mineEmpty(): Promise<void> };

/**
 * Anvil reaches the upstream through a loopback gate. So only reads get there, and the upstream's
 * URL, which may hold a key, is on no command line.
 */
export async function startFork(upstream: Rpc, { block }: { block: Head }): Promise<Fork> {
  const gate = await serveRpc((request) => readUpstream(upstream, request));
  let anvil: Anvil | undefined;
  const stop = async () => {
    await anvil?.stop();
    gate.stop();
  };

  return closeOnError(stop, async () => {
    anvil = await startAnvil({
      args: [
        ...["--fork-url", gate.url, "--fork-block-number", `${block.number}`],
        ...["--base-fee", `${block.baseFee}`, "--accounts", "0", "--no-rate-limit"],
      ],
    });
    const { url } = anvil;
    const client = createChainClient(url);
    if ((await client.getBlock()).hash !== block.hash)
      throw new TransientError(
        `Block ${block.number} was reorganised as it was forked. Try again.`,
      );
    // Left alone, the base fee would sink with each of the fork's nearly empty blocks.
    const holdBaseFee = () => client.setNextBlockBaseFeePerGas({ baseFeePerGas: block.baseFee });
    await Promise.all([client.setLoggingEnabled(false), detachClock(client), holdBaseFee()]);
    await client.setNextBlockTimestamp({ timestamp: BigInt(block.time + 1) });

    const chain = toWorldChain({ url, client, stop });
    return {
      ...chain,
      mineEmpty: () => cheat(client, "evm_mine").then(holdBaseFee),
      awaitMined: (hash) => chain.awaitMined(hash).finally(holdBaseFee),
    };
  });
}

async function readUpstream({ client }: Rpc, { method, params }: RpcRequest): Promise<RpcReply> {
  if (!isRead(method)) return rpcError(-32601, `The method ${method} does not exist.`);
  try {
    return { result: await client.request({ method, params } as never) };
  } catch (error) {
    const reply = findRpcReply(error);
    return rpcError(reply?.code ?? -32603, reply?.message ?? describeError(error));
  }
}
