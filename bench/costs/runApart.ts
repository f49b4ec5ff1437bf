import { fork } from "node:child_process";
import { once } from "node:events";

// A measure must not outlive a benchmark that was stopped.
process.on("disconnect", () => process.exit(1));

/** Runs a script of this folder in a fresh process, with none of the developer's settings. */
export async function runApart<result>(
  name: string,
  { home, args = [] }: { home: string; args?: string[] },
): Promise<result> {
  const child = fork(new URL(`${name}.ts`, import.meta.url), args, {
    env: { PATH: process.env.PATH, HOME: home },
    execArgv: ["--import", import.meta.resolve("tsx"), "--expose-gc", "--no-warnings"],
  });
  let result: result | undefined;
  child.on("message", (message) => {
    result = message as result;
  });
  await once(child, "close");
  if (result === undefined) throw new Error(`The measure "${name}" ended without a result.`);
  return result;
}

/** Hands the script's result to `runApart`, and ends the process with its anvils and servers. */
export function report<result extends object>(result: result): void {
  process.send?.(result, () => process.exit());
}
