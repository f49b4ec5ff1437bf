import { type Address, getAddress, type Hex, type Log, toEventSelector, zeroAddress } from "viem";
import { describeError, RefusalError, TardigradeError } from "../errors.js";
import { contracts } from "../gnosis.js";
import { type Account, worth } from "./account.js";
import { findRpcReply, type Rpc } from "./rpc.js";

/** What a call takes from the wallet now, and what it lets others take later, in xDAI. */
export type Outflow = { spent: bigint; approved: bigint };

type Call = { to: Address; data: Hex; value: bigint };
type Rules = {
  self: Address;
  sdaiRate: bigint /** Where tokens and approvals may go. */;
  allowed: readonly Address[];
};

const TRANSFER = toEventSelector("Transfer(address,address,uint256)");
const APPROVAL = toEventSelector("Approval(address,address,uint256)");
const APPROVAL_FOR_ALL = toEventSelector("ApprovalForAll(address,address,bool)");
const SHARE_TRANSFERS = [
  toEventSelector("TransferSingle(address,address,address,uint256,uint256)"),
  toEventSelector("TransferBatch(address,address,address,uint256[],uint256[])"),
];

/** Runs a call without sending it, and measures what would leave. One that cannot be measured is refused. */
export async function simulateCall(
  { client }: Rpc,
  { call, account, self, allowed }: Omit<Rules, "sdaiRate"> & { call: Call; account: Account },
): Promise<Outflow> {
  // Funding from savings comes later, so the simulation is lent the value.
  const stateOverrides = [{ address: self, balance: account.xdai + call.value }];
  const blocks = await client
    .simulateBlocks({ blocks: [{ calls: [{ ...call, account: self }], stateOverrides }] })
    .catch((error) => {
      const reply = findRpcReply(error);
      if (!reply) throw error;
      throw new RefusalError(
        `The RPC could not simulate this call (${reply.message}), so its cost is unknown. It needs an RPC that has eth_simulateV1.`,
      );
    });
  const result = blocks[0]?.calls[0];
  if (result?.status !== "success") {
    throw new TardigradeError(
      `The call fails in simulation, so it was not signed: ${describeError(result?.error)}`,
    );
  }
  const { spent, approved } = readOutflow(result.logs ?? [], {
    self,
    allowed,
    sdaiRate: account.sdaiRate,
  });
  return { spent: spent + call.value, approved };
}

/** Adds up the tokens that these logs take or approve. Only wxDAI and sDAI have a known worth. */
export function readOutflow(
  logs: readonly Pick<Log, "address" | "topics" | "data">[],
  { self, sdaiRate, allowed }: Rules,
): Outflow {
  const outflow = { spent: 0n, approved: 0n };
  for (const { address, topics, data } of logs) {
    const token = getAddress(address);
    const [event] = topics;
    const [first, second] = topics.slice(1).map((topic) => getAddress(`0x${topic.slice(-40)}`));
    const isShares = SHARE_TRANSFERS.some((it) => it === event) && second === self;
    if (isShares || (event === APPROVAL_FOR_ALL && first === self)) {
      throw new RefusalError(
        `This call would hand over shares of ${token}, or the right to all of them. Only a sale may do that.`,
      );
    }
    if ((event !== TRANSFER && event !== APPROVAL) || first !== self || !second || second === self)
      continue;

    const isCash = token === contracts.wxdai || token === contracts.sdai;
    // Burning an allowed contract's own token is how a deposit is taken back out of it.
    const isBurn =
      event === TRANSFER && second === zeroAddress && !isCash && allowed.includes(token);
    const amount = data.length === 66 ? BigInt(data) : undefined;
    if (isBurn || amount === 0n) continue;
    if (!isCash || amount === undefined) {
      throw new RefusalError(
        `This call would give away or approve the token ${token}, whose worth is unknown. Only xDAI, wxDAI and sDAI can be spent.`,
      );
    }
    if (!allowed.includes(second)) {
      throw new RefusalError(
        `This call would pay or approve ${second}, which is not in ALLOWED_CONTRACTS or ALLOWED_RECIPIENTS.`,
      );
    }
    outflow[event === TRANSFER ? "spent" : "approved"] +=
      token === contracts.sdai ? worth(amount, sdaiRate) : amount;
  }
  return outflow;
}
