import { setTimeout as sleep } from "node:timers/promises";
import type { Address } from "viem";
import { describeError, RefusalError, TransientError } from "../../errors.js";
import type { Settings } from "../../settings/load.js";
import type { Alert } from "../../store/alerts.js";
import { startDeadline } from "../../utils/deadline.js";
import { readBody, splitLogin } from "../../utils/http.js";
import { nap } from "../../utils/nap.js";
import { parseJson } from "../../utils/parseJson.js";
import { proxiedFetch } from "../../utils/proxy.js";
import { asPlainText } from "./plainText.js";

export type Sender = { agent: string; network: string; address: Address | undefined };
export type AlertMessage = Sender & { text: string; alerts: Alert[] };

/** A way to reach the operator. */
export type Channel = {
  name: "webhook" | "Telegram";
  /** Throws unless the message was accepted. */
  send(message: AlertMessage): Promise<void>;
  /** Tries the credentials without posting anything, where the service has a way to. */
  check?(): Promise<void>;
};

/** Telegram's Bot API. Each call gives the `result` of its reply. */
type Bot = {
  /** `TELEGRAM_CHAT_ID`, until `post` learns that the group has moved. */
  chatId: string | undefined;
  call(method: string, body: object, options?: RequestOptions): Promise<unknown>;
  /** A call about the operator's chat. With a `document`, it is an upload. */
  post(
    method: string,
    fields?: Record<string, unknown>,
    options?: RequestOptions,
  ): Promise<unknown>;
};

type RequestOptions = {
  /** For the request with its retries. A rate limit of up to half of it is waited out. Default: 10. */
  seconds?: number;
  /** Of the reply. Default: 64 KiB. */
  maxBytes?: number;
  signal?: AbortSignal | undefined;
};

type ServiceReply = {
  parameters?: { retry_after?: unknown; migrate_to_chat_id?: unknown };
  [field: string]: unknown;
};

const MAX_RETRIES = 2;
/** Telegram takes one message a second in a chat. */
const TELEGRAM_GAP_MS = 1_000;
/** Discord's flag for a message whose links get no preview. */
const SUPPRESS_EMBEDS = 4;
/** Some monitors give these words with a 200, as in Healthchecks' "OK (not found)". */
const NOT_TAKEN = /not found|no such|unknown|invalid|rate.?limit|error|fail/i;
/** The most of a service's own words that is quoted. */
const MAX_WORDS = 200;

export function getChannels(settings: Settings): Channel[] {
  const { ALERT_WEBHOOK_URL, TELEGRAM_BOT_TOKEN } = settings;
  return [
    ...(ALERT_WEBHOOK_URL ? [webhook(ALERT_WEBHOOK_URL)] : []),
    ...(TELEGRAM_BOT_TOKEN ? [telegram(settings)] : []),
  ];
}

/** Slack reads `text` and Discord `content`. Neither may let a market's title ping anybody or show a page. */
function webhook(url: string): Channel {
  return {
    name: "webhook",
    async send({ text, ...fields }) {
      await request(url, {
        text: text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;"),
        unfurl_links: false,
        unfurl_media: false,
        content: text,
        flags: SUPPRESS_EMBEDS,
        allowed_mentions: { parse: [] },
        ...fields,
      });
    },
  };
}

function telegram(settings: Settings): Channel {
  const { post } = connectBot(settings);
  let hasSent = false;
  return {
    name: "Telegram",
    async check() {
      await post("getChat");
      // A blocked bot can still see the chat, but may not type in it. Nor may any bot in a channel.
      await post("sendChatAction", { action: "typing" }).catch((error) => {
        if (error.message.startsWith("HTTP 403")) throw error;
      });
    },
    async send({ text }) {
      if (hasSent) await sleep(TELEGRAM_GAP_MS);
      hasSent = true;
      await post("sendMessage", { text, link_preview_options: { is_disabled: true } });
    },
  };
}

/** The Telegram user whose commands count. A private chat has its user's id, and a group's is negative. */
export function findChatUser({ TELEGRAM_CHAT_ID, TELEGRAM_USER_ID }: Settings): string | undefined {
  if (!TELEGRAM_CHAT_ID) return undefined;
  return TELEGRAM_USER_ID ?? /^\d+$/.exec(TELEGRAM_CHAT_ID)?.[0];
}

export function connectBot(settings: Settings): Bot {
  const url = `${settings.TELEGRAM_API_URL.replace(/\/+$/, "")}/bot${settings.TELEGRAM_BOT_TOKEN}`;
  const bot: Bot = {
    chatId: settings.TELEGRAM_CHAT_ID,
    call: async (method, body, options) =>
      (await request(`${url}/${method}`, body, options))?.result,
    post(method, fields = {}, options) {
      const encode = (body: object) => (fields.document ? toForm(body) : body);
      const send = () => bot.call(method, encode({ chat_id: bot.chatId, ...fields }), options);
      return send().catch((error) => {
        const moved = getParameters(error).migrate_to_chat_id;
        if (typeof moved !== "number") throw error;
        bot.chatId = `${moved}`;
        return send();
      });
    },
  };
  return bot;
}

/** What Telegram gave with a request that failed. */
export function getParameters(error: unknown): NonNullable<ServiceReply["parameters"]> {
  return (error as { cause?: ServiceReply }).cause?.parameters ?? {};
}

function toForm(fields: object): FormData {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.set(name, value);
  return form;
}

/**
 * POSTs `body` as JSON or a form, or GETs without one, and waits out a short rate limit. Throws a
 * `TransientError` for trouble that may pass, and a `RefusalError` for any other.
 */
export async function request(
  address: string,
  body?: object,
  { seconds = 10, maxBytes = 65_536, signal: parent }: RequestOptions = {},
): Promise<ServiceReply | undefined> {
  const { signal, release } = startDeadline(seconds, parent);
  try {
    for (let retries = 0; ; retries++) {
      const response = await exchange(address, { body, signal });
      const text = await readBody(response, { maxBytes }).catch(() => "");
      const reply = parseJson(text) as ServiceReply | undefined;
      const objection = findObjection(text, reply);
      if (response.ok && objection === undefined) return reply;

      const { status } = response;
      const wait = Number(
        reply?.parameters?.retry_after ?? response.headers.get("retry-after") ?? 1,
      );
      if (status !== 429 || retries >= MAX_RETRIES || !(wait <= seconds / 2)) {
        const mayPass = status >= 500 || status === 408 || status === 429;
        const why = objection && objection.length <= MAX_WORDS ? `, ${asPlainText(objection)}` : "";
        throw new (mayPass ? TransientError : RefusalError)(`HTTP ${status}${why}`, {
          cause: reply,
        });
      }
      await nap(wait * 1000, signal);
    }
  } finally {
    release();
  }
}

/** The words, if any, of a reply that says no. `undefined` for one that does not. */
function findObjection(text: string, reply: ServiceReply | undefined): string | undefined {
  if (typeof reply !== "object" || reply === null)
    return text.length <= MAX_WORDS && NOT_TAKEN.test(text) ? text : undefined;
  const { ok, success, status, error, description, message, msg } = reply;
  if (ok !== false && success !== false && !error && !NOT_TAKEN.test(`${status}`)) return undefined;
  return [description, message, msg, error].find((it) => typeof it === "string") ?? "";
}

async function exchange(
  address: string,
  { body, signal }: { body: object | undefined; signal: AbortSignal },
): Promise<Response> {
  const { url, headers } = splitLogin(address);
  const isForm = body instanceof FormData;
  if (body && !isForm) headers["content-type"] = "application/json";
  // A redirected POST becomes a GET, whose 200 would pass for a delivery.
  const post =
    body &&
    ({ method: "POST", body: isForm ? body : JSON.stringify(body), redirect: "manual" } as const);
  return proxiedFetch(url, { headers, signal, ...post }).catch((error) => {
    throw new TransientError(
      signal.aborted ? "no reply in time" : (error.cause?.code ?? describeError(error)),
    );
  });
}

/** The same settings, with no way to reach the operator. */
export function withoutChannels(settings: Settings): Settings {
  return {
    ...settings,
    ALERT_WEBHOOK_URL: undefined,
    TELEGRAM_BOT_TOKEN: undefined,
    TELEGRAM_CHAT_ID: undefined,
    HEARTBEAT_URL: undefined,
  };
}
