import {
  type Abi,
  type Address,
  type Chain,
  type ContractFunctionName,
  createTestClient,
  type EncodeFunctionDataParameters,
  encodeFunctionData,
  formatTransactionReceipt,
  type Hex,
  http,
  numberToHex,
  type PublicActions,
  publicActions,
  type RpcTransactionReceipt,
  type TestClient,
  type TransactionReceipt,
  type Transport,
} from "viem";
import { CHAIN_ID, contracts } from "../../chain/gnosis.js";
import { describeError, TardigradeError } from "../../errors.js";
import { ONE } from "../../utils/amounts.js";

/** A viem client for any anvil: a local chain, or a fork of the real one. */
export type ChainClient = TestClient<"anvil", Transport, Chain> & PublicActions<Transport, Chain>;

/** Enough for any call made here. Naming it saves anvil from estimating. */
const GAS = 10_000_000n;

export function createChainClient(url: string): ChainClient {
  const chain: Chain = {
    id: CHAIN_ID,
    name: "Local Gnosis",
    nativeCurrency: { name: "xDAI", symbol: "XDAI", decimals: 18 },
    rpcUrls: { default: { http: [url] } },
    contracts: { multicall3: { address: contracts.multicall3 } },
  };
  return createTestClient({
    mode: "anvil",
    chain,
    transport: http(url, { retryCount: 0, timeout: 60_000 }),
    cacheTime: 0,
    pollingInterval: 20,
  }).extend(publicActions);
}

/** Calls one of anvil's methods that viem has no action for. */
export function cheat<T = unknown>(
  client: ChainClient,
  method: string,
  ...params: unknown[]
): Promise<T> {
  return client.request({ method, params } as never);
}

/** Adds `wei` of native xDAI to what `address` holds. */
export async function fund(client: ChainClient, address: Address, wei: bigint): Promise<void> {
  await cheat(client, "anvil_addBalance", address, numberToHex(wei));
}

/** A transaction in anyone's name. */
export type PlannedCall = { from: Address; to: Address; data?: Hex; value?: bigint };

/** Mines a call, giving its sender the value and gas. Throws if it reverts. */
export async function sendAs(
  client: ChainClient,
  { from, to, data, value = 0n }: PlannedCall,
): Promise<TransactionReceipt> {
  await Promise.all([
    client.impersonateAccount({ address: from }),
    fund(client, from, value + ONE),
  ]);
  const request = { from, to, data, value: numberToHex(value), gas: numberToHex(GAS) };
  const receipt = formatTransactionReceipt(
    await cheat<RpcTransactionReceipt>(client, "eth_sendTransactionSync", request),
  );
  if (receipt.status === "success") return receipt;

  const reason = await client
    .call({ account: from, to, data, value })
    .then(() => "It gave no reason.", describeError);
  throw new TardigradeError(`A call to ${to} failed. ${reason}`);
}

/** `sendAs` for a contract's function. */
export function writeAs<const abi extends Abi, name extends ContractFunctionName<abi>>(
  client: ChainClient,
  call: Omit<PlannedCall, "data"> & EncodeFunctionDataParameters<abi, name>,
): Promise<TransactionReceipt> {
  const data = encodeFunctionData(call as EncodeFunctionDataParameters);
  return sendAs(client, { ...call, data });
}
