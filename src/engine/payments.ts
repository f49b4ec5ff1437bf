import { RefusalError } from "../errors.js";
import { untilAborted } from "../utils/deadline.js";

/** The payments of one call. */
export type Payments = {
  /** Throws `RefusalError` once the call is over, as it is for a timer that was left behind. */
  track<result>(pay: () => Promise<result>): Promise<result>;
  /**
   * Settles as `work` does, but never during a payment: walking away would not stop that, only hide
   * how it ended. After the abort it rejects with the signal's reason, if `work` idles for long.
   */
  outlast<result>(work: Promise<result>, signal: AbortSignal): Promise<result>;
};

/** What a call whose time is up gets after each payment, to make the next or to return. */
const GRACE_MS = 10_000;

export function trackPayments(): Payments {
  const pending = new Set<Promise<unknown>>();
  let [endedAt, isOver] = [-Infinity, false];
  return {
    async track(pay) {
      if (isOver)
        throw new RefusalError("This call is over, and can spend no more. Await each payment.");
      const payment = pay();
      pending.add(payment);
      try {
        return await payment;
      } finally {
        pending.delete(payment);
        endedAt = performance.now();
      }
    },
    async outlast(work, signal) {
      let isSettled = false;
      const settled = Promise.allSettled([work]).then(() => {
        isSettled = true;
      });
      do {
        await untilAborted(settled, signal, GRACE_MS).catch(() => {});
        while (pending.size > 0) await Promise.allSettled(pending);
      } while (!isSettled && performance.now() - endedAt < GRACE_MS);
      isOver = true;
      if (isSettled) return work;
      throw signal.reason;
    },
  };
}
