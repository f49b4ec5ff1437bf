import type { Address } from "viem";
import { exportBooks } from "../economy/exportBooks.js";
import type { Result } from "../engine/registry.js";
import { listFiles, readFile, type StoredFile } from "../memory/files.js";
import {
  ensurePrompt,
  freezePrompt,
  getPrompt,
  isPromptFrozen,
  rewritePrompt,
  rollbackPrompt,
  type StoredPrompt,
} from "../memory/prompt.js";
import { describeLocation } from "../store/location.js";
import { callByHand } from "./callByHand.js";
import { usualBrain } from "./chooseBrains.js";
import { type Connection, connectBrain } from "./connectBrain.js";
import type { Life } from "./life.js";
import { hasModel } from "./models.js";
import { pause, resume } from "./pause.js";
import { getProfile } from "./profiles.js";
import { listPromptCards, type ScoredPrompt } from "./promptCards.js";
import { runSchedule } from "./schedule.js";
import { openReading, using } from "./session.js";
import { readStanding, type Status, toStatus } from "./status.js";
import { type WakeOptions, type Waking, wake } from "./wake.js";
import { getTrace, listWakings, type Trace, type WakingRecord } from "./wakings.js";
import { type Withdrawal, withdraw } from "./withdraw.js";

/** One agent. It holds its wallet's lease only while a method that may spend is running. */
export type Agent = {
  identity: {
    name: string;
    network: string;
    address: Address;
    /** Where its store is, with no secret in it. */
    store: string;
    brain: string;
    model: string | undefined;
  };
  /** One waking. Throws `BusyError` when another process holds the wallet. */
  wake(options?: WakeOptions): Promise<Waking>;
  /** One Function by hand, such as `"Sum(2, 3)"`, through the same guard. */
  call(text: string, options?: { signal?: AbortSignal | undefined }): Promise<Result>;
  /** For an MCP client, which is held to a brain's limits. By default it cannot spend. */
  connect(options?: { allowSpend?: boolean | undefined }): Promise<Connection>;
  status(): Promise<Status>;
  /** Wakes on `SCHEDULE` until `signal` aborts. A waking that fails or throws does not end it. */
  schedule(options: {
    signal: AbortSignal;
    onWaking?: ((waking: Waking) => void) | undefined;
    onError?: ((error: unknown) => void) | undefined;
  }): Promise<void>;
  /** Takes hold at the next signature, in any process. */
  pause(): Promise<void>;
  /** Also lifts the stop that follows a drawdown. */
  resume(): Promise<void>;
  /** Returns all that it can to `OPERATOR_ADDRESS`, and stays paused. */
  withdraw(options?: { signal?: AbortSignal | undefined }): Promise<Withdrawal>;
  /** The books, as lines of CSV. */
  exportBooks(): AsyncIterable<string>;
  history: {
    /** Newest first. Default limit: 20. */
    list(options?: { limit?: number | undefined }): Promise<WakingRecord[]>;
    get(id: number): Promise<Trace | undefined>;
  };
  /** The agent's own part of its system prompt. */
  prompt: {
    get(version?: number): Promise<StoredPrompt & { frozen: boolean }>;
    /** Oldest first, each with its score card. */
    list(): Promise<ScoredPrompt[]>;
    set(text: string): Promise<StoredPrompt>;
    rollback(version: number): Promise<StoredPrompt>;
    freeze(frozen: boolean): Promise<void>;
  };
  /** What the agent has written down. They are kept in its store. */
  files: { list(): Promise<StoredFile[]>; read(name: string): Promise<string> };
  close(): Promise<void>;
};

export async function assembleAgent(
  life: Life,
  { location }: { location: string },
): Promise<Agent> {
  const { settings, store, scrub } = life;
  await ensurePrompt(store, { text: getProfile(settings.PROFILE).birthPrompt });
  const brain = usualBrain(life);

  return {
    identity: {
      name: settings.AGENT_NAME,
      network: settings.NETWORK,
      address: store.address,
      store: scrub(describeLocation(location)),
      brain,
      model: !life.brain && hasModel(settings) ? settings.MODEL : undefined,
    },
    wake: (options = {}) => wake(life, options),
    call: (text, options) => callByHand(life, { text, ...options }),
    connect: (options = {}) => connectBrain(life, options),
    status: () =>
      using(openReading(life), async ({ omen }) => toStatus(life, await readStanding(omen))),
    schedule: ({ signal, onWaking, onError = () => {} }) =>
      runSchedule({
        store,
        signal,
        onError,
        expression: settings.SCHEDULE,
        deadline: settings.MAX_SECONDS + 60,
        async wake(signal) {
          const waking = await wake(life, { signal, ifNeeded: true });
          onWaking?.(waking);
        },
      }),
    pause: () => pause(life),
    resume: () => resume(life),
    withdraw: (options = {}) => withdraw(life, options),
    exportBooks: () => exportBooks(store),
    history: { list: (options) => listWakings(store, options), get: (id) => getTrace(store, id) },
    prompt: {
      get: async (version) => ({
        ...(await getPrompt(store, { version })),
        frozen: await isPromptFrozen(store),
      }),
      list: () => listPromptCards(store),
      set: (text) => rewritePrompt(store, { text: scrub(text), author: "operator" }),
      rollback: (version) => rollbackPrompt(store, { version }),
      freeze: (frozen) => freezePrompt(store, { frozen }),
    },
    files: { list: () => listFiles(store), read: (name) => readFile(store, { name }) },
    close: () => store.close(),
  };
}
