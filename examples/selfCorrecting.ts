// A tool is wrong three times in ten. A judge checks each answer, and the agent tries again.
import {
  AgentFunction,
  type Args,
  createLlm,
  type Judge,
  loadSettings,
  ruleBrain,
  runTask,
  z,
} from "tardigrade-agent";

class SquareRoot extends AgentFunction {
  description = "The square root of n. Sometimes wrong.";
  parameters = z.object({ n: z.number().nonnegative() });
  example = { n: 49 };

  call({ n }: Args<this>) {
    return Math.sqrt(n) + (Math.random() < 0.3 ? 1 : 0);
  }
}

/** It does not know the root, but it can multiply. */
function squares(n: number): Judge {
  return async ({ answer }) => {
    const square = Number(answer) ** 2;
    return { passed: square === n, critique: `${answer} squared is ${square}.` };
  };
}

const llm = await createLlm(loadSettings());

for (const n of [1369, 7921, 15129, 65536, 998001]) {
  const believer = ruleBrain("believer", function* () {
    return (yield { name: "SquareRoot", args: { n } }).output;
  });
  const { outcome, answer, reason } = await runTask({
    brain: llm?.brain ?? believer,
    functions: [SquareRoot],
    task: `What is the square root of ${n}? Answer with the number alone.`,
    judge: squares(n),
    attempts: 3,
    onEvent(event) {
      if (event.type === "verdict" && !event.passed) console.log(`  rejected: ${event.critique}`);
    },
  });
  console.log(`√${n} ${outcome}: ${answer ?? reason}`);
}
