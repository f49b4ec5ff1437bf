import { type Hash, keccak256 } from "viem";
import type { Extensions } from "../../authoring/extensions.js";
import { connectRpc, type Rpc } from "../../chain/rpc.js";
import { describeError, TardigradeError } from "../../errors.js";
import type { MarketClient, Trader } from "../../markets/client.js";
import { alert } from "../../operator/alerts/alerts.js";
import { deliverAlerts } from "../../operator/alerts/notify.js";
import type { Runtime } from "../../runtime.js";
import { takeLease, walletName } from "../../store/lease.js";
import { createPaperFiller } from "../../trading/paperWallet.js";
import { createStakePolicy } from "../../trading/stakePolicy.js";
import { closeOnError } from "../../utils/closeOnError.js";
import { nap } from "../../utils/nap.js";
import { createQueue } from "../../utils/queue.js";
import type { Caller } from "../../wallet/payment.js";
import type { LateSettlement } from "../../wallet/transactions/settle.js";
import { createWallet, type Wallet } from "../../wallet/wallet.js";
import type { ChainConnection, ChainUse, Network } from "../network.js";
import { mentionSent, tidy } from "./ending.js";
import { followSettings } from "./followSettings.js";
import type { Custody } from "./turns.js";

/** How long the chain is still listened to after a deadline or a signal, to take a last look. */
const GRACE_MS = 8_000;
const POLL_MS = 1_000;

/** What an agent has at all times. */
export type AgentRuntime = Runtime & { network: Network; extensions: Extensions };

/** A look at the chain. It takes no lease, so it works while another process holds the wallet. */
export type Reading = {
  marketClient: MarketClient;
  /** Never throws. */
  close(): Promise<void>;
};

/** The agent while it holds its wallet's lease. */
export type Session = AgentRuntime &
  Reading & {
    wallet: Wallet;
    /** Who the chores of this session are done as. */
    upkeep: Caller;
    custody: Custody;
    /** Every transaction that has been handed to an RPC, whatever it answered. */
    sent: readonly Hash[];
    /** Resolves once the chain has reached that time, or the session has been told to end. */
    waitUntil(time: number): Promise<void>;
  };

export type Abortable = { signal?: AbortSignal | undefined };

type SessionOptions = Abortable & {
  purpose: Exclude<ChainUse, "read">;
  /** The watcher's, connected already by a reading that `maySign`, so that it waits for nothing. */
  rpc?: Rpc | undefined;
  /** Of a waking that has lent the wallet to the watcher. */
  lent?: Custody | undefined;
};

export async function openReading(
  runtime: Runtime & { network: Network },
  { signal, maySign = false }: Abortable & { maySign?: boolean },
): Promise<Reading> {
  const connection = await runtime.network.open({ purpose: "read", store: runtime.store, maySign });
  return connect(runtime, connection, signal);
}

/** Runs `work` on the chain, without the lease. */
export function withReading<result>(
  { signal, ...runtime }: Runtime & Abortable & { network: Network },
  work: (marketClient: MarketClient) => Promise<result>,
): Promise<result> {
  return openReading(runtime, { signal }).then((it) => work(it.marketClient).finally(it.close));
}

/** Throws `BusyError` when another process holds the wallet. */
export async function openSession(
  runtime: AgentRuntime,
  { purpose, signal, rpc, lent }: SessionOptions,
): Promise<Session> {
  const { settings, store, network, extensions } = runtime;
  const signer = network.getSigner();
  const custody: Custody = lent ?? {
    lease: await takeLease(store, { wallet: walletName(settings.NETWORK, store), signal }),
    late: new Map(),
    news: [],
    inTurn: createQueue(),
  };
  const { lease, late, news } = custody;
  async function release(): Promise<void> {
    if (!lent) await tidy(runtime, "The wallet's lease is left to lapse.", lease.release);
  }
  const connection = await closeOnError(release, async () => {
    await followSettings(runtime);
    return network.open({ purpose, store });
  });
  const reading = connect(runtime, connection, signal);
  // A copy, since a session's shares of time go by its `Rpc`.
  const marketClient = { ...reading.marketClient, ...(rpc && { rpc: { ...rpc } }) };
  const sent: Hash[] = [];

  const wallet = createWallet({
    store,
    signer,
    fillOnPaper: store.isPaper ? createPaperFiller(marketClient) : undefined,
    sendsApart: network.sendsApart,
    lease,
    late,
    signal,
    rpc: noteBroadcasts(marketClient.rpc, sent),
    limits: settings,
    reloadLimits: () => followSettings(runtime),
    policy: createStakePolicy(runtime, { marketClient, extensions }),
    alert: (it) => alert(runtime, it),
    onSettled(settlement) {
      const text = describeSettlement(settlement);
      news.push(text);
      runtime.emit({ type: "upkeep", text });
    },
  });
  return {
    ...runtime,
    marketClient,
    wallet,
    upkeep: { role: "upkeep" },
    custody,
    sent,
    waitUntil: connection.travelTo ?? ((time) => awaitTime(marketClient, time)),
    async close() {
      // Under the lease, so that two processes cannot both send one alert.
      await tidy(runtime, "Alerts could not be delivered.", () => deliverAlerts(runtime));
      await reading.close();
      await release();
    },
  };
}

/** The same session, with its chores put down to a waking. */
export function duringWaking(session: Session, waking: number | undefined): Session {
  return { ...session, upkeep: { role: "upkeep", waking } };
}

export function tradeAs({ marketClient, wallet }: Session, caller: Caller): Trader {
  return { ...marketClient, wallet, caller };
}

/** Runs `work` in a session, and closes it whatever happens. An error names what was broadcast before it. */
export async function using<result>(
  opening: Promise<Session>,
  work: (session: Session) => Promise<result>,
): Promise<result> {
  const session = await opening;
  try {
    return await work(session);
  } catch (cause) {
    if (session.sent.length === 0) throw cause;
    // Not of the cause's class: one such as `BusyError` tells the caller that nothing was done.
    throw new TardigradeError(mentionSent(describeError(cause), session.sent), { cause });
  } finally {
    await session.close();
  }
}

async function awaitTime({ rpc, signal }: MarketClient, time: number): Promise<void> {
  while (!signal?.aborted) {
    const seconds = time - (await rpc.getHead()).time;
    if (seconds <= 0) return;
    await nap(Math.min(seconds * 1000, POLL_MS), ...(signal ? [signal] : []));
  }
}

function noteBroadcasts(rpc: Rpc, sent: Hash[]): Rpc {
  const sendRawTransaction: Rpc["client"]["sendRawTransaction"] = (request) => {
    const hash = keccak256(request.serializedTransaction);
    if (!sent.includes(hash)) sent.push(hash);
    return rpc.client.sendRawTransaction(request);
  };
  return { ...rpc, client: { ...rpc.client, sendRawTransaction } };
}

function connect(
  { store, settings, scrub, emit }: Runtime,
  { rpcUrls, close, ...checks }: ChainConnection,
  signal: AbortSignal | undefined,
): Reading {
  const cutOff = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const startGrace = () => {
    timer = setTimeout(() => cutOff.abort(), GRACE_MS);
  };
  if (signal?.aborted) startGrace();
  signal?.addEventListener("abort", startGrace);

  const rpc = connectRpc({ ...checks, urls: rpcUrls, signal: cutOff.signal });
  return {
    marketClient: {
      rpc,
      store,
      signal,
      rules: settings,
      notice: (text) => emit({ type: "notice", text: scrub(text) }),
    },
    close() {
      signal?.removeEventListener("abort", startGrace);
      clearTimeout(timer);
      cutOff.abort();
      return tidy({ emit, scrub }, "The chain could not be closed.", close);
    },
  };
}

function describeSettlement({ attempt, status }: LateSettlement): string {
  const what = {
    confirmed: "went through",
    reverted: "reverted",
    cancelled: "was cancelled",
    replaced: "was replaced and did not happen",
    unknown: "may have gone through, and the RPC cannot show it. Ask its recipient",
  };
  return `The ${attempt.step} that was in flight (${attempt.hash}) ${what[status]}.`;
}
