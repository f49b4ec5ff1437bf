import { type Address, encodeFunctionData, erc20Abi, maxUint96 } from "viem";
import { privateKeyToAddress } from "viem/accounts";
import { contracts } from "../chain/gnosis.js";
import { connectRpc, type Rpc } from "../chain/rpc.js";
import { ALLOWANCE_MODULES, allowanceModuleAbi, type SafeState, safeAbi } from "../chain/safe.js";
import { readSnapshot, worth } from "../chain/snapshot.js";
import { RefusalError, UsageError } from "../errors.js";
import { type OwnerCall, type SafeBatch, writeSafeBatch } from "../operator/safeBatch.js";
import type { Settings } from "../settings/load.js";
import { formatXdai, min, ONE, showXdai } from "../utils/amounts.js";
import { DAY, MINUTE } from "../utils/time.js";
import { findSafeFault } from "../wallet/safe.js";

/** A limit should take at least this many days to drain the Safe. */
export const MIN_DAYS = 10n;

/** `limit` is for a day, and `savings` are in the Safe. Both are in wei of xDAI. */
export type SafeSetup = SafeBatch & { limit: bigint; savings: bigint };

/** Writes the file by which a Safe's owner gives the wallet a daily limit, or changes it. */
export async function setUpSafe(
  settings: Settings,
  { limit, signal }: { limit: bigint | undefined; signal: AbortSignal },
): Promise<SafeSetup> {
  const { safe: address, wallet } = getParties(settings);
  if (settings.NETWORK !== "gnosis")
    throw new UsageError(`NETWORK=${settings.NETWORK} uses no Safe. Set NETWORK=gnosis first.`);
  const { RPC_URL: urls, MAX_HEAD_AGE_SECONDS: maxHeadAge } = settings;
  const rpc = connectRpc({ urls, maxHeadAge, signal });
  const head = await rpc.getHead();
  const snapshot = await readSnapshot(rpc, { address: wallet, head, safe: address });
  const { sdaiRate } = snapshot;
  const safe = snapshot.safe as SafeState;
  if (!safe.isSafe || safe.isOwner) throw new RefusalError(findSafeFault(safe, wallet) as string);

  const { held, advised } = await adviseLimit(rpc, { safe: address, sdaiRate, settings });
  const shares = limit === undefined ? advised : (limit * ONE) / sdaiRate;
  if (shares === 0n || shares > maxUint96) {
    throw new UsageError(
      `A limit of ${formatXdai(limit ?? 0n)} xDAI cannot be set. Give one such as --limit 5, or run \`tardigrade safe revoke\` for none.`,
    );
  }
  const daily = limit ?? worth(shares, sdaiRate);

  // A limit in a second module would add to the one in force, and enabling a module twice reverts.
  const enabled = safe.limit?.module ?? (await findEnabledModule(rpc, address));
  const module = enabled ?? (ALLOWANCE_MODULES.at(-1) as Address);
  const abi = allowanceModuleAbi;
  const enabling: OwnerCall = {
    to: address,
    data: encodeFunctionData({ abi: safeAbi, functionName: "enableModule", args: [module] }),
    does: `Enables Safe's own Allowance module, ${module}, which enforces spending limits.`,
  };
  const granting: OwnerCall[] = [
    {
      to: module,
      data: encodeFunctionData({ abi, functionName: "addDelegate", args: [wallet] }),
      does: `Names the agent, ${wallet}, as one who may have a limit. That does not make it an owner.`,
    },
    {
      to: module,
      data: encodeFunctionData({
        abi,
        functionName: "setAllowance",
        args: [wallet, contracts.sdai, shares, DAY / MINUTE, 0],
      }),
      does: `Lets whoever has its key take ${showXdai(shares)} sDAI (${showXdai(daily)} xDAI today) out of the Safe each day, to any address, until you revoke that.`,
    },
  ];
  const calls = enabled ? granting : [enabling, ...granting];
  const batch = await writeSafeBatch(settings, { kind: "setup", safe: address, wallet, calls });
  return { ...batch, limit: daily, savings: worth(held, sdaiRate) };
}

export function getParties(settings: Settings): Record<"safe" | "wallet", Address> {
  const { SAFE_ADDRESS, PRIVATE_KEY } = settings;
  if (!SAFE_ADDRESS) throw new UsageError("Set SAFE_ADDRESS to your Safe on Gnosis Chain.");
  if (!PRIVATE_KEY)
    throw new UsageError("Set PRIVATE_KEY to the agent's key. `tardigrade init` makes a new one.");
  return { safe: SAFE_ADDRESS, wallet: privateKeyToAddress(PRIVATE_KEY) };
}

/** In shares: what the Safe holds, and the lesser of `MAX_DAILY_XDAI` and a tenth of that. */
export async function adviseLimit(
  { client }: Rpc,
  { safe, sdaiRate, settings }: { safe: Address; sdaiRate: bigint; settings: Settings },
): Promise<{ held: bigint; advised: bigint }> {
  // Without a limit, a snapshot counts nothing in the Safe.
  const held = await client.readContract({
    address: contracts.sdai,
    abi: erc20Abi,
    functionName: "balanceOf",
    args: [safe],
  });
  const needed = (settings.MAX_DAILY_XDAI * ONE) / sdaiRate;
  return { held, advised: held > 0n ? min(needed, held / MIN_DAYS) : needed };
}

async function findEnabledModule({ client }: Rpc, address: Address): Promise<Address | undefined> {
  const safe = { address, abi: safeAbi, functionName: "isModuleEnabled" } as const;
  for (const module of ALLOWANCE_MODULES)
    if (await client.readContract({ ...safe, args: [module] })) return module;
  return undefined;
}
