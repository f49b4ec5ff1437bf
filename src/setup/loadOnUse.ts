import type { Extensions } from "../authoring/extensions.js";
import { loadOwn } from "../authoring/loadFunctions.js";
import { selectFunctions } from "../authoring/selectFunctions.js";
import type { FunctionClass } from "../engine/function.js";
import type { Forecaster } from "../forecasting/forecaster.js";
import { checkGroups } from "../trading/panel.js";

/** Someone's own code runs only once it is needed, so it cannot get in the way of a pause. */
export function loadOnUse(
  options: Parameters<typeof loadOwn>[0],
): Pick<Extensions, "getFunctions" | "getForecasters"> {
  const { settings } = options;
  let loaded: { functions: FunctionClass[]; forecasters: readonly Forecaster[] } | undefined;
  async function load() {
    if (loaded) return loaded;
    const { functions, forecasters } = await loadOwn(options);
    checkGroups(settings, forecasters);
    loaded = { functions: selectFunctions({ settings, functions }), forecasters };
    return loaded;
  }
  return {
    getFunctions: async () => (await load()).functions,
    getForecasters: async () => (await load()).forecasters,
  };
}
