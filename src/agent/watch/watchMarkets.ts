import type { Head } from "../../chain/rpc.js";
import { followBlocks, isSocketUrl } from "../../chain/socket.js";
import { BusyError, describeError } from "../../errors.js";
import { type LookCursor, lookForMarkets } from "../../markets/venue.js";
import type { Runtime } from "../../runtime.js";
import type { Market } from "../../store/catalogue.js";
import { nap } from "../../utils/nap.js";
import { HOUR, MINUTE } from "../../utils/time.js";
import { releaseFloat } from "../../wallet/float.js";
import { describeStop, getStops } from "../../wallet/stops.js";
import { tidy } from "../session/ending.js";
import { type AgentRuntime, openReading, type Reading } from "../session/session.js";
import type { Waking } from "../waking/waking.js";
import { betEarly, type WatcherTurn } from "./betEarly.js";
import { getReady } from "./getReady.js";
import { createPace } from "./pace.js";

/** `openedAt` is in Unix milliseconds. */
type TimedReading = Reading & { openedAt: number };

type WatchOptions = {
  signal: AbortSignal;
  /** Runs work that may take the lease, once no waking of this process is using the wallet. */
  takeTurn(work: (turn: Omit<WatcherTurn, "marketClient">) => Promise<unknown>): Promise<void>;
  /** How many scheduled wakings have ended. Each may have changed the record and the wallet. */
  countWakings(): number;
  onWaking(waking: Waking): void;
};

/** A market that could not be acted on in this time is left to the next waking. */
const PATIENCE = 5 * MINUTE;
/** Getting ready is tried again after this many milliseconds, if it failed or came just after a bet. */
const RETRY_MS = 60_000;
/** A bloom filter may match by chance, so a block's logs are asked for no more often than this. */
const MAX_LOOKS = 4;

/** Looks for new markets as each block comes, and acts on them, until stopped. It never throws. */
export async function watchMarkets(runtime: AgentRuntime, options: WatchOptions): Promise<void> {
  const { settings, store } = runtime;
  const { signal, takeTurn } = options;
  const tell = tellOnce(runtime);
  const pace = createPace();
  let reading: TimedReading | undefined;
  let hasFailed = false;
  let lastBetAt = 0;
  let cursor: LookCursor | undefined;
  let waiting: Market[] = [];
  /** What it last got ready for, and when to do so again in any case. */
  let ready = { key: "", until: 0 };

  /** Its bets go out by this connection, whose chain is vetted only as it opens. So it is renewed. */
  async function connect(): Promise<TimedReading> {
    if (reading && Date.now() - reading.openedAt < HOUR * 1000) return reading;
    await reading?.close();
    const opened = await openReading(runtime, { signal, maySign: true });
    reading = { ...opened, openedAt: Date.now() };
    return reading;
  }

  /** Returns when to look next. */
  async function look(reading: TimedReading): Promise<number> {
    const askedAt = Date.now();
    let found = await lookForMarkets(reading.marketClient, cursor);
    if (hasFailed) {
      // It may be another chain that answers now.
      [hasFailed, reading.openedAt] = [false, 0];
      return askedAt;
    }
    const next = pace.plan(found.head, { askedAt, longestMs: settings.WATCH_SECONDS * 1000 });
    const isNewHead = found.head.number !== cursor?.block;
    for (let looks = 1; isNewHead && found.isInDoubt && looks < MAX_LOOKS; looks++)
      found = await lookForMarkets(reading.marketClient, cursor);
    const { head, markets } = found;
    cursor = found.cursor;
    waiting = [...waiting, ...markets].filter((it) => head.time <= (it.createdAt ?? 0) + PATIENCE);
    tell("blind", false, "The watcher sees the chain again.");

    const [stop] = await getStops(store);
    const why = stop && `The watcher places no bets. ${describeStop(stop.name)}`;
    tell("stopped", why, "The watcher may bet again.");
    if (stop) waiting = [];
    else await (waiting.length > 0 ? act(reading) : prepare(reading, head)).catch(tellFailure);
    return next;
  }

  async function act({ marketClient }: Reading): Promise<void> {
    await takeTurn(async (turn) => {
      const found = { markets: waiting, blockSeconds: pace.getBlockSeconds() };
      const { waking, isHibernating } = await betEarly(runtime, { ...turn, marketClient }, found);
      waiting = [];
      tellFailure(undefined);
      tell(
        "hibernating",
        isHibernating && "The agent is hibernating, and the watcher has too little to bet with.",
      );
      if (!waking) return;
      [ready.key, lastBetAt] = ["", Date.now()];
      options.onWaking(waking);
    });
  }

  async function prepare({ marketClient }: Reading, head: Head): Promise<void> {
    const getKey = () => `${Math.floor(head.time / HOUR)} ${options.countWakings()}`;
    if (ready.key === getKey() && Date.now() < ready.until) return;
    await takeTurn(async (turn) => {
      ready = { key: getKey(), until: Date.now() + RETRY_MS };
      const isQuiet = Date.now() - lastBetAt >= RETRY_MS;
      const hindrance = await getReady(runtime, { ...turn, marketClient }, { head, isQuiet });
      if (isQuiet) ready.until = Date.now() + HOUR * 1000;
      tellFailure(undefined);
      tell("untrusted", hindrance, "A free forecaster is trusted, so the watcher may bet.");
    });
  }

  function tellFailure(error: unknown): void {
    if (signal.aborted) return;
    const isBusy = error instanceof BusyError;
    tell("busy", isBusy && "Another process holds the wallet, so the watcher waits for it.");
    tell(
      "failing",
      !!error && !isBusy && `The watcher could not act, and keeps trying. ${describeError(error)}`,
    );
  }

  let news = new AbortController();
  function onBlock(block: number): void {
    pace.announce(block);
    if (block > (cursor?.block ?? 0)) news.abort();
  }
  const sockets = settings.RPC_URL.filter(isSocketUrl);
  const following = sockets.map((url) => followBlocks(url, { onBlock, signal }));

  while (!signal.aborted) {
    news = new AbortController();
    const longestMs = settings.WATCH_SECONDS * 1000;
    let nextAt = Date.now() + longestMs;
    try {
      const opened = await connect();
      nextAt = await opened.marketClient.rpc.withOneHead(() => look(opened));
    } catch (error) {
      hasFailed = true;
      const text = `The watcher cannot look for markets, and keeps trying. ${describeError(error)}`;
      if (!signal.aborted) tell("blind", text);
    }
    await nap(Math.max(0, Math.min(longestMs, nextAt - Date.now())), signal, news.signal);
  }
  await Promise.all(following);
  await reading?.close();
  await tidy(runtime, "wxDAI stays wrapped for a while.", () => releaseFloat(store));
}

/** Gives a notice when a condition begins, and `over` when it ends, however long it holds. */
function tellOnce({ emit, scrub }: Pick<Runtime, "emit" | "scrub">) {
  const holding = new Set<string>();
  return (condition: string, text: string | false | undefined, over?: string): void => {
    const news = text ? !holding.has(condition) && text : holding.delete(condition) && over;
    if (text) holding.add(condition);
    if (news) emit({ type: "notice", text: scrub(news) });
  };
}
