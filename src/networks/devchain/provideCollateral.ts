import { type Address, erc20Abi, isAddressEqual, maxUint256, numberToHex } from "viem";
import { sdaiAdapterAbi } from "../../chain/abis.js";
import { contracts } from "../../chain/gnosis.js";
import { type ChainClient, cheat, sendAs, writeAs } from "./chainClient.js";

type CollateralOptions = { token: Address; owner: Address; spender: Address; amount: bigint };

/** Sees to it that `owner` holds `amount` of a token and that `spender` may take it. */
export async function provideCollateral(
  client: ChainClient,
  { token, owner, spender, amount }: CollateralOptions,
): Promise<void> {
  const erc20 = { address: token, abi: erc20Abi } as const;
  const [balance, allowance] = await client.multicall({
    allowFailure: false,
    contracts: [
      { ...erc20, functionName: "balanceOf", args: [owner] },
      { ...erc20, functionName: "allowance", args: [owner, spender] },
    ],
  });

  // A large supply spares the next hundred markets or trades a transaction each.
  if (balance < amount) await supply(client, { token, owner, amount: amount * 100n });
  if (allowance >= amount) return;
  const args = [spender, maxUint256] as const;
  await writeAs(client, { from: owner, to: token, abi: erc20Abi, functionName: "approve", args });
}

function supply(
  client: ChainClient,
  { token, owner, amount }: Omit<CollateralOptions, "spender">,
): Promise<unknown> {
  if (isAddressEqual(token, contracts.wxdai))
    return sendAs(client, { from: owner, to: token, value: amount });
  if (isAddressEqual(token, contracts.sdai))
    return depositSavings(client, { from: owner, receiver: owner, value: amount });
  return cheat(client, "anvil_dealERC20", owner, token, numberToHex(amount));
}

/** `from` pays `value` in xDAI, for which `receiver` gets sDAI. */
export async function depositSavings(
  client: ChainClient,
  { from, receiver, value }: { from: Address; receiver: Address; value: bigint },
): Promise<void> {
  const call = { from, to: contracts.sdaiAdapter, value, abi: sdaiAdapterAbi };
  await writeAs(client, { ...call, functionName: "depositXDAI", args: [receiver] });
}
