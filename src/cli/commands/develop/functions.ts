import { FAMILIES } from "../../../../functions/index.js";
import { loadOwn } from "../../../authoring/loadFunctions.js";
import { offerSavedFunctions } from "../../../authoring/savedFunctions.js";
import { sketchRegistry } from "../../../authoring/selectFunctions.js";
import { listRepeats } from "../../../memory/timers.js";
import { readOwnReport } from "../../../operator/reports/openReports.js";
import { count } from "../../../utils/pluralise.js";
import { type Invocation, readSettings } from "../../invocation.js";
import { indent } from "../../views/layout.js";

const COLOURS = { read: "dim", write: "yellow", spend: "red" } as const;

export async function functions(cli: Invocation): Promise<void> {
  const settings = readSettings(cli);
  const own = await loadOwn({ settings, functions: FAMILIES });
  const kept = Object.values(own.functions).flat();
  const replaced = Object.values(FAMILIES)
    .flat()
    .filter((Class) => !kept.includes(Class));
  const registry = sketchRegistry({ settings, functions: own.functions });
  const repeats = await readOwnReport(settings, async (store) => {
    await offerSavedFunctions({ store, scrub: registry.scrub }, registry);
    return listRepeats(store);
  });
  const listed = registry.functions.map(({ schema: _, ...spec }) => ({
    ...spec,
    replacesBuiltIn: replaced.some(({ name }) => name === spec.name),
    timers: [
      ...(spec.every ? [{ call: spec.example, hours: spec.every }] : []),
      ...(repeats ?? []).flatMap(({ name, call, hours }) =>
        name === spec.name ? { call, hours } : [],
      ),
    ],
  }));
  cli.output.print(listed, (all, { paint }) =>
    all
      .map(({ name, description, effect, example, replacesBuiltIn, isSaved, timers }) => {
        const yours = replacesBuiltIn ? " yours, in place of the built-in" : "";
        const note = isSaved ? " written by the agent" : yours;
        return [
          `${paint("bold", name)} ${paint(COLOURS[effect], `(${effect})`)}${note}`,
          indent(description),
          indent(paint("cyan", example)),
          ...timers.map(({ call, hours }) => indent(`Every ${count(hours, "hour")}: ${call}`)),
        ].join("\n");
      })
      .join("\n\n"),
  );
  for (const reason of registry.withheld.values())
    cli.output.show(reason, (safe, { paint }) => `\n${paint("yellow", safe)}`);
}
