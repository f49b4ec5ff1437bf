import { describeError } from "../../errors.js";
import { type Lease, takeLease, walletName } from "../../store/lease.js";
import { defineState } from "../../store/state.js";
import { closeOnError } from "../../utils/closeOnError.js";
import { createQueue } from "../../utils/queue.js";
import { DAY } from "../../utils/time.js";
import { tidy } from "../session/ending.js";
import { type ChatRuntime, findCommand } from "./commands.js";
import type { ChatMessage, ChatReply, Telegram } from "./telegram.js";

type Inbox = {
  /** Says how many updates there were, and whether some before them went to another program. Throws `BusyError` while another process reads them. */
  poll(options: {
    seconds: number;
    signal: AbortSignal;
  }): Promise<{ taken: number; hasGap: boolean }>;
  /** Waits for the commands so far that change the agent. */
  whenActed(): Promise<void>;
  /** Waits for every reply. Never throws. */
  close(): Promise<void>;
};

type ChatState = {
  /** The first update of `bot` that has yet to be taken, as of the wall-clock time `at`. */
  next?: { bot: string; offset: number; at: number };
  /** When another program was last found to read `bot`. Under cron, the next run must know too. */
  shared?: { bot: string; at: number };
  /** Commands that were begun and have had no reply, by the id of their update. */
  unanswered: Record<string, string>;
};

const stored = defineState<ChatState>("chat", { unanswered: {} });

/** Takes each of the operator's messages once, in order, and sees that it gets a reply. */
export function openInbox(runtime: ChatRuntime, telegram: Telegram): Inbox {
  const { settings, store } = runtime;
  const [bot = ""] = settings.TELEGRAM_BOT_TOKEN?.split(":") ?? [];
  const answering = new Map<string, Promise<void>>();
  // Apart, so that neither a slow model nor a slow Telegram holds up a pause.
  const [inActs, inQuestions, inReplies] = [createQueue(), createQueue(), createQueue()];
  const whenActed = () => inActs(async () => {});
  const noteShared = () =>
    stored.update(store, (it) => ({ ...it, shared: { bot, at: Date.now() } }));
  let lease: Lease | undefined;

  function reply(it: ChatReply): Promise<void> {
    const send = () => telegram.send(it);
    return inReplies(() => tidy(runtime, "A reply could not be sent to Telegram.", send));
  }

  function answer(id: string, text: Promise<string>): void {
    const answered = tidy(runtime, "A reply could not be recorded.", async () => {
      await reply({ text: await text.catch(describeError) });
      const without = ({ [id]: _, ...others }: ChatState["unanswered"]) => others;
      await stored.update(store, (it) => ({ ...it, unanswered: without(it.unanswered) }));
    }).finally(() => answering.delete(id));
    answering.set(id, answered);
  }

  async function take(id: number, message: ChatMessage | undefined): Promise<void> {
    const command = message && findCommand(message);
    const { shared } = await stored.get(store);
    const isShared = shared?.bot === bot && Date.now() - shared.at < DAY * 1000;
    // Stored before it is acted on, so that no restart can run it twice.
    await stored.update(store, ({ unanswered, ...others }) => ({
      ...others,
      next: { bot, offset: id + 1, at: Date.now() },
      unanswered: { ...unanswered, ...(command && { [id]: command.name }) },
    }));
    if (!command) return;
    runtime.emit({ type: "upkeep", text: `From Telegram: ${command.name}.` });
    const run = () => command.run(message, { ...runtime, isShared, reply });
    if (command.changes) answer(`${id}`, inActs(run));
    else answer(`${id}`, message.command ? whenActed().then(run) : inQuestions(run));
  }

  async function release(): Promise<void> {
    await tidy(runtime, "The chat's lease is left to lapse.", async () => lease?.release());
    lease = undefined;
  }

  const assertHeld = () => closeOnError(release, async () => lease?.assertHeld(store));

  /** A `run` beside a schedule leaves the bot to it, or each would end the other's poll. */
  async function hold(): Promise<void> {
    if (lease) return assertHeld();
    lease = await takeLease(store, { wallet: `chat:${walletName(settings.NETWORK, store)}` });
    const own = new Set(answering.keys());
    for (const [id, name] of Object.entries((await stored.get(store)).unanswered)) {
      const text = `A restart cut short ${name}, which is not run again. See /status, and send it anew if need be.`;
      if (!own.has(id)) answer(id, Promise.resolve(text));
    }
  }

  return {
    whenActed,
    async poll(options) {
      await hold();
      const { next } = await stored.get(store);
      // Telegram keeps an update for a day, and after an idle week its ids start anywhere.
      const isWithin = (days: number) =>
        next?.bot === bot && Date.now() - next.at < days * DAY * 1000;
      const offset = isWithin(2) ? next?.offset : undefined;
      const updates = await telegram.receive({ ...options, offset }).catch(async (error) => {
        if (describeError(error).startsWith("HTTP 409")) await noteShared();
        throw error;
      });
      // A process that stalled meanwhile may have been overtaken by one that took the same updates.
      if (updates.length > 0) await assertHeld();
      // Programs that take turns meet no 409, but ids run on by one, and none has expired yet.
      const hasGap = isWithin(1) && Number(updates[0]?.id) > Number(offset);
      if (hasGap) await noteShared();
      for (const { id, message } of updates) await take(id, message);
      return { taken: updates.length, hasGap };
    },
    async close() {
      await Promise.all(answering.values());
      await release();
    },
  };
}
