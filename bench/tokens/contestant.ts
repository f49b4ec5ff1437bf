import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { textOf } from "./count.js";
import type { Script, Server } from "./server.js";
import { TASK, type Task } from "./task.js";

/** A contestant reads one of these a line, does it, and prints the CPU milliseconds that it took. */
export type Job = Task & { url: string };

export type Contestant = {
  /** One run of `steps` model calls, of which the last ends it. */
  run(steps: number): Promise<{ requests: number[][]; cpuMs: number }>;
  close(): void;
};

/** A process of its own that stays warm between runs, and inherits no key and no proxy. */
export function startContestant(server: Server, [command = "", ...args]: string[]): Contestant {
  const env = { PATH: process.env.PATH, OPENAI_AGENTS_DISABLE_TRACING: "1" };
  const child = spawn(command, args, { env, stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const name = [command, ...args].join(" ");

  return {
    async run(steps) {
      const job: Job = { ...TASK, url: server.url };
      const { requests, result } = await server.play(readPages(steps), () => {
        child.stdin.write(`${JSON.stringify(job)}\n`);
        return lines.next();
      });
      if (result.done || requests.length !== steps)
        throw new Error(`${name} made ${requests.length} requests of ${steps}.`);
      return { requests, cpuMs: Number(result.value) };
    },
    close: () => void child.stdin.end(),
  };
}

/** Holds each contestant to showing the model the whole of its last result. */
function readPages(steps: number): Script {
  return ({ messages, tools }, page) => {
    const [last, expected] = [messages.at(-1), TASK.pages[page - 1]];
    if (expected && !(last && textOf(last).includes(expected)))
      throw new Error(`Request ${page} lacks the result of the call before it.`);
    if (page < steps - 1) return { name: "ReadPage", args: { page } };
    const canStop = tools?.some((tool) => tool.function.name === "Stop") ?? true;
    return canStop ? { name: "Stop", args: {} } : "Done.";
  };
}
