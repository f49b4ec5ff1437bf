import type { Effect } from "../../engine/function.js";
import type { Payments } from "../../engine/payments.js";
import type { ContextFactory, Registry } from "../../engine/registry.js";
import { RefusalError } from "../../errors.js";
import type { UsageMeter } from "../../llm/meter.js";
import type { MarketClient } from "../../markets/client.js";
import { fillHistory } from "../../markets/history.js";
import { openPanel, type Panel } from "../../trading/panel.js";
import { holdToDeclared } from "../../wallet/guard/declaredCost.js";
import type { Caller } from "../../wallet/payment.js";
import type { AgentRuntime, Session } from "../session/session.js";
import type { Nesting } from "./codeHost.js";

/** Who calls, and how their Functions reach the chain. Nothing is opened until one needs it. */
export type Access = {
  caller: Caller;
  meter: UsageMeter;
  getMarketClient(effect: Effect): Promise<MarketClient>;
  getSession(): Promise<Session>;
  /** Whether it lacks what `confine` takes away, such as the web. */
  isConfined?: boolean | undefined;
  /** Whether it may not spend, and so may leave nothing behind that does. */
  cannotSpend?: boolean | undefined;
  /** Set where code makes the call. */
  nesting?: Nesting | undefined;
};

/** One call of a Function, with the Functions as its caller reaches them. */
export type ScopedCall = Parameters<ContextFactory>[0] & { registry(): Registry };

/** What each part of a call's context goes by. */
export type CallScope = ScopedCall &
  Omit<Access, "getMarketClient"> & {
    name: string;
    track: Payments["track"];
    /** Throws unless the Function has declared this effect. */
    need(effect: Exclude<Effect, "read">): void;
    /** Runs `work` with the wallet, if the Function has declared that it spends. */
    spending<result>(work: (session: Session) => Promise<result>): Promise<result>;
    /** Counts a cost against the call's `maxCost`. */
    charge: ReturnType<typeof holdToDeclared>;
    getMarketClient(): Promise<MarketClient>;
    /** The chain's, in seconds. */
    getTime(): Promise<number>;
    getHistory: Panel["getHistory"];
  };

export function createScope(runtime: AgentRuntime, access: Access, call: ScopedCall): CallScope {
  const { effect, name = "", track = (pay) => pay() } = call;
  const { extensions } = runtime;
  const getMarketClient = () => access.getMarketClient(effect);

  function need(needed: Effect): void {
    if (effect === needed || effect === "spend") return;
    throw new RefusalError(
      `This Function's effect is "${effect}". To do this it must declare \`readonly effect = "${needed}"\`.`,
    );
  }
  return {
    ...access,
    ...call,
    name,
    track,
    need,
    async spending(work) {
      need("spend");
      return track(async () => {
        const session = await access.getSession();
        return session.custody.inTurn(() => work(session));
      });
    },
    charge: holdToDeclared(call.maxCost),
    getMarketClient,
    getTime: async () => (await (await getMarketClient()).rpc.getHead()).time,
    async getHistory() {
      const marketClient = await getMarketClient();
      const head = await marketClient.rpc.getHead();
      // A brain's waking has just done so.
      if (access.caller.role !== "brain") await fillHistory(marketClient, { head });
      return (await openPanel(runtime, { extensions, now: head.time })).getHistory();
    },
  };
}
