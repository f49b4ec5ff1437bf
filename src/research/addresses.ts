import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import { RefusalError } from "../errors.js";

const MAX_URL_LENGTH = 2000;
const GLOBAL_UNICAST = ipaddr.IPv6.parseCIDR("2000::/3");
const NAT64 = ipaddr.IPv6.parseCIDR("64:ff9b::/96");

/** Whether an IP address is on the open internet. One that wraps an IPv4 is judged by that. */
export function isPublicAddress(address: string): boolean {
  if (!isIP(address)) return false;
  if (isIP(address) === 4) return ipaddr.IPv4.parse(address).range() === "unicast";
  // The library reads the obsolete ::a.b.c.d as mapped, and a zone means a local link.
  if (/^::[\d.]+$|%/.test(address)) return false;
  const ip = ipaddr.IPv6.parse(address);
  if (ip.isIPv4MappedAddress() || ip.match(NAT64))
    return isPublicAddress(ip.toByteArray().slice(12).join("."));
  return ip.match(GLOBAL_UNICAST) && ip.range() === "unicast";
}

/**
 * Refuses a URL that may not be read. Unless `isExempt`, a host name must still pass
 * `checkAddresses` as it is resolved.
 */
export function checkUrl(
  text: string,
  { base, allowedHosts }: { base?: URL | undefined; allowedHosts: readonly string[] },
): { url: URL; isExempt: boolean } {
  const subject = base ? "The page redirects to a URL that" : "That URL";
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new RefusalError(
      `${subject} cannot be read. Use one that starts with https:// or http://.`,
    );
  if (url.username || url.password)
    throw new RefusalError(`${subject} has a login in it. Use one without.`);
  url.hash = "";
  if (url.href.length > MAX_URL_LENGTH)
    throw new RefusalError(`${subject} is over ${MAX_URL_LENGTH} characters. Use a shorter one.`);

  const { hostname } = url;
  const port = url.port || (url.protocol === "https:" ? 443 : 80);
  const isExempt = allowedHosts.some((host) => host === hostname || host === `${hostname}:${port}`);
  // Node looks up no literal. URL has already turned octal, hex and short forms into the usual one.
  const literal = hostname.replace(/^\[|\]$/g, "");
  if (!isExempt && isIP(literal)) checkAddresses(hostname, [literal]);
  return { url, isExempt };
}

/** Refuses a host unless all its addresses are public, as any of them may be connected to. */
export function checkAddresses(host: string, addresses: readonly string[]): void {
  if (addresses.length > 0 && addresses.every(isPublicAddress)) return;
  throw new RefusalError(
    `${host} is not a public address. Use a public page; only the operator can add to ALLOWED_HOSTS.`,
  );
}
