import { encodeFunctionData, erc20Abi, type Hex } from "viem";
import { multicallAbi } from "../../chain/abis.js";
import { contracts } from "../../chain/gnosis.js";
import { findVerdict, type Rpc } from "../../chain/rpc.js";
import { type WalletSnapshot, worth } from "../../chain/snapshot.js";
import { describeError, RefusalError, TardigradeError } from "../../errors.js";
import { sum } from "../../utils/amounts.js";
import type { Spender } from "../approvals.js";
import { netTransfer, readTransfers } from "../transactions/readTransfers.js";
import { type OutflowOptions, readOutflow } from "./readOutflow.js";

export type RawCall = OutflowOptions["call"];

/** What a call would do to the wallet. */
export type Measured = ReturnType<typeof readOutflow> & {
  gas: bigint;
  /** The native xDAI that it sends. */
  value: bigint;
  /** The native xDAI that it pays the wallet, which no log shows. Measured only for a holding or a claim. */
  paidOut: bigint;
  /** That, and what the wallet gains in wxDAI and sDAI, in xDAI. */
  cash: bigint;
  /** What the wallet gains of the holding's token, and of each outcome's shares. */
  tokens: bigint;
  shares: bigint[];
};

type DryRunOptions = Omit<OutflowOptions, "call" | "sdaiRate"> & {
  calls: readonly RawCall[];
  snapshot: WalletSnapshot;
  isClaim?: boolean;
};

/** Runs calls in turn without sending them, and measures each. What cannot be measured is refused. */
export async function simulateCalls(rpc: Rpc, options: DryRunOptions): Promise<Measured[]> {
  const { calls, snapshot, self, holding } = options;
  const { sdaiRate } = snapshot;
  const readBalance = {
    to: contracts.multicall3,
    data: encodeFunctionData({ abi: multicallAbi, functionName: "getEthBalance", args: [self] }),
  };
  const isProbed = holding || options.isClaim;
  const probed = isProbed ? calls.flatMap((call) => [call, readBalance]) : calls;
  const results = await run(rpc, probed, options);

  let balance = lend(options);
  return calls.map((call, index) => {
    const [result, read] = results.slice(isProbed ? 2 * index : index);
    if (result?.status !== "success") {
      const which = calls.length > 1 ? `Call ${index + 1} of ${calls.length}` : "The call";
      throw new TardigradeError(
        `${which} fails in simulation, so it was not signed: ${describeError(result?.error)}`,
      );
    }
    const { logs, gasUsed: gas } = result;
    if (!logs) {
      throw new RefusalError(
        "The RPC simulated this call without its logs, so its cost is unknown. Use another RPC.",
      );
    }
    const paidOut = isProbed ? toAmount(read) - balance + call.value : 0n;
    balance += paidOut - call.value;
    const { wxdai, sdai, shares } = readTransfers(logs, self);
    return {
      ...readOutflow(logs, { ...options, call, sdaiRate }),
      gas,
      value: call.value,
      paidOut,
      cash: paidOut + wxdai + worth(sdai, sdaiRate),
      tokens: holding ? netTransfer(logs, { token: holding.token, self }) : 0n,
      shares: Object.values(shares),
    };
  });
}

/** The first of `spenders` that would still have an allowance once the calls are done. */
export async function findStandingApproval(
  rpc: Rpc,
  options: DryRunOptions & { spenders: readonly Spender[] },
): Promise<Spender | undefined> {
  const { calls, self, spenders } = options;
  if (spenders.length === 0) return undefined;
  const reads = spenders.map(({ token, spender }) => ({
    to: token,
    data: encodeFunctionData({ abi: erc20Abi, functionName: "allowance", args: [self, spender] }),
  }));
  const results = await run(rpc, [...calls, ...reads], options);
  return spenders.find((_, index) => toAmount(results[calls.length + index]) > 0n);
}

async function run(
  { client }: Rpc,
  calls: readonly Omit<RawCall, "value">[],
  options: DryRunOptions,
) {
  const block = {
    calls: calls.map((call) => ({ ...call, account: options.self })),
    stateOverrides: [{ address: options.self, balance: lend(options) }],
  };
  const blocks = await client.simulateBlocks({ blocks: [block] }).catch((error) => {
    const reply = findVerdict(error);
    if (!reply) throw error;
    throw new RefusalError(
      `The RPC could not simulate this call (${reply.message}), so its cost is unknown. It needs an RPC that has eth_simulateV1.`,
    );
  });
  return blocks[0]?.calls ?? [];
}

/** Funding from savings comes later, so the simulation is lent the value. */
function lend({ snapshot, calls }: DryRunOptions): bigint {
  return snapshot.xdai + sum(calls.map(({ value }) => value));
}

function toAmount(result: { status: string; data: Hex } | undefined): bigint {
  if (result?.status === "success" && result.data.length === 66) return BigInt(result.data);
  throw new RefusalError(
    "The simulation gave no balance or allowance to go by, so nothing was signed. A holding must be an ERC-20 token.",
  );
}
