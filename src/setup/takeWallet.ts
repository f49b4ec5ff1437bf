import { privateKeyToAddress } from "viem/accounts";
import { nameStore } from "../networks/agentStore.js";
import { recordSignedChain, savedIdentity } from "../networks/chainIdentity.js";
import {
  changeWalletOwner,
  readWalletOwner,
  toOwnedWallet,
  type WalletOwner,
} from "../networks/walletOwner.js";
import { findEnvFile } from "../settings/formatCommand.js";
import type { Settings } from "../settings/load.js";
import { takeOwnership } from "../store/owners.js";
import { peekInFile, type Store, toStore } from "../store/store.js";
import { STEPS } from "../wallet/steps.js";
import { listAttempts } from "../wallet/transactions/journal.js";

type TakeWalletOptions = {
  store: Store;
  /** Of its agent. */
  name: string;
  /** Takes it only with its key, or if it was at this place already. */
  needsKey?: boolean;
};

/** Makes `store` the only one that may spend from its live wallet. Says who has it, and who had. */
export async function takeWallet(
  settings: Settings,
  { store, name, needsKey = false }: TakeWalletOptions,
): Promise<{ isTaken: boolean; owner: WalletOwner; previous: WalletOwner | undefined }> {
  const { address, owner } = toOwnedWallet(store, { location: nameStore(settings), name });
  const previous = readWalletOwner(address);
  const hasKey = settings.PRIVATE_KEY && privateKeyToAddress(settings.PRIVATE_KEY) === address;
  const wasHere = previous?.store === owner.store && previous.name === name;
  if (needsKey && !hasKey && !wasHere) return { isTaken: false, owner, previous };

  await takeOwnership(store);
  const envFile = wasHere && !hasKey ? previous.envFile : findEnvFile(settings);
  changeWalletOwner({ address, owner: { ...owner, envFile } });
  if (previous) {
    const id = previous.agent;
    await peekInFile(previous.store, (db) => recordSigning(toStore(db, { id, address })));
  }
  return { isTaken: true, owner, previous };
}

/** The key's chain may be known only to the store that it is leaving. */
async function recordSigning(store: Store): Promise<void> {
  const steps = Object.keys(STEPS) as (keyof typeof STEPS)[];
  const [signed] = await listAttempts(store, { steps, limit: 1 });
  const chain = await savedIdentity.get(store);
  if (signed && chain) recordSignedChain(store.address, chain);
}
