import { z } from "zod";
import type { Head } from "../../chain/rpc.js";
import type { ClaimState, Context } from "../../context.js";
import type { Registry } from "../../engine/registry.js";
import { RefusalError, TardigradeError } from "../../errors.js";
import { type Claim, listClaims, updateClaim } from "../../ledger/claims.js";
import { amountOf, type Entry } from "../../ledger/ledger.js";
import { leaveNews } from "../../memory/news.js";
import type { ChoreFailure } from "../../operator/alerts/chores.js";
import { showXdai, sum } from "../../utils/amounts.js";
import { groupBy } from "../../utils/groupBy.js";
import { callContracts } from "../../wallet/callContract.js";
import { CLAIM_ID } from "../../wallet/claimTag.js";
import type { RawCall } from "../../wallet/guard/simulateCall.js";
import type { Caller } from "../../wallet/payment.js";
import type { Session } from "../session/session.js";
import { giveUp } from "../session/upkeep.js";
import { type Action, encodeCall, toCallDeps } from "./exchange.js";

type ReadClaim = (id: string, context: Context) => ClaimState | Promise<ClaimState>;
type DueClaim = Claim & { calls: RawCall[] };

const stateSchema = z.discriminatedUnion("state", [
  z.object({ state: z.literal("locked"), dueAt: z.date().optional() }),
  z.object({ state: z.literal("due"), calls: z.array(z.object({})) }),
  z.object({ state: z.literal("ended"), paid: z.object({ amount: z.bigint() }).optional() }),
]);

/** Sends calls whose payments go on the books as the claim `id` of the Function `name`. */
export async function lock(session: Session, options: Action & { id: string }): Promise<Entry[]> {
  const { registry, name, id, caller, calls, charge } = options;
  if (typeof id !== "string" || !CLAIM_ID.test(id) || session.scrub(id) !== id) {
    throw new RefusalError(
      "A claim's id has from 1 to 128 letters, digits and _ . : -. It goes on the chain, so it can hold no secret.",
    );
  }
  await registry.consult(name, (instance) => void getReader(name, instance));
  const claims = { action: "lock" as const, source: name, ids: [id] };
  const entries = await callContracts(toCallDeps(session), { caller, calls, charge, claims });
  // What has just been locked must not look unpaid for want of this note.
  await updateClaim(session.store, { function: name, id }, () => ({ state: "locked" })).catch(
    () => undefined,
  );
  return entries;
}

/** Reads every claim, books those that have ended and collects those that are due. One that fails stops no other. */
export async function tendClaims(
  session: Session,
  { caller, getRegistry }: { caller: Caller; getRegistry(): Promise<Registry> },
): Promise<ChoreFailure[]> {
  const { store } = session;
  if ((await listClaims(store)).length === 0) return [];
  const failures: ChoreFailure[] = [];
  const due: DueClaim[] = [];
  const { head } = await session.wallet.reconcile();
  const claims = await listClaims(store);
  const readings = claims.map(async (it) => readClaim(await getRegistry(), { ...it, head }));
  await Promise.allSettled(readings);

  for (const [index, claim] of claims.entries()) {
    try {
      const read = (await readings[index]) as ClaimState;
      if (read.state === "ended") {
        const end = { source: claim.function, claim: claim.id, paid: read.paid };
        await tellEnd(session, claim, await session.wallet.bookIncome(end));
        continue;
      }
      if (read.state === "due") due.push({ ...claim, calls: read.calls.map(encodeCall) });
      const dueAt = read.state === "locked" && read.dueAt ? +read.dueAt / 1000 : undefined;
      await updateClaim(store, claim, () => ({ state: read.state, dueAt }));
    } catch (error) {
      failures.push(giveUp(session, { what: `${describe(claim)} is unknown.`, error }));
      await updateClaim(store, claim, () => ({ state: "unknown", dueAt: undefined }));
    }
  }

  for (const group of byPayout(due)) {
    const [{ function: source, calls }] = group as [DueClaim];
    try {
      const claims = { action: "collect" as const, source, ids: group.map(({ id }) => id) };
      const action = { caller, calls, claims, charge() {} };
      const entries = await callContracts(toCallDeps(session), action);
      // The last entry has the cash of all, and gives the others theirs in kind.
      const returned = amountOf({ ...(entries.at(-1) as Entry), inKind: 0n });
      await tellEnd(session, together(group), returned);
    } catch (error) {
      const what = `${describe(together(group))} could not be collected.`;
      failures.push(giveUp(session, { what, error }));
    }
  }
  return failures;
}

/**
 * A contract may pay all that it owes by one call. So claims with the same calls are collected
 * together, and those with the fewest go first, lest a later payout be taken for an earlier claim's.
 */
function byPayout(due: readonly DueClaim[]): DueClaim[][] {
  const shortestFirst = due.toSorted((a, b) => a.calls.length - b.calls.length);
  const keyOf = (it: DueClaim) => `${it.function} ${it.calls.map(({ to, data }) => to + data)}`;
  return [...groupBy(shortestFirst, keyOf).values()];
}

/** Asks the claim's Function, which can only read, and is not waited for long. */
function readClaim(
  registry: Registry,
  { function: name, id, head }: Claim & { head: Head },
): Promise<ClaimState> {
  return registry.consult(name, async (instance, context: Context) => {
    const read = await getReader(name, instance)(id, atBlock(context, head));
    if (stateSchema.safeParse(read).success) return read;
    throw new TardigradeError(
      'Its readClaim must give { state: "locked" }, { state: "due", calls } or { state: "ended" }.',
    );
  });
}

function getReader(name: string, instance: object): ReadClaim {
  const read = Reflect.get(instance, "readClaim");
  if (typeof read === "function") return read.bind(instance);
  throw new RefusalError(`To have claims, ${name} must declare \`readClaim(id, context)\`.`);
}

/** Reads go by the books' own block. A node that lags would show no claim, and have it written off. */
function atBlock(context: Context, { number, time }: Head): Context {
  const blockNumber = BigInt(number);
  const pin = <read>(read: read, block: object) =>
    ((options = {}) =>
      (read as (options: object) => unknown)(
        "blockHash" in options ? options : { ...block, ...options },
      )) as read;
  const { getBalance, getBlock, getLogs, readContract } = context.chain;
  return {
    ...context,
    now: async () => new Date(time * 1000),
    chain: {
      getBalance: pin(getBalance, { blockNumber }),
      getBlock: pin(getBlock, { blockNumber }),
      getLogs: pin(getLogs, { toBlock: blockNumber }),
      readContract: pin(readContract, { blockNumber }),
    },
  };
}

function together(group: readonly Claim[]): Claim {
  const [id, cost] = [group.map((it) => it.id).join(" and "), sum(group.map((it) => it.cost))];
  return { ...(group[0] as Claim), id, cost };
}

function describe({ function: name, id, cost }: Claim): string {
  return `The claim ${id} of ${name}, which cost ${showXdai(cost)} xDAI,`;
}

/** The model hears of it too, or it would lock again with no idea of how the last claim went. */
function tellEnd({ store, emit }: Session, claim: Claim, returned: bigint): Promise<void> {
  const text = `${describe(claim)} ${returned > 0n ? `brought back ${showXdai(returned)}` : "has ended with nothing more to come"}.`;
  emit({ type: "upkeep", text });
  return leaveNews(store, { text });
}
