import type { Address } from "viem";
import type { Extensions } from "../authoring/extensions.js";
import { retireFunction } from "../authoring/savedFunctions.js";
import type { FunctionView, RuleView } from "../context.js";
import type { Result } from "../engine/registry.js";
import { listNotesCards, type ScoredNotes } from "../forecasting/notesCards.js";
import { retireByName } from "../forecasting/rules/rules.js";
import { type ExportDays, exportBets } from "../ledger/exportBets.js";
import { exportBooks } from "../ledger/exportBooks.js";
import { hasModel } from "../llm/models.js";
import { searchFor } from "../markets/recoverStore.js";
import { listFiles, readFile, type StoredFile } from "../memory/files.js";
import { getTrace, listWakings, type Trace, type WakingRecord } from "../memory/history/wakings.js";
import {
  addInstruction,
  dropInstruction,
  type Instruction,
  listInstructions,
} from "../memory/instructions.js";
import { getProfile } from "../memory/profiles.js";
import {
  ensurePrompt,
  getPrompt,
  rewritePrompt,
  rollbackPrompt,
  type StoredPrompt,
} from "../memory/prompt.js";
import { isFrozen, setFrozen } from "../memory/texts.js";
import { previewAlerts } from "../operator/alerts/alerts.js";
import { dismissMessages } from "../operator/alerts/messageOperator.js";
import { listPromptCards, type ScoredPrompt } from "../operator/promptCards.js";
import { getLastKnownTime } from "../operator/reports/lastStatus.js";
import { latestVersions, reportRules } from "../operator/reports/rules.js";
import { reportSavedFunctions } from "../operator/reports/savedFunctions.js";
import { readPortfolio, type Status, toStatus } from "../operator/status.js";
import type { Runtime } from "../runtime.js";
import { describeLocation } from "../store/location.js";
import type { Store } from "../store/store.js";
import { getStops, type Stop } from "../wallet/stops.js";
import { previewBooks } from "../wallet/transactions/reconcile.js";
import { callByHand } from "./callByHand.js";
import { withChat } from "./chat/withChat.js";
import { type Connection, connectMcp } from "./connectMcp.js";
import { type Forgiveness, forgiveDebt } from "./forgiveDebt.js";
import { type KeepScheduleOptions, keepSchedule } from "./keepSchedule.js";
import type { Network } from "./network.js";
import { pause, type ResumeOptions, resume } from "./pause.js";
import { tidy } from "./session/ending.js";
import { type Abortable, withReading } from "./session/session.js";
import { usualBrain } from "./waking/chooseBrains.js";
import { wake } from "./waking/wake.js";
import type { WakeOptions, Waking } from "./waking/waking.js";
import { type PanicOptions, type PanicResult, panic } from "./withdraw/panic.js";
import { type WithdrawalResult, type WithdrawOptions, withdraw } from "./withdraw/withdraw.js";

/** One agent. It holds its wallet's lease only while a method that may spend is running, and takes commands from Telegram during `wake` and `schedule`. */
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
  call(text: string, options?: Abortable): Promise<Result>;
  /** For an MCP client, which is held to a brain's limits. By default it cannot spend. */
  connect(options?: { allowSpend?: boolean | undefined }): Promise<Connection>;
  status(): Promise<Status>;
  /** Wakes on `SCHEDULE` until `signal` aborts. A waking that fails or throws does not end it. */
  schedule(options: KeepScheduleOptions): Promise<void>;
  /** Takes hold at the next signature, in any process. */
  pause(): Promise<void>;
  /** Lifts the pause, or else the stops that `options` name. */
  resume(options?: ResumeOptions): Promise<void>;
  /** The stops that hold, the gravest first. It asks the chain nothing. */
  stops(): Promise<Stop[]>;
  /** Returns money to `OPERATOR_ADDRESS`. By default that is all that it can, and it stays paused. */
  withdraw(options?: WithdrawOptions): Promise<WithdrawalResult>;
  /** For a stolen key: stops, even a waking under way, and sends its cash and savings to `OPERATOR_ADDRESS`. */
  panic(options?: PanicOptions): Promise<PanicResult>;
  /** Writes off `amount` wei of what the agent owes for thinking. Default: all of it. */
  forgiveDebt(options?: Abortable & { amount?: bigint | undefined }): Promise<Forgiveness>;
  /** The books, as lines of CSV. */
  exportBooks(): AsyncIterable<string>;
  /** A row a bet, and the savings' yield by month, as lines of CSV. */
  exportBets(options?: ExportDays): AsyncIterable<string>;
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
    /** The versions of what it tells its forecaster, oldest first. */
    listNotes(): Promise<ScoredNotes[]>;
  };
  /** Standing instructions, which the model reads and cannot edit. */
  instructions: {
    list(): Promise<Instruction[]>;
    /** Also takes the model's messages as read. */
    add(text: string): Promise<Instruction>;
    drop(id: number): Promise<Instruction>;
  };
  /** The latest version of each rule that the agent wrote. */
  rules: { list(): Promise<RuleView[]>; retire(name: string): Promise<void> };
  /** Every version of each Function that the agent wrote. One that is retired loses its timers. */
  functions: { list(): Promise<FunctionView[]>; retire(name: string): Promise<void> };
  /** What the agent has written down. They are kept in its store. */
  files: { list(): Promise<StoredFile[]>; read(name: string): Promise<string> };
  close(): Promise<void>;
};

export async function assembleAgent(
  base: Runtime,
  { location, ...parts }: { location: string; network: Network; extensions: Extensions },
): Promise<Agent> {
  const runtime = { ...base, ...parts };
  const { settings, store, scrub, network, extensions } = runtime;
  await ensurePrompt(store, { text: getProfile(settings.PROFILE).birthPrompt });

  async function asOwner<result>(act: (store: Store) => Promise<result>): Promise<result> {
    await network.assertOwnsWallet?.(store);
    return act(store);
  }

  const agent: Agent = {
    identity: {
      name: settings.AGENT_NAME,
      network: settings.NETWORK,
      address: store.address,
      store: scrub(describeLocation(location)),
      brain: usualBrain(settings, extensions),
      model: !extensions.brain && hasModel(settings) ? settings.MODEL : undefined,
    },
    wake: (options = {}) =>
      withChat({ ...runtime, agent, signal: options.signal }, () => wake(runtime, options)),
    call: (text, options) => callByHand(runtime, { text, ...options }),
    connect: (options) => connectMcp(runtime, options),
    status: () =>
      withReading(runtime, async (marketClient) => {
        const portfolio = await readPortfolio(marketClient);
        const alerts = await previewAlerts(runtime, portfolio);
        return { ...(await toStatus(runtime, portfolio)), alerts };
      }),
    schedule: (options) =>
      withChat({ ...runtime, agent, signal: options.signal }, () => keepSchedule(runtime, options)),
    pause: () => asOwner(pause),
    resume: (options) => asOwner((store) => resume(store, options)),
    stops: () => getStops(store),
    withdraw: (options) => withdraw(runtime, options),
    panic: (options) => panic(runtime, options),
    forgiveDebt: (options) => forgiveDebt(runtime, options),
    exportBooks: () => exportBooks(store),
    exportBets: (days) =>
      exportBets(store, {
        ...days,
        readSnapshot: () =>
          withReading(runtime, async (marketClient) => {
            const { snapshot, entries } = await previewBooks(marketClient, searchFor(marketClient));
            return { ...snapshot, unbooked: entries };
          }),
      }),
    history: { list: (options) => listWakings(store, options), get: (id) => getTrace(store, id) },
    prompt: {
      get: async (version) => ({
        ...(await getPrompt(store, { version })),
        frozen: await isFrozen(store),
      }),
      list: () => listPromptCards(store),
      set: (text) => rewritePrompt(store, { text: scrub(text), author: "operator" }),
      rollback: (version) => rollbackPrompt(store, { version }),
      freeze: (frozen) => setFrozen(store, frozen),
      listNotes: () => listNotesCards(store),
    },
    instructions: {
      list: () => listInstructions(store),
      add: (text) =>
        asOwner(async () => {
          const instruction = await addInstruction(store, scrub(text));
          await dismissMessages(store);
          return instruction;
        }),
      drop: (id) => asOwner(() => dropInstruction(store, id)),
    },
    rules: {
      list: async () => latestVersions(await reportRules(store)),
      async retire(name) {
        await retireByName(store, { name, by: "operator", now: await getLastKnownTime(store) });
      },
    },
    functions: {
      list: () => reportSavedFunctions(store),
      retire: async (name) =>
        retireFunction(store, { name, by: "operator", now: await getLastKnownTime(store) }),
    },
    files: { list: () => listFiles(store), read: (name) => readFile(store, { name }) },
    close: () => tidy(runtime, "The store could not be closed.", () => store.close()),
  };
  return agent;
}
