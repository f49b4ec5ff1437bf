import { runSchedule, wakeWithDeadline } from "./schedule.js";
import type { AgentRuntime } from "./session/session.js";
import { createTurns } from "./session/turns.js";
import { wake } from "./waking/wake.js";
import type { Waking } from "./waking/waking.js";
import { watchMarkets } from "./watch/watchMarkets.js";

export type KeepScheduleOptions = {
  signal: AbortSignal;
  /** Also act on each new market at once, with no model. Default false. */
  watch?: boolean | undefined;
  /** Also gets each waking in which the watcher bet. */
  onWaking?: ((waking: Waking) => void) | undefined;
  onError?: ((error: unknown) => void) | undefined;
};

/** The scheduled wakings and, if asked for, the watcher. They take turns at the wallet, which a waking lends while it thinks. */
export async function keepSchedule(
  given: AgentRuntime,
  options: KeepScheduleOptions,
): Promise<void> {
  const { settings, store, emit, network, extensions } = given;
  const { onWaking = () => {}, onError = () => {} } = options;
  // A folder that does not load is said at once, and not at every slot.
  await extensions.getFunctions();
  const isWatching = options.watch && !network.standsStill;
  if (isWatching) emit({ type: "upkeep", text: "Watching for new markets." });
  else if (options.watch) {
    const text = `On NETWORK=${settings.NETWORK} no market appears between wakings, so there is nothing to watch, and only the schedule runs. To try the watcher, use \`tardigrade chain --rough\`.`;
    emit({ type: "notice", text });
  }

  const runtime = { ...given, extensions: { ...extensions, isWatching } };
  const ended = new AbortController();
  const signal = AbortSignal.any([options.signal, ended.signal]);
  const limits = { signal, deadline: settings.MAX_SECONDS + 60 };
  const turns = createTurns();
  let wakings = 0;
  const scheduling = runSchedule({
    ...limits,
    store,
    inTurn: turns.take,
    onError,
    expression: settings.SCHEDULE,
    async wake(signal) {
      const waking = await wake(runtime, { signal, turns, ifNeeded: true });
      wakings++;
      onWaking(waking);
    },
  });
  const watching =
    isWatching &&
    watchMarkets(runtime, {
      signal,
      onWaking,
      countWakings: () => wakings,
      takeTurn: (work) =>
        turns.borrow((lent) =>
          wakeWithDeadline({ ...limits, wake: (signal) => work({ signal, lent }) }),
        ),
    });
  try {
    await scheduling;
  } finally {
    ended.abort();
    await watching;
  }
}
