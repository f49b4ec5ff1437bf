import type { Address } from "viem";
import { connectRpc, type Rpc } from "../../chain/rpc.js";
import { readSnapshot, type WalletSnapshot } from "../../chain/snapshot.js";
import { warnOfPlayMoney } from "../../networks/playMoney.js";
import { describeSender } from "../../operator/alerts/notify.js";
import type { Settings } from "../../settings/load.js";
import type { Store } from "../../store/store.js";
import { formatXdai, showXdai } from "../../utils/amounts.js";
import { assertOperator } from "../../wallet/recipients.js";
import { type CheckOptions, type Finding, failed, ok, warning } from "./checks.js";

type LiveWallet = WalletSnapshot & { address: Address; rpc: Rpc };

export async function readWallet(
  { settings, signal }: CheckOptions,
  address: Address,
): Promise<LiveWallet> {
  const { RPC_URL: urls, MAX_HEAD_AGE_SECONDS: maxHeadAge, SAFE_ADDRESS: safe } = settings;
  const rpc = connectRpc({ urls, maxHeadAge, signal });
  const head = await rpc.getHead();
  return { ...(await readSnapshot(rpc, { address, head, safe })), address, rpc };
}

export async function checkKey(settings: Settings, store: Store | undefined): Promise<Finding> {
  const playMoney = store && (await warnOfPlayMoney(settings, store));
  if (playMoney) return warning(playMoney);
  if (settings.NETWORK === "paper") return ok("NETWORK=paper needs none, and bets play money.");
  if (settings.NETWORK !== "gnosis")
    return ok(`NETWORK=${settings.NETWORK} plays with a throwaway key, and no real money.`);
  const { address } = describeSender(settings);
  return address
    ? ok(`${address} spends real money on gnosis.`)
    : failed("NETWORK=gnosis needs PRIVATE_KEY. `tardigrade init` makes one.");
}

export async function checkOperator({ settings, signal }: CheckOptions): Promise<Finding> {
  const { OPERATOR_ADDRESS: to, RPC_URL: urls } = settings;
  if (!to) return warning("withdraw has nowhere to send. Set OPERATOR_ADDRESS to your own wallet.");
  const rpc = connectRpc({ urls, signal });
  await assertOperator(rpc, { from: describeSender(settings).address, to });
  return ok(`withdraw sends to ${to}.`);
}

export function checkBalance(wallet: LiveWallet | undefined, { RESERVE_XDAI }: Settings): Finding {
  if (!wallet) return warning("Not read, since there is no key.");
  const { xdai, address } = wallet;
  const reserve = `the reserve of ${formatXdai(RESERVE_XDAI)}`;
  return xdai > RESERVE_XDAI
    ? ok(`${showXdai(xdai)} xDAI, above ${reserve}.`)
    : failed(`${showXdai(xdai)} xDAI is not above ${reserve}. Send xDAI to ${address}.`);
}
