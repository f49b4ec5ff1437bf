import { addUsage, NO_USAGE, type Usage, type View } from "../engine/brain.js";
import { RefusalError, ThinkingCapError, UsageError } from "../errors.js";
import { type BalanceSheetOptions, getBalanceSheet } from "../ledger/balanceSheet.js";
import { burnSample } from "../ledger/runway.js";
import {
  assertCanThink,
  chargeThinking,
  getLastCharge,
  getThinkingCostToday,
} from "../ledger/thinkingCosts.js";
import type { Runtime } from "../runtime.js";
import { raiseAlert } from "../store/alerts.js";
import { defineState } from "../store/state.js";
import type { Store } from "../store/store.js";
import { max, min, ONE, showXdai } from "../utils/amounts.js";
import { createQueue } from "../utils/queue.js";
import { DAY } from "../utils/time.js";
import type { Caller } from "../wallet/payment.js";
import { describeStop, windingDown } from "../wallet/stops.js";

/** The key of the alert that a cost was not booked as it was reported. */
export const COST_ALERT = "thinking-cost";

const replyLimits = defineState<Record<string, { tokens: number; at: number }>>("replyLimits");

/** Holds thinking to the daily cap, and puts it on the books. One lasts a waking, or a call by hand. */
export type UsageMeter = {
  /** Of all that it has charged. */
  readonly usage: Usage;
  /** Whether `MAX_DAILY_THINKING_XDAI` has refused a request. */
  readonly wasCapped: boolean;
  /** Throws `RefusalError` if a request that may cost this much cannot be afforded. */
  allow(cost: bigint): Promise<void>;
  /** Books no more than the day's cap leaves, whatever is reported. */
  charge(usage: Partial<Usage> & Pick<Usage, "cost">, source: string): Promise<void>;
  /** Tells the operator of a figure that was not believed. */
  doubt(text: string): Promise<void>;
  /** Tells of a setting that the server did not take, once. */
  notice(text: string): void;
  /** The tokens that a model has needed for a reply in the last week, so that no cut reply is paid for again. */
  getReplyLimit(model: string): Promise<number | undefined>;
  setReplyLimit(model: string, tokens: number): Promise<void>;
};

type MeterOptions = {
  /** The operator's own call is held to the daily cap alone. */
  caller: Caller;
  /** What one sDAI is worth, so that yield counts as cash. Default: 1 xDAI. */
  sdaiRate?: bigint | undefined;
  onUsage?: ((total: Usage) => Promise<void>) | undefined;
};

export function createMeter(
  { settings, store, billing, scrub, emit }: Runtime,
  { caller, sdaiRate = ONE, onUsage }: MeterOptions,
): UsageMeter {
  const noticed = new Set<string>();
  const enqueue = createQueue();
  const getCap = () => billing?.getDailyCap() ?? settings.MAX_DAILY_THINKING_XDAI;

  const meter: UsageMeter & { usage: Usage; wasCapped: boolean } = {
    usage: NO_USAGE,
    wasCapped: false,
    async allow(cost) {
      await assertCanThink(billing?.store ?? store, { cost, cap: getCap() }).catch((error) => {
        meter.wasCapped ||= error instanceof ThinkingCapError;
        throw error;
      });
      if (caller.role === "operator") return;
      if (cost > 0n && (await windingDown.get(store)))
        throw new RefusalError(describeStop("wind-down"));
      if (cost <= (await getThinkingFunds({ store, settings }, { sdaiRate }))) return;
      const last = await burnSample.get(store);
      if (last) await burnSample.set(store, { ...last, unaffordable: cost });
      throw new RefusalError(
        `The next request could cost ${showXdai(cost)} xDAI, which is more than the agent has above its reserve and its debt.`,
      );
    },
    async charge(said, source) {
      // Requests made at once end together, and each must see the charge before it.
      const usage = await enqueue(async () => {
        const spent = said.cost > 0n ? await getThinkingCostToday(billing?.store ?? store) : 0n;
        const usage = { ...said, cost: min(said.cost, max(0n, getCap() - spent)) };
        if (billing) await chargeThinking(billing.store, { ...usage, source });
        await chargeThinking(store, { ...usage, source, waking: caller.waking });
        return usage;
      });
      meter.usage = addUsage(meter.usage, { ...NO_USAGE, ...usage });
      await onUsage?.(meter.usage);
      if (usage.cost < said.cost)
        await meter.doubt(
          `${source} cost ${showXdai(said.cost)} xDAI by its own report. Only ${showXdai(usage.cost)} was booked, which reaches MAX_DAILY_THINKING_XDAI.`,
        );
    },
    async doubt(finding) {
      const text = scrub(
        `${finding} Compare the provider's bill, and check LLM_PRICE_INPUT and LLM_PRICE_OUTPUT. \`tardigrade resume --alerts\` clears this alert.`,
      );
      if (await raiseAlert(store, { key: COST_ALERT, text })) emit({ type: "alert", text });
    },
    notice(text) {
      if (!noticed.has(text)) emit({ type: "notice", text: scrub(text) });
      noticed.add(text);
    },
    async getReplyLimit(model) {
      const needed = (await replyLimits.get(store))?.[model];
      return needed && Date.now() - needed.at < 7 * DAY * 1000 ? needed.tokens : undefined;
    },
    async setReplyLimit(model, tokens) {
      const others = await replyLimits.get(store);
      await replyLimits.set(store, { ...others, [model]: { tokens, at: Date.now() } });
    },
  };
  return meter;
}

/** What is left above the reserve and the debt, in wei. It may be negative. */
export async function getThinkingFunds(
  { store, settings }: Pick<Runtime, "store" | "settings">,
  snapshot: BalanceSheetOptions["snapshot"],
): Promise<bigint> {
  const { cash, beyondLimit, debt } = await getBalanceSheet(store, { snapshot });
  // Thinking is owed, not paid at once, so it need not be within today's spending limit.
  return cash + beyondLimit - debt - settings.RESERVE_XDAI;
}

/**
 * Meters a brain's or a judge's work that was handed in, by the usage that it reports. One that
 * does not ask `allowCost` first is expected to cost what it did last time.
 */
export function metered<input extends Pick<View, "addUsage" | "allowCost">, output>(
  work: (input: input) => Promise<output>,
  { meter, store, source }: { meter: UsageMeter; store: Store; source: string },
): (input: input) => Promise<output> {
  return async (input) => {
    const expected = await getLastCharge(store, source);
    if (expected > 0n) await meter.allow(expected);
    let booking = Promise.resolve();
    const allowCost = (cost: bigint) => booking.then(() => meter.allow(cost));
    function addUsage(usage: Usage): void {
      if (usage.cost < 0n) throw new UsageError("A cost is wei as a bigint, 0n or more.");
      input.addUsage(usage);
      booking = booking.then(() => meter.charge(usage, source));
      // A failure is thrown below, once the work has ended.
      booking.catch(() => {});
    }
    try {
      return await work({ ...input, addUsage, allowCost });
    } finally {
      await booking;
    }
  };
}
