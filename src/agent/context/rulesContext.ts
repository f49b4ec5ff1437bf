import type { Context } from "../../context.js";
import { RULES_GROUP, retireByName, saveRule } from "../../forecasting/rules/rules.js";
import { testRule } from "../../forecasting/rules/testRule.js";
import { getTiming } from "../../forecasting/timing.js";
import { latestVersions, reportRules } from "../../operator/reports/rules.js";
import { getGroups } from "../../trading/panel.js";
import type { AgentRuntime } from "../session/session.js";
import { toAuthorship } from "./memoryContext.js";
import type { CallScope } from "./scope.js";

export function createRulesContext(
  { settings, store, scrub, extensions }: AgentRuntime,
  { caller, signal, need, getTime }: CallScope,
): Context["rules"] {
  const { author: by, waking } = toAuthorship(caller);
  return {
    canEarn: getGroups(settings).includes(RULES_GROUP),
    list: async () => latestVersions(await reportRules(store)),
    async test(code) {
      const { isWatching } = extensions;
      const timing = await getTiming(store, { schedule: settings.SCHEDULE, isWatching });
      return testRule(store, { code: scrub(code), timing, signal, now: await getTime() });
    },
    async save({ name, code }) {
      need("write");
      const texts = { name: scrub(name), code: scrub(code) };
      const origin = { by, waking, now: await getTime() } as const;
      const { rule, isNew } = await saveRule(store, { ...texts, ...origin });
      return { name: rule.name, version: rule.version, isNew };
    },
    async retire(name) {
      need("write");
      await retireByName(store, { name, by, now: await getTime() });
    },
  };
}
