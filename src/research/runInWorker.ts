import { Worker } from "node:worker_threads";
import { untilAborted } from "../utils/deadline.js";
import { packagePath } from "../utils/paths.js";

/**
 * Loads what it needs, then returns the work. It reaches the worker as source text, which needs no
 * loader and no file of its own, so it may use nothing from outside its body but types.
 * `ask` blocks the worker until the main thread has answered.
 */
export type Job<input, output> = (
  load: NodeJS.Require,
) => Promise<(input: input, ask: (question: string) => string) => output>;

type JobResult<output> = { output: output } | { exceeded: "time" | "memory" };

type WorkerOptions<input> = {
  input: input;
  /** Seconds for the work, not counting the loading and the waits for an answer. */
  timeout: number;
  signal?: AbortSignal | undefined;
  /** If it throws, the work ends there. It is never walked away from. */
  answer?: ((question: string) => Promise<string>) | undefined;
};

/** Runs work that may never end on a thread that can be ended. The thread is gone on return. */
export async function runInWorker<input, output>(
  job: Job<input, output>,
  { input, timeout, signal, answer }: WorkerOptions<input>,
): Promise<JobResult<output>> {
  signal?.throwIfAborted();
  const source = `
    const { parentPort, receiveMessageOnPort, workerData } = require("node:worker_threads");
    const __name = (value) => value; // esbuild wraps named functions in this
    const ask = (question) => {
      Atomics.store(workerData.isAnswered, 0, 0);
      parentPort.postMessage({ question });
      while (!Atomics.load(workerData.isAnswered, 0)) Atomics.wait(workerData.isAnswered, 0, 0);
      return receiveMessageOnPort(parentPort).message;
    };
    (${job})(require("node:module").createRequire(workerData.root)).then((work) => {
      parentPort.postMessage("ready");
      parentPort.postMessage({ output: work(workerData.input, ask) });
    });`;
  const isAnswered = new Int32Array(new SharedArrayBuffer(4));
  const worker = new Worker(source, {
    eval: true,
    workerData: { input, isAnswered, root: packagePath("package.json") },
    env: {},
    execArgv: [],
    // Whatever a library prints must not land in the command's own output.
    stdout: true,
    stderr: true,
    resourceLimits: { maxOldGenerationSizeMb: 384, stackSizeMb: 16 },
  });

  let timer: NodeJS.Timeout | undefined;
  let answering: Promise<void> | undefined;
  const ending = new Promise<JobResult<output>>((resolve, reject) => {
    let [msLeft, resumedAt] = [timeout * 1000, 0];
    function resume(): void {
      resumedAt = performance.now();
      timer = setTimeout(resolve, Math.max(0, msLeft), { exceeded: "time" });
    }
    async function reply(question: string): Promise<void> {
      clearTimeout(timer);
      msLeft -= performance.now() - resumedAt;
      if (msLeft <= 0) return resolve({ exceeded: "time" });
      worker.postMessage(await answer?.(question));
      Atomics.store(isAnswered, 0, 1);
      Atomics.notify(isAnswered, 0);
      resume();
    }
    worker.on("message", (message: "ready" | { question: string } | JobResult<output>) => {
      if (message === "ready") resume();
      else if ("question" in message) answering = reply(message.question).catch(reject);
      else resolve(message);
    });
    worker.on("error", (error: NodeJS.ErrnoException) =>
      error.code === "ERR_WORKER_OUT_OF_MEMORY" ? resolve({ exceeded: "memory" }) : reject(error),
    );
    worker.on("exit", () => reject(new Error("A worker thread ended without a result.")));
  });
  try {
    return await (signal ? untilAborted(ending, signal) : ending);
  } finally {
    await worker.removeAllListeners("message").terminate();
    await answering;
    clearTimeout(timer);
  }
}
