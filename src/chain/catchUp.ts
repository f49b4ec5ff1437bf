import { setTimeout as sleep } from "node:timers/promises";
import { type Address, isAddressEqual } from "viem";
import { RpcReplyError } from "../errors.js";
import { BLOCK_PARAM } from "./blockParam.js";
import type { Endpoint } from "./endpoint.js";
import { contracts } from "./gnosis.js";
import type { EndpointRequest } from "./postCalls.js";
import { MissingBlockError, rpcFault } from "./rpcFault.js";

/**
 * Shares of a slot. Behind a load balancer the next try may reach another node, so the first come
 * quickly. A single node needs the whole slot.
 */
const DELAYS = [0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.2, 0.2, 0.3];
/**
 * What is missing this many blocks under the head is pruned, and not yet to come. They span two
 * minutes at the least, and every node keeps as many.
 */
export const MAX_LAG = 128;
/** No more blocks than this, a second apart, can come while a node is waited for. */
const MAX_GAIN = 5;

type Patience = { slotMs: number; signal?: AbortSignal | undefined };

/**
 * Reads again, for about a slot, while the outcome shows a node that is behind, and gives the last
 * outcome. `lagOf` is how many blocks it lacks, or `false` if it is not behind.
 */
export async function catchUp<value>(
  read: () => Promise<value>,
  { lagOf, slotMs, signal }: Patience & { lagOf(outcome: value): number | false },
): Promise<value> {
  let waitedMs = 0;
  for (const delay of DELAYS) {
    const outcome = await read();
    const lag = lagOf(outcome);
    // One that is far behind will not catch up in a slot, though the next try may reach another.
    const most = waitedMs < slotMs / 20 ? MAX_LAG : MAX_GAIN;
    if (lag === false || lag > most || signal?.aborted) return outcome;
    await sleep(delay * slotMs);
    waitedMs += delay * slotMs;
  }
  return read();
}

/** Asks again while the answer shows a node that has yet to reach `newest`, a block known to exist. */
export async function askCaughtUp(
  { name, request: ask }: Endpoint,
  { request, newest, ...patience }: Patience & { request: EndpointRequest; newest: number },
): Promise<unknown> {
  const age = newest - (blockOf(request) ?? newest);
  const isRecent = age >= 0 && age <= MAX_LAG;
  function isBehind(outcome: unknown): boolean {
    const needsBlock = request.method in BLOCK_PARAM || request.method === "eth_getBlockByNumber";
    if (outcome === null) return isRecent && needsBlock;
    // Older Erigon runs a call at a block that it lacks against no state at all.
    if (outcome === "0x") return isRecent && mustReturnData(request);
    const fault = outcome instanceof RpcReplyError && rpcFault(outcome);
    if (lacksLogs(outcome)) return age <= MAX_LAG;
    // A node that has a block's header, and is still running it, says that it has no state.
    return (fault === "behind" && age <= MAX_LAG) || (fault === "pruned" && needsBlock && age <= 0);
  }
  const read = () =>
    ask(request).catch((error) => (error instanceof RpcReplyError ? error : Promise.reject(error)));

  // Some nodes never have their newest block's logs, so the caller had better read behind it.
  const lagOf = (it: unknown) => isBehind(it) && (lacksLogs(it) ? MAX_LAG : age);
  const outcome = await catchUp(read, { ...patience, lagOf });
  if (!(outcome instanceof RpcReplyError)) return outcome;
  if (isBehind(outcome)) {
    const message = `The RPC at ${name} has not caught up. Try again later, or add a second one to RPC_URL. It says: ${outcome.message}`;
    throw new MissingBlockError("behind", { ...outcome, message });
  }
  throw rpcFault(outcome) === "behind" ? new MissingBlockError("pruned", outcome) : outcome;
}

/** Nethermind's words for a range whose last block has no receipts, be it too old or too new. */
function lacksLogs(outcome: unknown): boolean {
  return (
    outcome instanceof RpcReplyError &&
    /'to' block/i.test(outcome.message) &&
    rpcFault(outcome) === "pruned"
  );
}

/** A read of one of our own contracts, or by a lens. Another call may well return nothing. */
function mustReturnData({ method, params }: EndpointRequest): boolean {
  if (method !== "eth_call") return false;
  const [{ from, to }] = params as [{ from?: Address; to?: Address }];
  return !from && (!to || Object.values(contracts).some((it) => isAddressEqual(it, to)));
}

/** The newest block that a request names by its number. */
function blockOf({ method, params }: EndpointRequest): number | undefined {
  const list = (params ?? []) as unknown[];
  const block =
    method === "eth_getLogs"
      ? (list[0] as { toBlock?: unknown }).toBlock
      : list[method === "eth_getBlockByNumber" ? 0 : (BLOCK_PARAM[method] ?? -1)];
  return Number.isSafeInteger(Number(block)) ? Number(block) : undefined;
}
