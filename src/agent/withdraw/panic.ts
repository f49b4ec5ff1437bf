import type { Address, Hash } from "viem";
import { describeError, TransientError } from "../../errors.js";
import { countOpenPositions } from "../../ledger/positions.js";
import type { MarketClient } from "../../markets/client.js";
import { HOW_TO_SIGN, writeRevocation } from "../../operator/safeBatch.js";
import { readPortfolio, type Status, toStatus } from "../../operator/status.js";
import { revokeLease, walletName } from "../../store/lease.js";
import type { Store } from "../../store/store.js";
import { showXdai, sum } from "../../utils/amounts.js";
import { nap } from "../../utils/nap.js";
import { count } from "../../utils/pluralise.js";
import { paused, suspectTheft, windingDown } from "../../wallet/stops.js";
import { listAttempts, transactionOf } from "../../wallet/transactions/journal.js";
import { type Abortable, type AgentRuntime, openSession, withReading } from "../session/session.js";
import { cashOut, sendAll } from "./emptyWallet.js";
import { assertSendable, takeAll } from "./withdraw.js";

export type PanicOptions = {
  signal?: AbortSignal | undefined;
  /** Called before the chain is asked anything, since the owner can revoke the limit meanwhile. */
  onStopped?: ((notice: { text: string; file: string | undefined }) => void) | undefined;
};

export type PanicResult = {
  to: Address | undefined;
  sent: bigint;
  /** Of every transaction that it broadcast. */
  hashes: Hash[];
  /** For Safe's Transaction Builder. It revokes the key's spending limit. */
  file: string | undefined;
  /** With any, money may have been left on the key. */
  problems: string[];
  /** What a thief can still take, and what to do next, as sentences. */
  atRisk: string[];
  next: string[];
};

type Rescue = { hashes: Hash[]; problems: string[]; status?: Status };

/** A thief may take a nonce or move a balance under a payment, so each try plans afresh. */
const TRIES = 4;
/** For a thief's transaction to be mined, or an RPC to come back. */
const RETRY_MS = 3_000;

/** Stops the agent, and sends the operator what is on the key. Once it has stopped, it reports and does not throw. */
export async function panic(
  runtime: AgentRuntime,
  { onStopped, signal }: PanicOptions = {},
): Promise<PanicResult> {
  const { store, settings } = runtime;
  const to = settings.OPERATOR_ADDRESS;
  await runtime.network.assertOwnsWallet?.(store);
  await store.transaction(async (store) => {
    await suspectTheft(store, "panic");
    // Wakings then send what settles, and pay for no thinking.
    if (to) await windingDown.set(store, to);
  });

  const [lastSend] = await listAttempts(store, { steps: ["send"], limit: 1 });
  const problems: string[] = [];
  const note = (error: unknown) => void problems.push(runtime.scrub(describeError(error)));
  const safe = settings.NETWORK === "gnosis" ? settings.SAFE_ADDRESS : undefined;
  const batch =
    safe && (await writeRevocation(settings, { safe, wallet: store.address }).catch(note));
  const file = batch?.file;
  const revoking = file
    ? [`Revoke the key's limit on the Safe ${safe} now, with ${file}. ${HOW_TO_SIGN}`]
    : [];
  const stopped = "Stopped: from now on the agent signs nothing but withdrawals to you.";
  onStopped?.({ text: [stopped, ...revoking].join(" "), file });

  const nowhere =
    "Nothing could be sent. Set OPERATOR_ADDRESS to your own wallet, and run `tardigrade panic` again.";
  const rescued: Rescue = to
    ? await rescue(runtime, { to, signal })
    : { hashes: [], problems: [nowhere] };
  problems.push(...rescued.problems);
  const look = async (client: MarketClient) => toStatus(runtime, await readPortfolio(client));
  const status =
    rescued.status ?? (await withReading({ ...runtime, signal }, look).catch(() => undefined));

  const { hashes } = rescued;
  const sent = await sumSent(store, { afterId: lastSend?.id ?? 0 });
  const next = [...revoking, ...(await listNextSteps(store, { to, status }))];
  return { to, sent, hashes, file, problems, atRisk: listRisks(status), next };
}

async function rescue(
  runtime: AgentRuntime,
  { to, signal }: Abortable & { to: Address },
): Promise<Rescue> {
  const { store, settings } = runtime;
  const hashes: Hash[] = [];

  async function sweep(): Promise<Omit<Rescue, "hashes">> {
    // Its holder can then sign nothing. What it has in flight is in the journal, and is cancelled here.
    await revokeLease(store, walletName(settings.NETWORK, store));
    const session = await openSession(runtime, { signal, purpose: "withdraw" });
    try {
      await assertSendable(session.marketClient, to);
      // The quickest first: xDAI takes one transaction, tokens a few, and the books may take a search.
      const sending = { to, locked: await countOpenPositions(store) };
      await sendAll(session, sending);
      await cashOut(session).catch(() => undefined);
      await sendAll(session, sending);
      return await takeAll(session, { to, sells: false, searches: false });
    } finally {
      hashes.push(...session.sent);
      await session.close();
    }
  }

  for (let tries = 1; ; tries++) {
    const isLast = () => tries === TRIES || signal?.aborted;
    const result = await sweep().catch(async (error) => {
      if (error instanceof TransientError && !isLast())
        await nap(RETRY_MS, ...(signal ? [signal] : []));
      return { problems: [runtime.scrub(describeError(error))] };
    });
    if (result.problems.length === 0 || isLast()) return { ...result, hashes };
  }
}

/** From the journal, since a send may be found mined only after the try that made it has failed. */
async function sumSent(store: Store, { afterId }: { afterId: number }): Promise<bigint> {
  // A try sends at most three times, each with a bill.
  const sends = await listAttempts(store, { steps: ["send"], limit: 6 * TRIES });
  const own = sends.filter(({ id, status }) => id > afterId && status === "confirmed");
  return sum(own.map((it) => transactionOf(it).value));
}

function listRisks(status: Status | undefined): string[] {
  if (!status) return ["The chain could not be read, so take all that the key had to be at risk."];
  const { xdai, wxdai, savings, safe, positions, holdings = [], claims = [] } = status;
  const describe = (noun: string, items: { cost: bigint }[]) =>
    items.length > 0 &&
    `${count(items.length, noun)}, which cost ${showXdai(sum(items.map(({ cost }) => cost)))} xDAI.`;
  return [
    `${showXdai(xdai + wxdai + savings - (safe?.savings ?? 0n))} xDAI on the key, gas included.`,
    describe("open bet", positions),
    describe("holding", holdings),
    describe("claim", claims),
    safe &&
      `Of the ${showXdai(safe.savings)} xDAI in the Safe, ${showXdai(safe.drawable)} now, and the limit again at each reset until it is revoked.`,
  ].filter((it) => typeof it === "string");
}

async function listNextSteps(
  store: Store,
  { to, status }: { to: Address | undefined; status: Status | undefined },
): Promise<string[]> {
  const mayWin = !status || status.positions.length > 0 || status.holdings || status.claims;
  const unpause = (await paused.get(store))
    ? " The agent is paused, so first run `tardigrade resume`, which starts no betting."
    : "";
  const winnings = `Keep the schedule running: wakings send you what settles.${unpause} To sell open bets now, run \`tardigrade withdraw\`.`;
  return [
    ...(to && mayWin ? [winnings] : []),
    'Send nothing more to this key. Move the agent to a new one, as "Change the key" in the manual says.',
    `If it was a false alarm, run \`tardigrade resume --key-is-safe${to ? " --wind-down" : ""}\`.`,
  ];
}

/** For the terminal and the chat. */
export function describePanic({ to, sent, problems, atRisk, next }: PanicResult): string {
  return [
    sent > 0n ? `Sent ${showXdai(sent)} xDAI to ${to}.` : "Nothing was sent.",
    problems.map((it) => `! ${it}`).join("\n"),
    ["Still at risk:", ...atRisk.map((it) => `- ${it}`)].join("\n"),
    ["Next:", ...next.map((it, index) => `${index + 1}. ${it}`)].join("\n"),
  ]
    .filter(Boolean)
    .join("\n\n");
}
