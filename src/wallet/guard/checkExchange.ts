import type { Address } from "viem";
import { worth } from "../../chain/snapshot.js";
import { RefusalError } from "../../errors.js";
import { formatXdai, max, min, sum } from "../../utils/amounts.js";
import type { Measured } from "./simulateCall.js";

/** What an action says that it does to a holding. */
export type TokenExchange = {
  token: Address;
  /** Set if the token is a vetted market's liquidity: what a whole unit of its collateral is worth. */
  poolRate?: bigint | undefined;
  /** Set if it is being turned back: the most of it to spend, and the least xDAI to get. */
  unwinds?: { amount: bigint; minReturn: bigint } | undefined;
};

/**
 * Holds simulated calls to what their action says. Money and tokens must change hands within one
 * call, so that an action which is cut short has paid for nothing that it did not get.
 */
export function checkExchange(calls: readonly Measured[], exchange: TokenExchange): void {
  const { token, unwinds } = exchange;
  if (!unwinds) {
    if (calls.some(({ spent, tokens }) => spent > 0n && tokens <= 0n))
      refuse(`A call would pay without bringing any of ${token}. Pay and receive in one call.`);
    if (!calls.some(({ tokens }) => tokens > 0n))
      refuse(`This action would bring the wallet none of ${token}, which it says it acquires.`);
    return;
  }

  if (calls.some(takesCash))
    refuse("Unwinding a holding may not spend, wrap or approve xDAI, wxDAI or sDAI.");
  if (calls.some((it) => it.tokens < 0n && returnOf([it], exchange) <= 0n))
    refuse(`A call would give ${token} away, and bring no xDAI back. Do both in one call.`);
  const taken = -sum(calls.map(({ tokens }) => min(0n, tokens)));
  const approved = calls.flatMap(({ approvals }) => approvals.map(({ amount }) => amount));
  if (max(taken, ...approved) > unwinds.amount)
    refuse(`This would spend or approve more than the ${unwinds.amount} of ${token} to unwind.`);
  const returned = returnOf(calls, exchange);
  if (returned < unwinds.minReturn) {
    refuse(
      `This would bring back ${formatXdai(returned)} xDAI, which is under its minReturn of ${formatXdai(unwinds.minReturn)}.`,
    );
  }
}

export function takesCash({ spent, approved, wrapped }: Measured): boolean {
  return spent + approved + wrapped > 0n;
}

export function refuse(why: string): never {
  throw new RefusalError(`${why} Nothing more was signed.`);
}

/** In xDAI. A pool pays in shares, of which a Yes and a No together are one unit of its collateral. */
export function returnOf(
  calls: readonly Measured[],
  { poolRate = 0n }: Pick<TokenExchange, "poolRate">,
): bigint {
  return sum(
    calls.map(({ cash, shares: [yes = 0n, no = 0n] }) => cash + worth(min(yes, no), poolRate)),
  );
}
