import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { z } from "zod";
import { RefusalError, TransientError } from "../../errors.js";
import { connectBot, findChatUser } from "../../operator/alerts/channels.js";
import { compose, describeSender } from "../../operator/alerts/notify.js";
import type { Runtime } from "../../runtime.js";
import { formatAdvice } from "../../settings/formatCommand.js";
import { shorten } from "../../utils/shorten.js";

/** What the operator wrote. `sentAt` is in Unix milliseconds, rounded down to a second. */
export type ChatMessage = { command: string | undefined; text: string; sentAt: number };
export type ChatReply = { text: string; file?: string | undefined };

export type Telegram = {
  /** Waits up to `seconds` for updates, and confirms those before `offset`. Only the operator's have a `message`. */
  receive(options: {
    offset: number | undefined;
    seconds: number;
    signal: AbortSignal;
  }): Promise<{ id: number; message: ChatMessage | undefined }[]>;
  send(reply: ChatReply): Promise<void>;
};

/** Anything else, such as a photo or a post in a channel, is passed over. */
const textMessage = z.object({
  date: z.number(),
  text: z.string(),
  from: z.object({ id: z.number() }),
  chat: z.object({ id: z.number(), username: z.string().optional() }),
  // These are someone else's words, under the operator's name.
  forward_origin: z.never().optional(),
  via_bot: z.never().optional(),
});
const updates = z.array(z.object({ update_id: z.number(), message: z.unknown().optional() }));

/** Strangers can fill a page of 100 updates, and it must still be read. */
const MAX_BYTES = 32 * 2 ** 20;
/** With its heading, a reply fits Telegram's 4,096 characters. */
const MAX_LENGTH = 3_800;

/** The operator's chat. There is none unless the settings say whose commands count. */
export function openTelegram({ settings, store, scrub }: Runtime): Telegram | undefined {
  const user = findChatUser(settings);
  if (!user) return undefined;
  const bot = connectBot(settings);
  let botName: string | undefined;

  async function isOperators({ id, username }: z.infer<typeof textMessage>["chat"]) {
    const isKnown = () =>
      [`${id}`, `@${username?.toLowerCase() ?? ""}`].includes(bot.chatId?.toLowerCase() ?? "");
    // A group that has moved gives its new id to whoever writes to the old one.
    if (!isKnown() && bot.chatId?.startsWith("-")) {
      await bot.post("sendChatAction", { action: "typing" }).catch((error) => {
        if (!(error instanceof RefusalError)) throw error;
      });
    }
    return isKnown();
  }

  async function hear(given: unknown): Promise<ChatMessage | undefined> {
    const { data: message } = textMessage.safeParse(given);
    if (!message || `${message.from.id}` !== user) return undefined;
    if (!(await isOperators(message.chat))) return undefined;
    const [, command, addressee, text = message.text] =
      /^\s*\/(\w+)(?:@(\w+))?(.*)$/s.exec(message.text) ?? [];
    if (addressee) {
      botName ??= z.object({ username: z.string() }).parse(await bot.call("getMe", {})).username;
      if (addressee.toLowerCase() !== botName.toLowerCase()) return undefined;
    }
    return {
      command: command?.toLowerCase(),
      text: scrub(text.trim()),
      sentAt: message.date * 1000,
    };
  }

  return {
    async receive({ offset, seconds, signal }) {
      const query = { offset, timeout: seconds, allowed_updates: ["message"] };
      const limits = { seconds: seconds + 10, maxBytes: MAX_BYTES, signal };
      const { data } = updates.safeParse(await bot.call("getUpdates", query, limits));
      if (!data) throw new TransientError("the reply is no list of updates");
      const heard = [];
      for (const { update_id: id, message } of data)
        heard.push({ id, message: await hear(message) });
      return heard;
    },
    async send({ text, file }) {
      const { text: heading } = compose(describeSender(settings, store), []);
      const words = shorten(scrub(formatAdvice(settings, text)), MAX_LENGTH);
      const message = {
        text: `${heading}\n\n${words}`,
        link_preview_options: { is_disabled: true },
      };
      await bot.post("sendMessage", message, { seconds: 30 });
      if (!file) return;
      const document = new File([await readFile(file)], basename(file));
      await bot.post("sendDocument", { document }, { seconds: 30 });
    },
  };
}
