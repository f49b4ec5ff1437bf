import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { CHAIN_ID, contracts, followsChain } from "../../chain/gnosis.js";
import { connectRpc, findRpcReply, type Head, type Rpc } from "../../chain/rpc.js";
import { describeError } from "../../errors.js";
import { createChainCheck } from "../../networks/chainIdentity.js";
import type { Store } from "../../store/store.js";
import {
  type Check,
  type CheckOptions,
  check,
  type Finding,
  failed,
  ok,
  warning,
} from "./checks.js";

/** Gnosis's own RPC and Gateway's are reported to be served by the same nodes. */
const ONE_BACKEND = /(^|\.)(gnosischain\.com|gateway\.fm)$/;
/** What a node's pool says of the transaction itself, and so only once it has been handed it. */
const VERDICT =
  /insufficient.?(funds|sender)|balance is zero|not enough \w+ for|fee.?too.?low|underpriced/i;

/** Each RPC alone, so that a dead fallback shows before it is needed. */
export function checkRpcs(
  { settings, signal }: CheckOptions,
  store: Store | undefined,
): Promise<Check>[] {
  const { NETWORK, RPC_URL, MAX_HEAD_AGE_SECONDS } = settings;
  const maxHeadAge = followsChain(NETWORK) ? MAX_HEAD_AGE_SECONDS : undefined;

  async function look(url: string): Promise<Finding> {
    const vet =
      store && followsChain(NETWORK) ? await createChainCheck(store, { learns: false }) : undefined;
    const rpc = connectRpc({ urls: [url], maxHeadAge, signal, vet });
    const head = await rpc.getHead().catch((error) => {
      throw error.details?.[0] ?? error;
    });
    const missing = await Promise.all(
      Object.entries(contracts).map(async ([name, address]) =>
        (await rpc.client.getCode({ address })) ? [] : name,
      ),
    );
    const { host } = new URL(url);
    if (missing.flat().length > 0)
      throw new Error(`${host} has no contract for ${missing.flat().join(", ")}`);
    const age = Math.max(0, Math.round(Date.now() / 1000 - head.time));
    const text = `${host} is Gnosis Chain, with Omen's contracts. Block ${head.number} is ${age} s old.`;
    if (NETWORK !== "gnosis") return ok(text);
    const broadcast = await checkBroadcast(rpc, head, settings.MIN_TIP_GWEI);
    return { ...broadcast, text: `${text} ${broadcast.text}` };
  }
  return (NETWORK === "local" ? [] : RPC_URL).map((url, index) =>
    check(`RPC ${index + 1}`, () => look(url), "Fix or remove it in RPC_URL."),
  );
}

/** Whether the RPCs could fail apart, as far as their names tell. */
export function checkFallback(urls: readonly string[]): Finding {
  const hosts = urls.map((url) => new URL(url).host);
  return new Set(hosts).size === 1 || hosts.every((host) => ONE_BACKEND.test(host))
    ? warning(
        "The RPCs share a host or a backend, so they fail together. Add another provider's to RPC_URL.",
      )
    : ok("The RPCs are on different hosts.");
}

/**
 * Whether an RPC hands transactions on to a node. The one that it is sent comes from a key made for
 * the purpose, which holds nothing. So it cannot be mined, and has no bearing on the wallet's nonce.
 */
async function checkBroadcast({ client }: Rpc, head: Head, tip: bigint): Promise<Finding> {
  const account = privateKeyToAccount(generatePrivateKey());
  const serializedTransaction = await account.signTransaction({
    chainId: CHAIN_ID,
    to: account.address,
    value: 1n,
    nonce: 0,
    gas: 21_000n,
    maxFeePerGas: 2n * head.baseFee + tip,
    maxPriorityFeePerGas: tip,
  });
  try {
    await client.sendRawTransaction({ serializedTransaction });
    return warning(
      "It accepted a transaction that cannot pay for itself, so it may drop others unseen.",
    );
  } catch (error) {
    return VERDICT.test(findRpcReply(error)?.message ?? "")
      ? ok("It takes broadcasts.")
      : failed(
          `It serves reads but refuses broadcasts (${describeError(error)}), so nothing can be paid through it. Replace it in RPC_URL.`,
        );
  }
}
