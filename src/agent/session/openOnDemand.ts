import { TardigradeError } from "../../errors.js";
import type { MarketClient } from "../../markets/client.js";
import type { Caller } from "../../wallet/payment.js";
import type { Access } from "../context/scope.js";
import { recordStatus } from "./recordStatus.js";
import {
  type Abortable,
  type AgentRuntime,
  duringWaking,
  openReading,
  openSession,
  type Reading,
  type Session,
} from "./session.js";
import { reconcileAll } from "./upkeep.js";

export type OnDemand = Pick<Access, "getMarketClient" | "getSession"> & {
  /** Gives back whatever was opened, and throws what kept it from opening, unless something was sent. */
  close(): Promise<void>;
};

type OnDemandOptions = Abortable & {
  caller: Caller;
  /** Runs each time the chain is opened, before the Function sees it. */
  prepare?(marketClient: MarketClient): Promise<void>;
};

/** The chain for one call. It is opened only if asked for, and the lease is taken only to spend. */
export function openOnDemand(
  runtime: AgentRuntime,
  { caller, prepare, signal }: OnDemandOptions,
): OnDemand {
  let reading: Promise<Reading> | undefined;
  let session: Promise<Session> | undefined;
  let readable: Promise<unknown> | undefined;
  let spendable: Promise<unknown> | undefined;

  let isClosed = false;
  function assertOpen(): void {
    if (isClosed) throw new TardigradeError("The call has ended, and the chain is closed.");
  }

  async function getSession(): Promise<Session> {
    assertOpen();
    session ??= openSession(runtime, { signal, purpose: "spend" }).then((opened) =>
      duringWaking(opened, caller.waking),
    );
    spendable ??= session.then(async (held) => {
      await reconcileAll(held);
      await prepare?.(held.marketClient);
    });
    await spendable;
    return session;
  }
  return {
    getSession,
    async getMarketClient(effect) {
      if (effect === "spend") return (await getSession()).marketClient;
      assertOpen();
      reading ??= openReading(runtime, { signal });
      readable ??= reading.then(({ marketClient }) => prepare?.(marketClient));
      await readable;
      return (await reading).marketClient;
    },
    async close() {
      isClosed = true;
      // Alerts are looked for again at every waking, so a look that fails here loses nothing.
      await session?.then((held) => recordStatus(held)).catch(() => {});
      const closings = await Promise.allSettled(
        [session, reading].map(async (opening) => (await opening)?.close()),
      );
      const failure = closings.find((closing) => closing.status === "rejected");
      const held = await session?.catch(() => undefined);
      if (failure && !held?.sent.length) throw failure.reason;
    },
  };
}
