import { getThinking } from "../economy/thinking.js";
import type { Omen, Trader } from "../markets/omen.js";
import { takeLease, walletName } from "../store/lease.js";
import type { Payer } from "../wallet/payment.js";
import { connectRpc } from "../wallet/rpc.js";
import type { Settlement } from "../wallet/settle.js";
import { createWallet, type Wallet } from "../wallet/wallet.js";
import { alert } from "./alerts.js";
import { getAllowance } from "./caps.js";
import type { Life, Venue } from "./life.js";
import { createThinker, type Thinker } from "./meter.js";
import { deliverAlerts } from "./notify.js";

/** How long the chain is still listened to after a deadline or a signal, to take a last look. */
const GRACE_MS = 8_000;

/** A look at the chain. It takes no lease, so it works while another process holds the wallet. */
export type Reading = { omen: Omen; close(): Promise<void> };

/** The wallet, held under its lease. */
export type Session = Reading & {
  wallet: Wallet;
  as(payer: Payer): Trader;
  thinker: Thinker;
  /** What became of payments that had been left in flight. */
  news: string[];
};

type Options = { signal?: AbortSignal | undefined };

export async function openReading(life: Life, { signal }: Options = {}): Promise<Reading> {
  return connect(life, {
    venue: await life.habitat.open({ purpose: "read", store: life.store }),
    signal,
  });
}

/** Throws `BusyError` when another process holds the wallet. */
export async function openSession(
  life: Life,
  {
    purpose,
    signal,
    thinker = createThinker("operator"),
  }: Options & { purpose: "spend" | "wake"; thinker?: Thinker },
): Promise<Session> {
  const { habitat, settings, store } = life;
  const signer = habitat.getSigner();
  const lease = await takeLease(store, { wallet: walletName(settings.NETWORK, store), signal });
  const venue = await habitat.open({ purpose, store }).catch(async (error) => {
    await lease.release();
    throw error;
  });
  const reading = connect(life, { venue, signal });
  const { omen } = reading;

  const wallet = createWallet({
    store,
    signer,
    lease,
    signal,
    rpc: omen.rpc,
    limits: settings,
    getWaking: () => thinker.waking,
    getThinking: () => getThinking(store),
    getAllowance: (payment, facts) => getAllowance(life, { payment, facts, omen, thinker }),
    alert: (it) => alert(life, it),
    onSettled(settlement) {
      const text = describeSettlement(settlement);
      session.news.push(text);
      life.emit({ type: "upkeep", text });
    },
  });
  const session: Session = {
    omen,
    wallet,
    as: (payer) => ({ ...omen, wallet, payer }),
    thinker,
    news: [],
    async close() {
      // Under the lease, so that two processes cannot both send one alert.
      await deliverAlerts(life);
      await reading.close().finally(lease.release);
    },
  };
  return session;
}

/** Runs `work` on something that is being opened, and closes it whatever happens. */
export async function using<opened extends Reading, result>(
  opening: Promise<opened>,
  work: (opened: opened) => Promise<result>,
): Promise<result> {
  const opened = await opening;
  try {
    return await work(opened);
  } finally {
    await opened.close();
  }
}

function connect(
  { store, settings, scrub, emit }: Life,
  { venue, signal }: Options & { venue: Venue },
): Reading {
  const cutOff = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const startGrace = () => {
    timer = setTimeout(() => cutOff.abort(), GRACE_MS);
  };
  if (signal?.aborted) startGrace();
  signal?.addEventListener("abort", startGrace);

  const rpc = connectRpc({
    urls: venue.rpcUrls,
    maxHeadAge: venue.maxHeadAge,
    signal: cutOff.signal,
  });
  return {
    omen: {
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
      return venue.close();
    },
  };
}

function describeSettlement({ attempt, status }: Settlement): string {
  const what = {
    confirmed: "went through",
    reverted: "reverted",
    cancelled: "was cancelled",
    replaced: "was replaced and did not happen",
  };
  return `The ${attempt.step} that was in flight (${attempt.hash}) ${what[status]}.`;
}
