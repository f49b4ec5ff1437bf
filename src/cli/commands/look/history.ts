import { UsageError } from "../../../errors.js";
import type { Trace, WakingRecord } from "../../../memory/history/wakings.js";
import { showXdai } from "../../../utils/amounts.js";
import { showTime } from "../../../utils/time.js";
import { type Invocation, printReport } from "../../invocation.js";
import type { Screen } from "../../output.js";
import { clip, listing, sections } from "../../views/layout.js";
import { viewEvent, viewStep } from "../../views/waking.js";
import { withAgent } from "../../withAgent.js";

export async function history(
  cli: Invocation,
  { id, limit }: { id: number | undefined; limit: number },
): Promise<void> {
  await withAgent(cli, async (agent) => {
    if (id === undefined) return printReport(cli, await agent.history.list({ limit }), viewWakings);
    const trace = await agent.history.get(id);
    if (!trace)
      throw new UsageError(`There is no waking ${id}. \`tardigrade history\` lists them.`);
    printReport(cli, trace, viewTrace);
  });
}

function viewWakings(wakings: WakingRecord[], { paint, width }: Screen): string {
  if (wakings.length === 0) return "The agent has not woken yet.";
  const heads = ["ID", "Started (UTC)", "Outcome", "Brain", "Steps", "xDAI", "Answer"];
  const rows = wakings.map(({ id, startedAt, outcome, brain, steps, cost, answer }) => [
    String(id),
    showTime(startedAt),
    outcome ?? "unfinished",
    brain,
    String(steps),
    showXdai(cost),
    clip(answer ?? "", Math.max(20, width - 56)),
  ]);
  return listing(heads, rows, paint);
}

function viewTrace(trace: Trace, screen: Screen): string {
  const { id, startedAt, outcome, brain, promptVersion, task, answer, steps } = trace;
  const eventsBefore = (step: number) =>
    trace.events.filter((event) => event.step === step).map((event) => viewEvent(event, screen));
  const title = screen.paint("bold", `Waking ${id}: ${outcome ?? "unfinished"}`);
  return sections(
    `${title}\n${showTime(startedAt)} UTC, ${brain} brain, prompt version ${promptVersion}`,
    task && `Task: ${task}`,
    [
      ...steps.flatMap((step, index) => [...eventsBefore(index + 1), viewStep(step, screen)]),
      ...eventsBefore(steps.length + 1),
    ].join("\n"),
    answer && `Answer: ${answer}`,
  );
}
