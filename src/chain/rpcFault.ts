import { RpcReplyError, TransientError } from "../errors.js";

/**
 * Why an RPC would not answer:
 * - `batch`: too many calls at once.
 * - `range`: too many blocks or logs. Ask for less.
 * - `rate`: too many calls lately, or it is busy.
 * - `pruned`: it no longer has that block, or its state or logs.
 * - `behind`: it does not have that block yet.
 * - `passing`: trouble of its own, which it says will pass.
 */
export type RpcFault = "batch" | "range" | "rate" | "pruned" | "behind" | "passing";

/** The RPC went on asking for a pause. It says nothing about the request, so it is no reply. */
export class ThrottledError extends TransientError {}

/** An HTTP status from 400 to 499 that does not invite another try, with no reply in its body. */
export class HttpRefusalError extends TransientError {}

/** A reply whose words mean something else, given the block that was asked for. */
export class MissingBlockError extends RpcReplyError {
  readonly fault: "pruned" | "behind";

  constructor(fault: "pruned" | "behind", reply: ConstructorParameters<typeof RpcReplyError>[0]) {
    super(reply);
    this.fault = fault;
  }
}

/** Nodes and hosts share few codes, and −32005 is any limit at all, so the words come first. */
const WORDS: [RpcFault | undefined, RegExp][] = [
  [undefined, /revert|VM execution error|nonce|already|insufficient funds|\bgas\b|\bfee/i],
  ["batch", /batch/i],
  [
    "rate",
    /\brate\b|rate.?limit|too many req|per (sec|min)|\/(sec|min)|throughput|quota|capacity|request (limit|count)|requests limited|slow down|throttl|overloaded|much load|\bbusy|no server available/i,
  ],
  [
    "behind",
    /beyond (the )?(current )?(head|latest)|not executed|(greater|later) than (the )?(latest|head)|future/i,
  ],
  [
    "pruned",
    /prun|trie node|no state|(state|receipts?|data|history)\b.*(not |un)available|historical|archive|too old|BlockOutOfRange/i,
  ],
  [
    "range",
    /\brange|more than \d|too many (logs|blocks|results)|max(imum)? (results|logs)|response.*(too (large|big)|size)|limited to|query (timeout|exceeds)|blocks distance/i,
  ],
  [
    "behind",
    /(header|block|resource)\b.*not (be )?found|could not be found|(unknown|not find) block|not (yet )?synced|syncing|unfinalized/i,
  ],
  [
    "passing",
    /temporar|retry|try again|timed? ?out|no (available |healthy )?(nodes?|upstream)|bad gateway/i,
  ],
];

const CODES: Record<number, RpcFault> = {
  429: "rate",
  4444: "pruned",
  [-32005]: "rate",
  [-32001]: "behind",
};

/** The kind of an RPC's refusal, from under viem's wrappers. `undefined` for anything else. */
export function rpcFault(error: unknown): RpcFault | undefined {
  if (error instanceof ThrottledError) return "rate";
  if (error instanceof MissingBlockError) return error.fault;
  if (!(error instanceof RpcReplyError))
    return error instanceof Error ? rpcFault(error.cause) : undefined;
  const text = `${error.message} ${typeof error.data === "string" ? error.data.slice(0, 300) : ""}`;
  const match = WORDS.find(([, words]) => words.test(text));
  return match ? match[0] : CODES[error.code ?? 0];
}

/** Whether the RPC said no, for any reason but its own load or trouble. */
export function isRefusal(error: unknown): boolean {
  if (error instanceof HttpRefusalError) return true;
  if (error instanceof RpcReplyError) return !["rate", "passing"].includes(rpcFault(error) ?? "");
  return error instanceof Error && isRefusal(error.cause);
}
