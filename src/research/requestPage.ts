import dns from "node:dns";
import { isIPv6, type LookupFunction } from "node:net";
import type { Dispatcher } from "undici";
import type { RefusalError } from "../errors.js";
import { createProxyAgent, isLoopback, loadUndici, readProxies } from "../utils/proxy.js";
import { checkAddresses } from "./addresses.js";
import { toUserAgent } from "./userAgent.js";

const HEADERS = {
  "user-agent": toUserAgent(),
  accept: "text/html, application/xhtml+xml, text/plain, application/json",
  "accept-encoding": "gzip, br",
};

/** The socket connects to the very addresses checked here, so a name cannot change in between. */
export const lookupPublic: LookupFunction = (host, options, done) =>
  dns.lookup(host, options, (error, found, family) => {
    if (error) return done(error, []);
    try {
      checkAddresses(host, Array.isArray(found) ? found.map((it) => it.address) : [found]);
    } catch (refusal) {
      return done(refusal as RefusalError, []);
    }
    done(null, found, family);
  });

/** One GET, which reaches only an address that `lookup` finds. The caller destroys the body. */
export async function requestPage(
  url: URL,
  { lookup, signal }: { lookup: LookupFunction | undefined; signal: AbortSignal },
): Promise<Dispatcher.ResponseData> {
  const { Agent, Pool } = await loadUndici();
  const connect = lookup ? { lookup } : {};
  const proxies = isLoopback(url) ? undefined : readProxies();
  // A proxy might resolve the name to anything, so it is asked for a tunnel to what `lookup` finds.
  const host = proxies && lookup ? await resolveHost(url, lookup) : url.hostname;
  const path = `${host}:${url.port || (url.protocol === "https:" ? 443 : 80)}`;
  const clientFactory = (proxy: URL, options: object) =>
    new Pool(proxy, options).compose(
      (dispatch) => (tunnel, handler) =>
        dispatch({ ...tunnel, path, headers: { ...tunnel.headers, host: path } }, handler),
    );
  // Each request has its own, since a pooled socket would skip the lookup.
  const agent = proxies
    ? await createProxyAgent({ ...proxies, connect, clientFactory })
    : new Agent({ connect });
  // A request's own signal is not heard while it is connecting.
  const close = () => void agent.destroy();
  signal.addEventListener("abort", close, { once: true });
  try {
    const target = { origin: url.origin, path: url.pathname + url.search };
    // undici writes the host into the headers that it is given.
    const headers = { ...HEADERS };
    const response = await agent.request({ ...target, method: "GET", headers, signal });
    response.body.on("error", () => {}).on("close", close);
    return response;
  } catch (error) {
    close();
    throw error;
  }
}

/** As it is written before a port. IPv4 comes first, since the proxy may have no IPv6. */
function resolveHost({ hostname }: URL, lookup: LookupFunction): Promise<string> {
  return new Promise((resolve, reject) =>
    lookup(hostname.replace(/^\[|\]$/g, ""), { order: "ipv4first" }, (error, address) =>
      error ? reject(error) : resolve(isIPv6(`${address}`) ? `[${address}]` : `${address}`),
    ),
  );
}
