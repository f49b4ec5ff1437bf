import type { Address } from "viem";
import { contracts } from "../../chain/gnosis.js";
import type { Rpc } from "../../chain/rpc.js";
import { ALLOWANCE_MODULES, allowanceModuleAbi, type SpendingLimit } from "../../chain/safe.js";
import { worth } from "../../chain/snapshot.js";
import { formatXdai, showXdai } from "../../utils/amounts.js";
import { DAY, HOUR } from "../../utils/time.js";
import { findSafeFault } from "../../wallet/safe.js";
import { adviseLimit, MIN_DAYS } from "../setUpSafe.js";
import { type CheckOptions, type Finding, failed, ok, warning } from "./checks.js";
import { readWallet } from "./checkWallet.js";

/** That `SAFE_ADDRESS` is a Safe which gives the wallet one modest limit, on sDAI, and no other power. */
export async function checkSafe(options: CheckOptions, wallet?: Address): Promise<Finding> {
  const { settings } = options;
  const { NETWORK } = settings;
  if (NETWORK !== "gnosis") return ok(`Not used: NETWORK=${NETWORK} plays with a throwaway key.`);
  if (!wallet) return warning("Not read, since there is no key.");
  const { rpc, safe, sdaiRate } = await readWallet(options, wallet);
  if (!safe) return ok("None: the savings are on the agent's key.");

  const { address, limit } = safe;
  const fault = findSafeFault(safe, wallet);
  if (fault && (!safe.isSafe || safe.isOwner)) return failed(fault);
  if (!limit) return failed(`${fault} \`tardigrade safe setup\` writes the file that sets one.`);
  const { held, advised } = await adviseLimit(rpc, { safe: address, sdaiRate, settings });

  const inXdai = (shares: bigint) => showXdai(worth(shares, sdaiRate));
  const text = `${address} holds ${inXdai(safe.sdai)} xDAI as sDAI. The agent is no owner, and may draw ${formatXdai(limit.amount, 4)} sDAI (${inXdai(limit.amount)} xDAI) ${showPeriod(limit)}, of which ${inXdai(limit.left)} xDAI is left.`;
  const daily = limit.amount * BigInt(limit.period > 0 ? Math.ceil(DAY / limit.period) : 1);
  const lower = `Lower it to ${formatXdai(advised, 2)} sDAI a day, with \`tardigrade safe setup\`.`;
  // Periods are fixed, so a thief can take the limit on both sides of a reset.
  if (held > 0n && daily * 2n >= held)
    return failed(
      `${text} Whoever stole the key could empty the Safe, or much of it, in a day. ${lower}`,
    );
  const others = await findOtherLimits(rpc, { safe: address, wallet, limit });
  const worries = [
    held > 0n &&
      daily * MIN_DAYS > held &&
      `Whoever stole the key could take ${(daily * 100n) / held}% of the Safe each day. ${lower}`,
    safe.sdai === 0n &&
      "Only sDAI counts: swap into it, or send xDAI to the agent, which saves it there.",
    limit.period === 0 &&
      "The limit never resets, and money sent back does not restore it. `tardigrade safe setup` makes it daily.",
    others.length > 0 &&
      `The key has further limits that the agent never uses and a thief could, on ${others.join(", ")}. Remove them.`,
    settings.SAVINGS === "off" && "With SAVINGS=off, winnings stay on the key. Unset it.",
  ].filter(Boolean);
  return worries.length > 0 ? warning([text, ...worries].join(" ")) : ok(text);
}

function showPeriod({ period }: SpendingLimit): string {
  if (period === 0) return "in all";
  return period === DAY ? "a day" : `every ${Number((period / HOUR).toFixed(2))} hours`;
}

/** The tokens, by address, of the wallet's limits in either module other than `limit`. */
async function findOtherLimits(
  { client }: Rpc,
  { safe, wallet, limit }: { safe: Address; wallet: Address; limit: SpendingLimit },
): Promise<Address[]> {
  const others: Address[] = [];
  for (const address of ALLOWANCE_MODULES) {
    if (!(await client.getCode({ address }))) continue;
    const module = { address, abi: allowanceModuleAbi };
    const args = [safe, wallet] as const;
    for (const token of await client.readContract({ ...module, functionName: "getTokens", args })) {
      if (address === limit.module && token === contracts.sdai) continue;
      const [amount] = await client.readContract({
        ...module,
        functionName: "getTokenAllowance",
        args: [...args, token],
      });
      if (amount > 0n) others.push(token);
    }
  }
  return others;
}
