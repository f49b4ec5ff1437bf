import type { Hash } from "viem";
import { equip } from "../../authoring/equip.js";
import type { SavedFunctionContext } from "../../authoring/savedFunctions.js";
import type { Context } from "../../context.js";
import type { Effect, FunctionClass } from "../../engine/function.js";
import { type ContextFactory, createRegistry, type Registry } from "../../engine/registry.js";
import { BusyError, RefusalError, TransientError } from "../../errors.js";
import { reviewForecasts } from "../../forecasting/reviewForecasts.js";
import { createMeter } from "../../llm/meter.js";
import { getNotes, rewriteNotes } from "../../memory/forecastNotes.js";
import { messageOperator } from "../../operator/alerts/messageOperator.js";
import { getLastKnownTime } from "../../operator/reports/lastStatus.js";
import type { CodeHost } from "../../research/runCode.js";
import { openPanel } from "../../trading/panel.js";
import { getTrackRecords, predict, sizeBet } from "../../trading/predictAndSize.js";
import { toDate } from "../../utils/time.js";
import { type Caller, OPERATOR } from "../../wallet/payment.js";
import { mentionSent } from "../session/ending.js";
import type { AgentRuntime, Session } from "../session/session.js";
import { createCodeHost, type Nesting } from "./codeHost.js";
import { confine } from "./confine.js";
import { createMarketsContext } from "./marketsContext.js";
import { createMemoryContext, toAuthorship } from "./memoryContext.js";
import { createResearchContext } from "./researchContext.js";
import { createRulesContext } from "./rulesContext.js";
import { type Access, createScope, type ScopedCall } from "./scope.js";
import { createSkillsContext } from "./skillsContext.js";
import { createWalletContext } from "./walletContext.js";

/** Throws `UsageError` for a Function that is not usable. Nothing can be called until `grant`. */
export function registerFunctions(
  runtime: AgentRuntime,
  functions: readonly FunctionClass[],
): Registry {
  const refuse = () => Promise.reject(new RefusalError("The chain is not open here."));
  const meter = createMeter(runtime, { caller: OPERATOR });
  const access = { caller: OPERATOR, meter, getMarketClient: refuse, getSession: refuse };
  const registry: Registry = createRegistry(functions, {
    equip: equip(runtime),
    scrub: runtime.scrub,
    notice: (text) => runtime.emit({ type: "notice", text }),
    context: (call) => createContext(runtime, access, { ...call, registry: () => registry }),
  });
  for (const text of registry.withheld.values()) runtime.emit({ type: "notice", text });
  return registry;
}

/** The same Functions, as one caller reaches them. */
export function grant(runtime: AgentRuntime, registry: Registry, access: Access): Registry {
  const reaching =
    (access: Access): ContextFactory =>
    (call) =>
      createContext(runtime, access, { ...call, registry: () => granted });
  const granted: Registry = {
    ...registry,
    consult: (name, work, options) =>
      registry.consult(name, work, { context: reaching(access), ...options }).catch((cause) => {
        // It can only read, so this is not the wallet's, which would end a whole withdrawal.
        throw cause instanceof BusyError ? new TransientError(cause.message, { cause }) : cause;
      }),
    async call(call, options) {
      let getSent: (() => Hash[]) | undefined;
      async function getSession(): Promise<Session> {
        const session = await access.getSession();
        const { length } = session.sent;
        getSent ??= () => session.sent.slice(length);
        return session;
      }
      const context = reaching({ ...access, getSession });
      // Code is granted the registry that its caller was, and the narrower context must stand.
      const result = await registry.call(call, { context, ...options });
      if (result.ok || !getSent) return result;
      return { ...result, output: mentionSent(result.output, getSent()) };
    },
  };
  return granted;
}

/** The same, where a session is open already. */
export function grantInSession(
  session: Session,
  registry: Registry,
  access: Pick<Access, "caller" | "meter" | "isConfined">,
): Registry {
  const getMarketClient = async () => session.marketClient;
  return grant(session, registry, { ...access, getMarketClient, getSession: async () => session });
}

function createContext(
  runtime: AgentRuntime,
  access: Access,
  call: ScopedCall,
): Omit<Context, "settings" | "state"> & SavedFunctionContext {
  const { store, extensions } = runtime;
  const scope = createScope(runtime, access, call);
  const { caller, meter, effect, signal, need, getMarketClient } = scope;
  const asker = { caller, meter, extensions };

  const reader = <name extends keyof Context["chain"]>(name: name) =>
    (async (options: unknown) => {
      const { client } = (await getMarketClient()).rpc;
      return Reflect.apply(client[name], client, [options]);
    }) as Context["chain"][name];

  function getHost(caller: Caller, effect: Effect): CodeHost {
    const confined = { ...access, getMarketClient, caller, isConfined: true };
    const grantCode = (nesting: Nesting) =>
      grant(runtime, scope.registry(), { ...confined, nesting });
    return createCodeHost(store, { ...scope, effect, grant: grantCode });
  }

  const context: ReturnType<typeof createContext> = {
    signal,
    async runSaved(code, args) {
      if (caller.role !== "brain" && effect !== "read")
        throw new RefusalError("Only a brain runs a saved Function that does more than read.");
      const { runFunction } = await import("../../research/runCode.js");
      const script = caller.role === "brain" ? { ...caller, isScript: true } : caller;
      return runFunction(code, { args, signal, host: getHost(script, effect) });
    },
    now: async () => toDate(await scope.getTime()),
    chain: {
      getBalance: reader("getBalance"),
      getBlock: reader("getBlock"),
      getLogs: reader("getLogs"),
      readContract: reader("readContract"),
    },
    wallet: createWalletContext(runtime, scope),
    markets: createMarketsContext(runtime, scope),
    forecasts: {
      async predict(market) {
        need("write");
        const marketClient = await getMarketClient();
        return predict(runtime, { ...asker, marketClient, market, signal });
      },
      async size({ market, probability }) {
        if (probability !== undefined) need("write");
        const marketClient = await getMarketClient();
        return sizeBet(runtime, { ...asker, marketClient, market, probability });
      },
      async getTrackRecords() {
        const panel = await openPanel(runtime, { extensions, now: await getLastKnownTime(store) });
        return getTrackRecords(store, { caller, panel });
      },
      list: (options) => reviewForecasts(store, options),
      getNotes: () => getNotes(store),
      async rewriteNotes({ text }) {
        need("write");
        return rewriteNotes(store, { text: runtime.scrub(text), ...toAuthorship(caller) });
      },
    },
    operator: {
      async message(text) {
        need("write");
        await messageOperator(runtime, text);
      },
    },
    rules: createRulesContext(runtime, scope),
    skills: createSkillsContext(runtime, scope),
    research: createResearchContext(runtime, {
      ...scope,
      news: extensions.news,
      getHost: () => getHost(caller, "read"),
    }),
    memory: createMemoryContext(runtime, scope),
  };
  return access.isConfined ? confine(context, caller) : context;
}
