import { asPlainText } from "../../operator/alerts/plainText.js";
import { describeVerdict } from "../../operator/reports/describeVerdict.js";
import { reportVerdict } from "../../operator/reports/verdict.js";
import { describeWhy, reportWhy } from "../../operator/reports/why.js";
import type { Status } from "../../operator/status.js";
import { showXdai, sum } from "../../utils/amounts.js";
import { count } from "../../utils/pluralise.js";
import { shorten } from "../../utils/shorten.js";
import { MINUTE } from "../../utils/time.js";
import { describeStop, type Stop } from "../../wallet/stops.js";
import type { Agent } from "../agent.js";
import { pause, pausedAt } from "../pause.js";
import type { Abortable, AgentRuntime } from "../session/session.js";
import { describePanic } from "../withdraw/panic.js";
import { answerQuestion } from "./answerQuestion.js";
import type { ChatMessage, ChatReply } from "./telegram.js";

export type ChatRuntime = AgentRuntime & Abortable & { agent: Agent };

type CommandScope = ChatRuntime & {
  /** Whether another program reads the bot too, so that the command may be meant for another agent. */
  isShared: boolean;
  reply(early: ChatReply): unknown;
};

type ChatCommand = {
  /** Whether it changes the agent. Those that do are run in order, and before a waking begins. */
  changes?: true;
  /** Gives the reply. */
  run(message: ChatMessage, chat: CommandScope): Promise<string>;
};

/** Telegram keeps a message for a day, and what the operator then knew may be out of date. */
const STALE_MINUTES = 15;
/** So many bets fit a message. */
const MAX_BETS = 12;

/** All that a chat can do. None of it raises a limit, names a recipient, or lifts a stop but the pause. */
const COMMANDS: Record<string, ChatCommand & { about: string }> = {
  status: {
    about: "the money, and whether anything needs you",
    run: async (_, { agent }) => describeStatus(await agent.status()),
  },
  bets: {
    about: "the open bets",
    run: async (_, { agent }) => describeBets(await agent.status()),
  },
  profit: {
    about: "whether it has beaten savings alone",
    run: async (_, { store }) => describeVerdict(await reportVerdict(store, {})),
  },
  why: {
    about: "why it bet or did not. You may name a market",
    async run({ text }, { store }) {
      const why = await reportWhy(store, { market: text || undefined });
      if (why.market) why.market.question = asPlainText(why.market.question);
      if (why.market?.detail) why.market.detail = asPlainText(why.market.detail);
      return describeWhy(why);
    },
  },
  pause: {
    about: "stop all spending",
    changes: true,
    async run({ sentAt }, { store, network, isShared }) {
      await network.assertOwnsWallet?.(store);
      await pause(store, { askedAt: sentAt });
      return warnIfShared("Paused: no new payment is made until /resume.", isShared);
    },
  },
  resume: {
    about: "lift the pause, and no other stop",
    changes: true,
    async run({ text, sentAt }, { store, agent, isShared }) {
      if (isShared) return "The bot is shared, so that was not taken. Use `tardigrade resume`.";
      if (!isYes(text)) return 'This lets the agent spend again. To confirm, send "/resume yes".';
      if (Date.now() - sentAt > STALE_MINUTES * MINUTE * 1000)
        return `That /resume was over ${STALE_MINUTES} minutes old when it was read, so it was not run. Send it again, or run \`tardigrade resume\`.`;
      if (sentAt + 1000 <= ((await pausedAt.get(store)) ?? 0))
        return "The agent was paused after you sent that /resume, so it was not run.";
      await agent.resume();
      const stops = describeStops(await agent.stops());
      return stops
        ? `The pause is lifted, but it places no bets.\n${stops}`
        : "Resumed: it may spend again.";
    },
  },
  panic: {
    about: "the key may be stolen: stop, and send you the money",
    changes: true,
    // It is never refused on a bot that seems shared: the money goes only to the operator.
    async run({ text }, { agent, signal, reply, isShared }) {
      if (!isYes(text))
        return 'This stops the agent, and sends what is on its key to OPERATOR_ADDRESS. Only a terminal can start it again. To confirm, send "/panic yes".';
      return warnIfShared(describePanic(await agent.panic({ signal, onStopped: reply })), isShared);
    },
  },
  tell: {
    about: "give the model the standing instruction that follows",
    changes: true,
    async run({ text }, { agent, isShared }) {
      if (isShared) return "The bot is shared, so that was not taken. Use `tardigrade tell`.";
      if (!text) return 'Put the instruction after it, as in "/tell Leave elections alone."';
      const { id } = await agent.instructions.add(text);
      return `That is now instruction ${id}. The model reads it, and it changes no limit.`;
    },
  },
  help: {
    about: "this list",
    run: async () =>
      [
        ...Object.entries(COMMANDS).map(([name, { about }]) => `/${name}: ${about}`),
        "Any other text is a question for the model, which can only read.",
      ].join("\n"),
  },
};

/** A command that is not known, such as Telegram's own `/start`, gets the help. */
export function findCommand({ command }: ChatMessage): ChatCommand & { name: string } {
  if (command === undefined) {
    return {
      name: "a question",
      run: ({ text }, chat) => answerQuestion(chat, { question: text, signal: chat.signal }),
    };
  }
  const name = Object.hasOwn(COMMANDS, command) ? command : "help";
  return { ...(COMMANDS[name] as ChatCommand), name: `/${name}` };
}

/** It is part of the command, so that it needs no second run under cron, and no button that expires. */
function isYes(text: string): boolean {
  return /^yes\W*$/i.test(text);
}

function warnIfShared(text: string, isShared: boolean): string {
  return isShared ? `${text}\nThe bot is shared, and this reached only this agent.` : text;
}

function describeStatus(status: Status): string {
  const { netWorth, xdai, wxdai, savings, positions, stops, alerts } = status;
  const inBets = sum(positions.map(({ value }) => value));
  return [
    `Net worth: ${showXdai(netWorth)} xDAI`,
    `Cash ${showXdai(xdai + wxdai)}, savings ${showXdai(savings)}, and ${showXdai(inBets)} in ${count(positions.length, "bet")}`,
    [describeStops(stops), ...alerts].filter(Boolean).join("\n") || "Nothing needs you.",
  ].join("\n");
}

function describeStops(stops: readonly Stop[]): string {
  const describe = ({ name, reason }: Stop) =>
    name === "pause" ? `${reason} /resume lifts that.` : describeStop(name);
  return stops.map(describe).join("\n");
}

function describeBets({ positions }: Status): string {
  const lines = positions
    .slice(0, MAX_BETS)
    .map(
      ({ handle, outcome, cost, value, state, question }) =>
        `${handle}, ${outcome === "yes" ? "Yes" : "No"}: cost ${showXdai(cost)} xDAI, worth ${showXdai(value)} (${state})\n${shorten(asPlainText(question), 200)}`,
    );
  if (positions.length > MAX_BETS) lines.push(`And ${positions.length - MAX_BETS} more.`);
  return lines.join("\n\n") || "No bet is open.";
}
