import { getAddress, type Hash, isAddressEqual } from "viem";
import { readSnapshot, worth } from "../../chain/snapshot.js";
import type { Context } from "../../context.js";
import { toJson } from "../../engine/values.js";
import { RefusalError } from "../../errors.js";
import type { Runtime } from "../../runtime.js";
import { callContracts } from "../../wallet/callContract.js";
import { listAllowed } from "../../wallet/guard/destinations.js";
import { readOwnSnapshot } from "../../wallet/ownSnapshot.js";
import { lock } from "../holdings/claims.js";
import { acquire, encodeCall, hashesOf, toCallDeps, unwind } from "../holdings/exchange.js";
import type { Session } from "../session/session.js";
import { topUpGas } from "../session/upkeep.js";
import type { CallScope } from "./scope.js";

export function createWalletContext(
  { store, settings }: Runtime,
  { caller, spending, charge, getMarketClient, name, args, maxCost, registry }: CallScope,
): Context["wallet"] {
  function writing<result>(work: (session: Session) => Promise<result>): Promise<result> {
    return spending((session) => {
      if (maxCost !== undefined) return work(session);
      throw new RefusalError(
        "To write to a contract, this Function must declare `maxCost(args)`: the most that it may cost, in wei.",
      );
    });
  }

  return {
    address: store.address,
    allowed: listAllowed(settings),
    async getBalances(address = store.address) {
      const client = await getMarketClient();
      const head = await client.rpc.getHead();
      const { xdai, wxdai, sdai, sdaiRate, safe } = await (isAddressEqual(address, store.address)
        ? readOwnSnapshot(client, head)
        : readSnapshot(client.rpc, { address, head, safe: settings.SAFE_ADDRESS }));
      return { xdai, wxdai, savings: worth(sdai + (safe?.sdai ?? 0n), sdaiRate) };
    },
    send: ({ to, amount }) =>
      spending(async ({ wallet }) => {
        charge({ spent: amount });
        const step = { type: "send", to: getAddress(to), amount } as const;
        const fingerprint = `send ${step.to} ${amount}`;
        const entries = await wallet.pay(caller, () => ({
          purpose: "send",
          steps: [step],
          fingerprint,
        }));
        return { hash: entries.at(-1)?.hash as Hash };
      }),
    writeContract: (call) =>
      writing(async (session) => {
        const action = { caller, charge, calls: [encodeCall(call)], leavesApprovals: true };
        const entries = await callContracts(toCallDeps(session), action);
        return { hash: entries.at(-1)?.hash as Hash };
      }),
    writeContracts: ({ calls, acquires: token, locks: id }) =>
      writing(async (session) => {
        const action = { caller, charge, calls: calls.map(encodeCall) };
        const own = { ...action, name, registry: registry() };
        if (token && id !== undefined)
          throw new RefusalError("An action `acquires` a holding or `locks` a claim, not both.");
        if (token) return { hashes: hashesOf(await acquire(session, { ...own, token })) };
        if (id !== undefined) return { hashes: hashesOf(await lock(session, { ...own, id })) };
        return { hashes: hashesOf(await callContracts(toCallDeps(session), action)) };
      }),
    declareIncome: ({ hash, amount }) =>
      spending(({ wallet }) => {
        const given = JSON.stringify(toJson(args)).toLowerCase();
        if (caller.role === "brain" && given.includes(`${hash}`.slice(2).toLowerCase()))
          throw new RefusalError(
            "A model cannot name a payment as income. The Function must find the hash itself.",
          );
        return wallet.bookIncome({ source: name, paid: { hash, amount } });
      }),
    unwind: ({ token, amount }) =>
      spending(async (session) => {
        const result = await unwind(session, { token, amount, caller, registry: registry() });
        await topUpGas(session, { ifLow: true });
        return result;
      }),
  };
}
