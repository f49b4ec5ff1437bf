import type { Address, Hash } from "viem";
import type { ChainClient } from "../../src/networks/devchain/chainClient.js";
import { checkPayments, total } from "../chaos/checkPayments.js";
import { checkBooks, checkJournal, type Status } from "../chaos/checkRecords.js";
import { readHistory } from "../chaos/history.js";
import type { Spend } from "../chaos/model.js";
import type { WorldMarket } from "../chaos/world.js";
import type { Cluster } from "./cluster.js";

export type Member = {
  name: string;
  key: Hash;
  address: Address;
  toppedUp: bigint;
  /** What it was asked to pay, and what it let out to the chain. */
  spends: Spend[];
  broadcasts: Set<Hash>;
  status?: Status | undefined;
};

/** Holds one agent's journal, ledger and stated books to a replay of the chain. */
export async function checkAgent(
  { name, address, status, spends, broadcasts, toppedUp }: Member,
  options: { client: ChainClient; cluster: Cluster; markets: WorldMarket[] },
) {
  const { client, cluster, markets } = options;
  const read = <row>(table: string) =>
    cluster.query<row>(
      `select it.* from ${table} it join agents on agents.id = it.agent where name = $1 order by it.id`,
      [name],
    );
  const history = await readHistory({ client, gaps: [] }, address);
  const journal = await read<{ nonce: number; hash: Hash; status: string; purpose: string }>(
    "transactions",
  );
  const ledger =
    await read<Record<"xdai" | "wxdai" | "sdai" | "gas" | "account" | "hash", string>>("ledger");
  // No store is rolled back here, nobody sends gifts or steals, and nothing is withdrawn.
  const none = new Set<Hash>();
  const calm = { forgotten: none, thefts: none, gifts: [], withdrawalNonce: Infinity };
  const journalled = new Set(journal.map(({ hash }) => hash));
  const { payments, violations } = checkPayments(history.mined, { ...calm, markets, spends });
  const problems = [
    ...violations,
    ...checkJournal(history, { ...calm, journal, journalled, broadcasts }),
    ...(status ? checkBooks(history, { ...calm, status, toppedUp }) : []),
  ].map(({ rule, text }) => `${rule}: ${text}`);

  if (!status) problems.push("it does not wake in peace");
  if (history.balances.xdai !== (await client.getBalance({ address })))
    problems.push("the replay of the chain missed some xDAI");
  const truths = { ...history.balances, gas: total(history.mined.map(({ gas }) => gas)) };
  for (const column of ["xdai", "wxdai", "sdai", "gas"] as const) {
    const booked = total(ledger.map((entry) => BigInt(entry[column])));
    if (booked !== truths[column])
      problems.push(`the ledger has ${booked} of ${column}, and the chain ${truths[column]}`);
  }
  for (const { hash } of history.mined) {
    const times = ledger.filter((entry) => entry.hash === hash).length;
    if (times !== 1) problems.push(`${hash} is booked ${times} times`);
  }
  if (ledger.some(({ account }) => account === "unexplained"))
    problems.push("the ledger has an unexplained entry");

  return {
    payments,
    purposes: journal.filter((it) => it.status === "confirmed").map(({ purpose }) => purpose),
    transactions: history.mined.length,
    problems: problems.map((problem) => `${name}: ${problem}`),
  };
}
