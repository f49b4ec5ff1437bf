import { type Address, erc20Abi } from "viem";
import type { Context, HoldingKind } from "../../context.js";
import type { Registry } from "../../engine/registry.js";
import { describeError, RefusalError, TardigradeError } from "../../errors.js";
import {
  getHeldToken,
  type HeldToken,
  isRounding,
  updateHeldToken,
} from "../../ledger/holdings.js";
import type { MarketClient } from "../../markets/client.js";
import type { Store } from "../../store/store.js";
import type { Session } from "../session/session.js";

export function readBalance(
  { rpc, store }: Pick<MarketClient, "rpc" | "store">,
  { token, block }: { token: Address; block?: number },
): Promise<bigint> {
  return rpc.client.readContract({
    address: token,
    abi: erc20Abi,
    functionName: "balanceOf",
    args: [store.address],
    ...(block !== undefined && { blockNumber: BigInt(block) }),
  });
}

/** Runs an author's code for a holding. It can only read, and is not waited for long. */
export function askHolding<result>(
  registry: Registry,
  { function: name }: Pick<HeldToken, "function">,
  ask: (kind: HoldingKind, context: Context) => Promise<result>,
): Promise<result> {
  return registry.consult(name, (instance, context) => {
    const { holding } = instance as { holding?: HoldingKind };
    if (typeof holding?.value === "function" && typeof holding.unwind === "function")
      return ask(holding, context);
    throw new RefusalError(`${name} must declare a \`holding\`, with \`value\` and \`unwind\`.`);
  });
}

/** A holding, with its Function. One that was found on the chain goes to the first that can value it. */
export async function findKeeper(
  registry: Registry,
  { store, token }: { store: Store; token: Address },
): Promise<HeldToken> {
  const held = await getHeldToken(store, token);
  if (held.function || held.amount === 0n) return held;
  for (const { name } of registry.functions.filter(({ effect }) => effect === "spend")) {
    const value = await askHolding(registry, { function: name }, async (kind, context) =>
      kind.value({ token, amount: held.amount }, context),
    ).catch(() => undefined);
    if (typeof value !== "bigint" || value <= 0n) continue;
    await updateHeldToken(store, token, () => ({ function: name }));
    return { ...held, function: name };
  }
  throw new RefusalError(
    `${token} was found on the chain, and no Function's \`holding\` can value it.`,
  );
}

/** Notes what its Function says that a holding is worth. One that cannot say leaves it unknown. */
export async function revalue(
  { store, marketClient }: Session,
  { registry, token }: { registry: Registry; token: Address },
): Promise<void> {
  try {
    const held = await findKeeper(registry, { store, token });
    if (held.amount === 0n) return;
    const amount = await readBalance(marketClient, { token });
    // A node that lags would have the whole cost marked down, and trip the drawdown stop.
    if (!isRounding(held.amount - amount, held.amount))
      throw new TardigradeError("The RPC shows less of it than the books have.");
    const value = await askHolding(registry, held, async (kind, context) =>
      kind.value({ token, amount }, context),
    );
    if (typeof value !== "bigint" || value < 0n)
      throw new TardigradeError("Its `value` must give wei as a bigint, 0n or more.");
    const quote = { amount: held.amount, value };
    await updateHeldToken(store, token, () => ({ quote, isUnknown: false }));
  } catch (error) {
    marketClient.notice(`The value of the holding ${token} is unknown. ${describeError(error)}`);
    // What has just been bought must not look unbought for want of this note.
    await updateHeldToken(store, token, () => ({ isUnknown: true })).catch(() => undefined);
  }
}
