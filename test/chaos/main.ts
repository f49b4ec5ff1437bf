import { parseArgs } from "node:util";
import { GUARDS, type Guard } from "./build.js";
import { count, type Tally } from "./dice.js";
import { runChaos } from "./runChaos.js";

const USAGE = `npm run chaos -- --seed N [--steps 10000] [--kills 200] [--without ${Object.keys(GUARDS).join("|")}]`;
const EXAMPLES = 5;

const options = readOptions();
const startedAt = Date.now();
const seconds = () => Math.round((Date.now() - startedAt) / 1000);

const { figures, tallies, violations, directory } = await runChaos({
  ...options,
  onProgress(progress) {
    if (progress.lives % 10 === 0) console.error(list({ ...progress, seconds: seconds() }));
  },
});

console.log(`seed ${options.seed}: ${list({ ...figures, seconds: seconds() })}`);
for (const [name, tally] of Object.entries(tallies)) console.log(`${name}: ${list(tally)}`);

const broken: Tally = {};
for (const { rule, text } of violations) {
  count(broken, rule);
  if ((broken[rule] ?? 0) <= EXAMPLES) console.log(`VIOLATION ${rule}: ${text}`);
}
if (violations.length === 0) console.log("PASSED");
else console.log(`FAILED: ${list(broken)}. The store and the output are in ${directory}.`);
if (options.without) {
  const { breaks } = GUARDS[options.without];
  const verdict = broken[breaks] ? "broke, as it must" : "DID NOT BREAK: the run is too weak";
  console.log(`Without ${options.without}, the rule "${breaks}" ${verdict}.`);
}
process.exitCode = violations.length > 0 ? 1 : 0;

function list(tally: Tally): string {
  return Object.entries(tally)
    .map((entry) => entry.join(" "))
    .join(", ");
}

function readOptions() {
  try {
    const { values } = parseArgs({
      options: {
        seed: { type: "string", default: "1" },
        steps: { type: "string", default: "10000" },
        kills: { type: "string", default: "200" },
        without: { type: "string" },
      },
    });
    const whole = (name: "seed" | "steps" | "kills") => {
      if (/^\d+$/.test(values[name])) return Number(values[name]);
      throw new Error(`--${name} must be a whole number.`);
    };
    if (values.without !== undefined && !Object.hasOwn(GUARDS, values.without))
      throw new Error(`There is no guard named "${values.without}".`);
    const without = values.without as Guard | undefined;
    return { seed: whole("seed"), steps: whole("steps"), kills: whole("kills"), without };
  } catch (error) {
    console.error(`${(error as Error).message}\nUsage: ${USAGE}`);
    process.exit(2);
  }
}
