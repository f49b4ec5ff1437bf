// Tardigrade as a contestant: the engine alone, or, given settings as JSON, the whole agent.
import { createInterface } from "node:readline";
import { CORE_FUNCTIONS } from "../../functions/index.js";
import {
  AgentFunction,
  type Args,
  createAgent,
  createLlm,
  type FunctionClass,
  parseSettings,
  runTask,
  z,
} from "../../src/index.js";
import type { Job } from "./contestant.js";

/** The default budget ends a waking long before these runs do. */
const BUDGET = { steps: 1000, tokens: 100_000_000, seconds: 3600 };

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

function defineReadPage({ description, pages }: Job): FunctionClass {
  return class ReadPage extends AgentFunction {
    description = description;
    parameters = z.object({ page: z.number() });
    example = { page: 1 };

    call({ page }: Args<this>) {
      return pages[page];
    }
  };
}

async function runEngine(job: Job): Promise<number> {
  const llm = await createLlm(parseSettings({ OPENAI_BASE_URL: job.url, MODEL: job.model }));
  if (!llm) throw new Error("The job names no server.");
  const functions = [defineReadPage(job)];
  const task = { task: job.request, system: job.instructions, budget: BUDGET };
  const before = cpuMs();
  await runTask({ brain: llm.brain, functions, ...task });
  return cpuMs() - before;
}

/** From the briefing to the last step, which leaves out the upkeep on the chain around them. */
async function runAgent(job: Job, env: Record<string, string>): Promise<number> {
  let [before, after] = [0, 0];
  const agent = await createAgent({
    settings: parseSettings({
      ...env,
      OPENAI_BASE_URL: job.url,
      MODEL: job.model,
      MAX_STEPS: `${BUDGET.steps}`,
      MAX_TOKENS: `${BUDGET.tokens}`,
      MAX_DAILY_THINKING_XDAI: "10",
    }),
    functions: [defineReadPage(job), ...CORE_FUNCTIONS.filter(({ name }) => name === "Stop")],
    onEvent({ type }) {
      if (type === "waking") before = cpuMs();
      if (type === "step") after = cpuMs();
    },
  });
  await agent.wake({ task: job.request }).finally(() => agent.close());
  return after - before;
}

const [env] = process.argv.slice(2);
for await (const line of createInterface({ input: process.stdin })) {
  const job: Job = JSON.parse(line);
  console.log(await (env ? runAgent(job, JSON.parse(env)) : runEngine(job)));
}
