import { AsyncResource } from "node:async_hooks";

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A signal that aborts after `seconds`, or with `parent`. Call `release` when the work is over. */
export function startDeadline(
  seconds: number,
  parent?: AbortSignal,
): { signal: AbortSignal; release(): void } {
  const controller = new AbortController();
  // Bound, so that a listener which throws is traced to the work whose deadline this is.
  const abort = AsyncResource.bind(() => controller.abort());
  const timer = setTimeout(abort, Math.min(seconds * 1000, LONGEST_TIMER_MS));
  if (parent?.aborted || seconds <= 0) abort();
  parent?.addEventListener("abort", abort);
  return {
    signal: controller.signal,
    release() {
      clearTimeout(timer);
      parent?.removeEventListener("abort", abort);
    },
  };
}

/** Settles as `work` does, or rejects `graceMs` after the abort if `work` ignores its signal. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal, graceMs = 0): Promise<T> {
  return new Promise((resolve, reject) => {
    let timer: NodeJS.Timeout | undefined;
    const giveUp = () => {
      timer = setTimeout(() => reject(signal.reason), graceMs);
    };
    if (signal.aborted) giveUp();
    signal.addEventListener("abort", giveUp);
    work.then(resolve, reject).finally(() => {
      clearTimeout(timer);
      signal.removeEventListener("abort", giveUp);
    });
  });
}
