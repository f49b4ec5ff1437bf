import {
  type Address,
  type Hash,
  keccak256,
  numberToHex,
  parseTransaction,
  recoverTransactionAddress,
  type TransactionSerializedEIP1559,
} from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import type { Signer } from "../../wallet/transactions/journal.js";
import type { RpcReply, RpcRequest } from "../devchain/serveRpc.js";
import type { Fork } from "./startFork.js";

/**
 * Acts as `address` without its key. The signer uses a key made here and never funded, so its bytes
 * are worth nothing anywhere. The fork that `translate` gives mines them in the name of `address`.
 */
export function impersonate(address: Address): {
  signer: Signer;
  translate(fork: Fork): Fork;
} {
  const standIn = privateKeyToAccount(generatePrivateKey());
  /** The journal knows a transaction by the hash of its bytes, and the fork by another. */
  const toFork = new Map<string, Hash>();
  const toJournal = new Map<string, string>();

  async function send(fork: Fork, request: RpcRequest): Promise<RpcReply> {
    const raw = request.params[0] as TransactionSerializedEIP1559;
    // What the real agent left in flight has its own signature, and is played as it is.
    const isOurs =
      (await recoverTransactionAddress({ serializedTransaction: raw })) === standIn.address;
    await fork.client.impersonateAccount({ address });
    const reply = await fork.forward(isOurs ? unsign(raw) : request);
    if ("error" in reply) return reply;
    const [ours, theirs] = [keccak256(raw), reply.result as Hash];
    toFork.set(ours, theirs);
    toJournal.set(theirs, ours);
    return { result: ours };
  }

  function unsign(raw: TransactionSerializedEIP1559): RpcRequest {
    const { to, data, nonce, value, gas, maxFeePerGas, maxPriorityFeePerGas } =
      parseTransaction(raw);
    const numbers = Object.entries({ nonce, value, gas, maxFeePerGas, maxPriorityFeePerGas });
    const quantities = Object.fromEntries(numbers.map(([key, it]) => [key, numberToHex(it ?? 0)]));
    const params = [{ from: address, to, data, ...quantities }];
    return { id: null, method: "eth_sendTransaction", params };
  }

  return {
    signer: { address, signTransaction: standIn.signTransaction },
    translate: (fork) => ({
      ...fork,
      forward: async (request) =>
        request.method === "eth_sendRawTransaction"
          ? send(fork, request)
          : rename(await fork.forward(rename(request, toFork)), toJournal),
      awaitMined: (hash) => fork.awaitMined(toFork.get(hash) ?? hash),
    }),
  };
}

function rename<json>(value: json, hashes: Map<string, string>): json {
  return JSON.parse(JSON.stringify(value), (_, it) => hashes.get(it) ?? it);
}
