import { type Address, getAddress, type Log } from "viem";

/** The logs that these contracts wrote. Any other contract can log what it likes. */
export function logsOf(logs: readonly Log[], ...addresses: (Address | null | undefined)[]): Log[] {
  return logs.filter((log) => addresses.includes(getAddress(log.address)));
}
