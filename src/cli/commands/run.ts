import type { Waking } from "../../agent/waking/waking.js";
import { describeError } from "../../errors.js";
import { getNextSlot } from "../../utils/cron.js";
import { showTime } from "../../utils/time.js";
import { alertIfDamaged, type Invocation, readSettings } from "../invocation.js";
import { viewBrain, viewSummary } from "../views/waking.js";
import { actOnAgent } from "../withAgent.js";

type RunFlags = { task?: string; verify?: boolean; ifNeeded?: boolean; dryRun?: boolean };

const DRY_RUN = "Dry run: a copy of the agent, on a throwaway fork. Nothing below really happens.";
const DRY_RUN_END =
  "That was a dry run. Nothing was sent, and nothing was stored but the cost of thinking.";

export async function run(cli: Invocation, { dryRun, ...options }: RunFlags): Promise<void> {
  const { output, signal } = cli;
  await actOnAgent(cli, { watched: true, starts: true, dryRun }, async (agent, log) => {
    output.show(agent.identity, viewBrain);
    if (dryRun) output.show(DRY_RUN, (text, { paint }) => paint(["yellow", "bold"], text));
    const waking = await agent.wake({ ...options, signal });
    log(toEnd(waking));
    output.print({ ...waking, ...(dryRun && { dryRun }) }, viewSummary);
    if (dryRun) output.show(DRY_RUN_END, (text, { paint }) => `\n${paint("yellow", text)}`);
    if (waking.outcome === "failed") cli.exitCode = 1;
  });
}

export async function schedule(cli: Invocation, { watch }: { watch?: boolean }): Promise<void> {
  const { output, signal } = cli;
  const tally = { wakings: 0, failures: 0 };
  await actOnAgent(cli, { watched: true, starts: true }, async (agent, log) => {
    const { SCHEDULE } = cli.settings ?? readSettings(cli);
    const next = () => `${showTime(getNextSlot(SCHEDULE))} UTC`;
    const say = (text: string) => output.show(text, String);
    const sayNext = () => signal.aborted || say(`\nNext waking: ${next()}.`);

    output.show(agent.identity, viewBrain);
    say(`Wakes    on ${SCHEDULE}: next at ${next()}, and now if it is new or has missed a slot`);
    await agent.schedule({
      signal,
      watch,
      onWaking(waking) {
        tally.wakings++;
        if (waking.outcome === "failed") tally.failures++;
        log(toEnd(waking));
        output.show(waking, viewSummary);
        sayNext();
      },
      async onError(error) {
        const text = describeError(error);
        tally.failures++;
        log({ type: "error", text });
        output.warn(text);
        await alertIfDamaged(cli, error);
        sayNext();
      },
    });
  });
  output.print(tally, () => "The schedule has stopped.");
}

function toEnd({ id, outcome, reason, answer, usage }: Waking) {
  return { type: "end", id, outcome, reason, answer, usage };
}
