import type { Context, MarketView } from "../../context.js";
import { toViews } from "../../forecasting/toViews.js";
import { getSettledBets, toPositions } from "../../markets/positions.js";
import { findAnswered, hasWords, searchMarkets } from "../../markets/search.js";
import { buy, findMarket, readMarket, sell } from "../../markets/venue.js";
import { readPortfolio } from "../../operator/status.js";
import type { Runtime } from "../../runtime.js";
import { DAY } from "../../utils/time.js";
import { tradeAs } from "../session/session.js";
import { collect, reconcileAll, topUpGas } from "../session/upkeep.js";
import type { CallScope } from "./scope.js";

export function createMarketsContext(
  { store, settings }: Runtime,
  { caller, spending, charge, getMarketClient, getHistory, getTime }: CallScope,
): Context["markets"] {
  return {
    async search({ query, limit = 10 } = {}) {
      const marketClient = await getMarketClient();
      const found = await searchMarkets(marketClient, { query });
      return toViews(marketClient, found.slice(0, limit));
    },
    async get(name) {
      const marketClient = await getMarketClient();
      const market = await findMarket(marketClient, name);
      const live = await readMarket(marketClient, { market });
      return (await toViews(marketClient, [live]))[0] as MarketView;
    },
    async getAnswered() {
      const marketClient = await getMarketClient();
      return (await toViews(marketClient, await findAnswered(marketClient)))
        .flatMap(({ answer, ...market }) => (answer ? { ...market, answer } : []))
        .sort((a, b) => +a.answer.deadline - +b.answer.deadline);
    },
    async getResolved({ query = "" } = {}) {
      const found = (await getHistory()).filter(({ question, category }) =>
        hasWords(`${question} ${category}`, query),
      );
      // Forecasters go by the same objects.
      return structuredClone(found.reverse());
    },
    getPositions: async () =>
      (await readPortfolio(await getMarketClient())).heldMarkets.flatMap((stake) =>
        toPositions(stake, settings),
      ),
    getSettledBets: async ({ days }) =>
      getSettledBets(store, { since: Math.floor((await getTime()) - days * DAY) }),
    buy: (order) =>
      spending((session) => {
        charge({ spent: order.amount });
        return buy(tradeAs(session, caller), order);
      }),
    sell: (order) =>
      spending(async (session) => {
        const trade = await sell(tradeAs(session, caller), order);
        await topUpGas(session, { ifLow: true });
        return trade;
      }),
    redeem: () =>
      spending(async (session) => {
        const portfolio = await reconcileAll(session);
        const { settled, unredeemed } = await collect(session, { portfolio, caller });
        await topUpGas(session, { ifLow: false });
        if (settled.length === 0 && unredeemed[0]) throw unredeemed[0].error;
        return settled;
      }),
  };
}
