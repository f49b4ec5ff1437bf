import { TardigradeError } from "../errors.js";
import { getRecord } from "../forecasting/forecasts.js";
import type { MeteredForecaster } from "../forecasting/meteredForecaster.js";
import {
  countTried,
  forecasterOf,
  listActiveRules,
  RULES_GROUP,
  retireRule,
  updateRule,
} from "../forecasting/rules/rules.js";
import { runRule } from "../forecasting/rules/runRule.js";
import type { Runtime } from "../runtime.js";

/** What the code of all rules together may take of one look at the markets. Each has an equal part. */
const BATCH_MS = 400;
const MAX_FAULTS = 3;
/** A clean run makes up for this much of a fault, so a rule that seldom fails is kept. */
const AMENDS = 1 / 16;

/** The active rules, as free forecasters for one look at the markets. */
export async function getRuleForecasters(
  { store, scrub }: Pick<Runtime, "store" | "scrub">,
  { now }: { now: number },
): Promise<MeteredForecaster[]> {
  const rules = await listActiveRules(store);
  const tried = rules.length > 0 ? await countTried(store, { now }) : 0;
  return rules.map((rule) => {
    let { faults } = rule;
    let msLeft = BATCH_MS / rules.length;
    return {
      name: forecasterOf(rule),
      group: RULES_GROUP,
      isFree: true,
      estimateCost: async () => 0n,
      async predict(question, { getHindsight }) {
        if (msLeft <= 0 || faults >= MAX_FAULTS) return undefined;
        const result = await runRule(rule.code, question, (await getHindsight()).history);
        msLeft -= result.ms;

        const before = faults;
        faults = "fault" in result ? Math.ceil(faults) + 1 : Math.max(0, faults - AMENDS);
        if (faults !== before) await updateRule(store, rule, { faults });
        if (!("fault" in result))
          return result.probability === undefined ? undefined : { probability: result.probability };
        if (faults < MAX_FAULTS) return undefined;
        const reason = scrub(`it kept failing: the last time, it ${result.fault}`);
        throw new TardigradeError(await retireRule(store, rule, { by: "record", reason, now }));
      },
      getRecord: async () => ({ ...(await getRecord(store, forecasterOf(rule))), tried }),
    };
  });
}
