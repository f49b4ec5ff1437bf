import { OWN } from "../../forecasting/forecasts.js";
import { isRule, RULES_GROUP } from "../../forecasting/rules/rules.js";
import { listModels } from "../../ledger/thinkingCosts.js";
import { NO_FORECASTER, reportProfits } from "../../operator/reports/profits.js";
import type { Settings } from "../../settings/load.js";
import type { Store } from "../../store/store.js";
import { getGroups, MODEL_GROUP } from "../../trading/panel.js";

/** `remedy` is the change of settings that lets it bet. `profit` is in wei, after the cost of its forecasts. */
export type MissingForecaster = { name: string; remedy: string; profit: bigint };

/** The forecasters that earned in the books of `store`, and that `settings` would not let bet. */
export async function listMissingForecasters(
  store: Store,
  settings: Settings,
): Promise<MissingForecaster[]> {
  const models = await listModels(store);
  return (await reportProfits(store)).flatMap(({ name, profit: gross, cost }) => {
    const isModel =
      [settings.MODEL, ...models].includes(name) || name === NO_FORECASTER || name.endsWith(OWN);
    const group = isRule(name) ? RULES_GROUP : isModel ? MODEL_GROUP : name;
    const remedy = [
      // Trust is earned by one model, and does not pass to another.
      models.includes(name) && name !== settings.MODEL && `set MODEL=${name}`,
      !getGroups(settings).includes(group) && `add ${group} to FORECASTERS`,
    ]
      .filter(Boolean)
      .join(" and ");
    return remedy && gross > cost ? { name, remedy, profit: gross - cost } : [];
  });
}
