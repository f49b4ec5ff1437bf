import { encodeFunctionData, getAddress } from "viem";
import type { Context } from "../context.js";
import type { Effect } from "../engine/function.js";
import { createRegistry, type Registry } from "../engine/registry.js";
import { RefusalError } from "../errors.js";
import { buy } from "../markets/buy.js";
import { findMarket } from "../markets/findMarket.js";
import type { Omen } from "../markets/omen.js";
import { getSettledBets, toPositions } from "../markets/positions.js";
import { readMarket } from "../markets/readMarkets.js";
import { searchMarkets } from "../markets/search.js";
import { sell } from "../markets/sell.js";
import { toView } from "../markets/vet.js";
import { DAY } from "../time.js";
import { readAccount, worth } from "../wallet/account.js";
import { callContract } from "../wallet/callContract.js";
import { listAllowed } from "../wallet/guard.js";
import type { Payer } from "../wallet/payment.js";
import { send } from "../wallet/send.js";
import { holdToDeclared } from "./declaredCost.js";
import { getTrackRecords, predict, sizeBet } from "./forecasting.js";
import type { Life } from "./life.js";
import { createMemoryContext } from "./memoryContext.js";
import type { Thinker } from "./meter.js";
import { createResearchContext } from "./researchContext.js";
import type { Session } from "./session.js";
import { readStanding } from "./status.js";
import { catchUp, collect, topUpGas } from "./upkeep.js";

/** How Functions reach the chain. Nothing is opened until one of them needs it. */
export type Access = {
  payer: Extract<Payer, "brain" | "operator">;
  thinker: Thinker;
  getOmen(effect: Effect): Promise<Omen>;
  getSession(): Promise<Session>;
};

export function createLifeRegistry(life: Life, access: Access): Registry {
  return createRegistry(life.functions, {
    scrub: life.scrub,
    context: (call) => createContext(life, { ...call, access }),
  });
}

type Options = {
  effect: Effect;
  signal: AbortSignal;
  maxCost?: bigint | undefined;
  access: Access;
};

function createContext(life: Life, { effect, signal, maxCost, access }: Options): Context {
  const { store, settings } = life;
  const { payer, thinker } = access;
  const claim = holdToDeclared(maxCost);
  const getOmen = () => access.getOmen(effect);
  const getTime = async () => (await (await getOmen()).rpc.getHead()).time;

  function need(needed: Exclude<Effect, "read">): void {
    if (effect === needed || effect === "spend") return;
    throw new RefusalError(
      `This Function's effect is "${effect}". To do this it must declare \`readonly effect = "${needed}"\`.`,
    );
  }
  async function spending<result>(work: (session: Session) => Promise<result>): Promise<result> {
    need("spend");
    return work(await access.getSession());
  }
  const reader = <name extends keyof Context["chain"]>(name: name) =>
    (async (options: unknown) => {
      const { client } = (await getOmen()).rpc;
      return Reflect.apply(client[name], client, [options]);
    }) as Context["chain"][name];

  return {
    signal,
    now: async () => new Date((await getTime()) * 1000),
    chain: {
      getBalance: reader("getBalance"),
      getBlock: reader("getBlock"),
      getLogs: reader("getLogs"),
      readContract: reader("readContract"),
    },
    wallet: {
      address: store.address,
      allowed: listAllowed(settings),
      async getBalances(address = store.address) {
        const { rpc } = await getOmen();
        const { xdai, wxdai, sdai, sdaiRate } = await readAccount(rpc, {
          address,
          head: await rpc.getHead(),
        });
        return { xdai, wxdai, savings: worth(sdai, sdaiRate) };
      },
      send: ({ to, amount }) =>
        spending(({ wallet }) => {
          claim({ spent: amount });
          return send(wallet, { payer, to: getAddress(to), amount });
        }),
      writeContract: ({ address, abi, functionName, args = [], value = 0n }) =>
        spending(({ wallet, omen }) => {
          if (maxCost === undefined) {
            throw new RefusalError(
              "To write to a contract, this Function must declare `maxCost(args)`: the most that it may cost, in wei.",
            );
          }
          const data = encodeFunctionData({ abi, functionName, args });
          return callContract(
            { wallet, rpc: omen.rpc, limits: settings },
            { payer, claim, self: store.address, call: { to: getAddress(address), data, value } },
          );
        }),
    },
    markets: {
      async search({ query, limit = 10 } = {}) {
        const found = await searchMarkets(await getOmen(), { query });
        return found.slice(0, limit).map((market) => toView(market, settings));
      },
      async get(name) {
        const omen = await getOmen();
        return toView(await readMarket(omen, { market: await findMarket(omen, name) }), settings);
      },
      getPositions: async () =>
        (await readStanding(await getOmen())).stakes.flatMap((stake) =>
          toPositions(stake, settings),
        ),
      getSettledBets: async ({ days }) =>
        getSettledBets(store, { since: Math.floor((await getTime()) - days * DAY) }),
      buy: (order) =>
        spending((session) => {
          claim({ spent: order.amount });
          return buy(session.as(payer), order);
        }),
      sell: (order) =>
        spending(async (session) => {
          const trade = await sell(session.as(payer), order);
          await topUpGas(life, session, { ifLow: true });
          return trade;
        }),
      redeem: () =>
        spending(async (session) => {
          const { settled, failures } = await collect(life, session, {
            standing: await catchUp(session),
            payer,
          });
          if (settled.length === 0 && failures.length > 0) throw failures[0];
          return settled;
        }),
    },
    forecasts: {
      async predict(market) {
        need("write");
        return predict(life, { omen: await getOmen(), thinker, market, signal });
      },
      async size({ market, probability }) {
        if (probability !== undefined) need("write");
        return sizeBet(life, { omen: await getOmen(), thinker, market, probability });
      },
      getTrackRecords: () => getTrackRecords(life, thinker),
    },
    research: createResearchContext(life, { thinker, signal }),
    memory: createMemoryContext(life, {
      thinker,
      need,
      getTime,
      author: payer === "brain" ? "agent" : payer,
    }),
  };
}
