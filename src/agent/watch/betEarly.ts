import { setTimeout as sleep } from "node:timers/promises";
import type { MarketClient } from "../../markets/client.js";
import { measureFinances } from "../../markets/finances.js";
import { readAheadOfBuy, readMarkets } from "../../markets/venue.js";
import { WATCHER } from "../../memory/history/wakings.js";
import type { Market } from "../../store/catalogue.js";
import { askFreeForecasters } from "../../trading/askForecaster.js";
import { registerFunctions } from "../context/createContext.js";
import { tidy } from "../session/ending.js";
import { recordStatus } from "../session/recordStatus.js";
import { type AgentRuntime, openSession, using } from "../session/session.js";
import type { Custody } from "../session/turns.js";
import { readAheadOfBooks, reconcileAll } from "../session/upkeep.js";
import { betByReflex } from "../waking/betByReflex.js";
import { failWith, finish, toWaking } from "../waking/stages/record.js";
import { begin, type Waking, type WakingEnding, type WakingState } from "../waking/waking.js";
import { measureDelay } from "./measureDelay.js";

/** The watcher's turn at the wallet, with the connection that it keeps open. */
export type WatcherTurn = {
  signal: AbortSignal;
  lent: Custody | undefined;
  marketClient: MarketClient;
};

/** Reconciles, trades on the free forecasters' views of new `markets`, oldest first, and records. Only an order makes a waking of it. */
export async function betEarly(
  runtime: AgentRuntime,
  { marketClient, ...turn }: WatcherTurn,
  { markets, blockSeconds }: { markets: readonly Market[]; blockSeconds: number | undefined },
): Promise<{ waking?: Waking; isHibernating: boolean }> {
  await readAhead(marketClient, markets);
  const registry = registerFunctions(runtime, await runtime.extensions.getFunctions());
  const opening = openSession(runtime, { ...turn, rpc: marketClient.rpc, purpose: "spend" });
  return using(opening, async (session) => {
    const portfolio = await reconcileAll(session);
    const { snapshot } = portfolio;

    let state: WakingState | undefined;
    let ending: WakingEnding = { outcome: "stopped" };
    await betByReflex(session, {
      registry,
      snapshot,
      ask: () => askFreeForecasters(runtime, { ...session, snapshot, candidates: markets }),
      getWaking: async () => (state ??= await begin(session, { registry, brain: WATCHER })),
    }).catch((error) => {
      if (!state) throw error;
      ending = failWith(runtime, error);
    });
    await tidy(runtime, "The watcher's delay could not be noted.", () =>
      measureDelay(session.marketClient, { markets, waking: state?.recorder.id, blockSeconds }),
    );
    if (!state)
      return { isHibernating: (await measureFinances(runtime, portfolio)).tier === "hibernating" };

    const begun = state;
    const waking = toWaking(begun, ending);
    await finish(session, async () => {
      await begun.recorder.end(waking);
      waking.status = await recordStatus(begun).catch(() => undefined);
    });
    return { waking, isHibernating: false };
  });
}

/** Within `withOneHead`, asks in one round trip for all that the first bet on `markets`, oldest first, will read. */
async function readAhead(client: MarketClient, markets: readonly Market[]): Promise<void> {
  const market = markets.at(-1);
  if (!market) return;
  // The head may have come from a node that has yet to see the markets.
  const seen = { number: market.block, time: market.createdAt ?? 0 };
  const head = await client.rpc.getHead({ seen, orRecent: true });
  readMarkets(client, { markets }).catch(() => {});
  readAheadOfBuy(client, { market, head });
  readAheadOfBooks(client, head);
  // This lets the requests leave, so that the session is opened while they travel.
  await sleep(2);
}
