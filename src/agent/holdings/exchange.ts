import { type Address, encodeFunctionData, getAddress, type Hash } from "viem";
import { contracts } from "../../chain/gnosis.js";
import type { ContractCall } from "../../context.js";
import type { Registry } from "../../engine/registry.js";
import { describeError, RefusalError } from "../../errors.js";
import { updateHeldToken } from "../../ledger/holdings.js";
import { amountOf, type Entry } from "../../ledger/ledger.js";
import { readMarket } from "../../markets/venue.js";
import { assertCanBuy } from "../../markets/vet.js";
import { findInCatalogue } from "../../store/catalogue.js";
import { min, sum } from "../../utils/amounts.js";
import { callContracts } from "../../wallet/callContract.js";
import type { Outflow } from "../../wallet/guard/readOutflow.js";
import type { RawCall } from "../../wallet/guard/simulateCall.js";
import type { Caller } from "../../wallet/payment.js";
import type { Session } from "../session/session.js";
import { askHolding, findKeeper, readBalance, revalue } from "./valuation.js";

/** Who exchanges a holding, and the Functions that declare them. */
type Holder = { caller: Caller; registry: Registry };

/** Calls that put money into a holding or a claim. */
export type Action = Holder & {
  /** The Function that declares it. */
  name: string;
  calls: readonly RawCall[];
  charge(outflow: Outflow): void;
};

export function encodeCall(call: ContractCall): RawCall {
  const { address, abi, functionName, args = [], value = 0n } = call;
  return { to: getAddress(address), data: encodeFunctionData({ abi, functionName, args }), value };
}

export function toCallDeps(session: Session): Parameters<typeof callContracts>[0] {
  const { wallet, store, marketClient, settings } = session;
  return { wallet, store, rpc: marketClient.rpc, limits: settings };
}

export function hashesOf(entries: readonly Entry[]): Hash[] {
  return entries.flatMap(({ hash }) => hash ?? []);
}

export async function acquire(
  session: Session,
  options: Action & { token: Address },
): Promise<Entry[]> {
  const { caller, registry, name, calls, charge } = options;
  const token = getAddress(options.token);
  if (token === contracts.wxdai || token === contracts.sdai)
    throw new RefusalError("wxDAI and sDAI are cash, and no holding. Leave out `acquires`.");
  await askHolding(registry, { function: name }, async () => {});
  const pool = await findPool(session, token);
  const assertOpen = async () => {
    if (pool)
      assertCanBuy(await readMarket(session.marketClient, { market: pool }), session.settings);
  };
  await assertOpen();
  const entries = await callContracts(toCallDeps(session), {
    caller,
    charge,
    calls,
    holding: { token, poolRate: pool?.rate },
    async beforeSigning() {
      await assertOpen();
      await updateHeldToken(session.store, token, () => ({ function: name }));
    },
  });
  await revalue(session, { registry, token });
  return entries;
}

/** Turns a holding back into cash, by the calls that its Function declares. Default: all of it. */
export async function unwind(
  session: Session,
  options: Holder & { token: Address; amount?: bigint | undefined },
): Promise<{ hashes: Hash[]; returned: bigint }> {
  const { caller, registry } = options;
  const token = getAddress(options.token);
  await session.wallet.reconcile();
  const held = await findKeeper(registry, { store: session.store, token });
  const balance = held.amount > 0n ? await readBalance(session.marketClient, { token }) : 0n;
  if (balance === 0n) throw new RefusalError(`There is no holding of ${token} to unwind.`);
  const { amount = balance } = options;
  if (typeof amount !== "bigint" || amount <= 0n || amount > balance)
    throw new RefusalError(`The amount to unwind must be a bigint from 1 to ${balance}.`);

  const { calls, minReturn } = await askHolding(registry, held, async (kind, context) =>
    kind.unwind({ token, amount }, context),
  );
  if (!Array.isArray(calls) || typeof minReturn !== "bigint" || minReturn <= 0n) {
    throw new RefusalError(
      `The \`unwind\` of ${held.function} must give \`calls\`, and a \`minReturn\` of more than 0n wei. Nothing was signed.`,
    );
  }
  const pool = await findPool(session, token);
  const entries = await callContracts(toCallDeps(session), {
    caller,
    charge() {},
    calls: calls.map(encodeCall),
    holding: { token, poolRate: pool?.rate, unwinds: { amount, minReturn } },
  });

  const pairs = min(sum(entries.map(({ yes }) => yes)), sum(entries.map(({ no }) => no)));
  if (pool && pairs > 0n) {
    const { collateral, conditionId } = pool;
    const steps = [{ type: "merge" as const, collateral, conditionId, shares: pairs }];
    try {
      const merge = { purpose: "redeem" as const, market: token, steps, recovers: pairs };
      entries.push(...(await session.wallet.pay(caller, () => merge)));
    } catch (error) {
      const problem = describeError(error);
      session.marketClient.notice(`The shares of ${pool.handle} stay as positions. ${problem}`);
    }
  }
  return { hashes: hashesOf(entries), returned: sum(entries.map(amountOf)) };
}

/** The vetted market whose liquidity `token` is, if it is one's. */
async function findPool({ marketClient }: Session, token: Address) {
  const market = await findInCatalogue(marketClient.store, { address: token });
  return market && !market.flaw ? readMarket(marketClient, { market }) : undefined;
}
