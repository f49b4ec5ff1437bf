import type { Dispatcher, EnvHttpProxyAgent } from "undici";
import { rootCause, TransientError, UsageError } from "../errors.js";

/** An empty text stands for none. */
type Proxies = { httpProxy: string; httpsProxy: string; noProxy: string };
type ProxyOptions = EnvHttpProxyAgent.Options;

/** undici gives up after 300 s. Every request of ours has a signal, which may allow more. */
const NO_TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0 };
const DIRECT = { httpProxy: "", httpsProxy: "", noProxy: "" };
const agents = new Map<string, Promise<Dispatcher>>();

/** `fetch`, by way of the proxy that the environment names. The process's own is left as it is. */
export const proxiedFetch: typeof fetch = async (input, init) => {
  const proxies = findProxies(input);
  return proxies ? fetchBy(proxies)(input, init) : fetch(input, init).catch(explain(DIRECT));
};

/** The same, for a reply that may take over five minutes to begin. */
export const patientFetch: typeof fetch = async (input, init) =>
  fetchBy(findProxies(input) ?? DIRECT)(input, init);

function fetchBy(proxies: Proxies): typeof fetch {
  const key = JSON.stringify(proxies);
  // Many proxies open tunnels to port 443 alone, so plain HTTP is forwarded.
  const agent =
    agents.get(key) ?? createProxyAgent({ ...proxies, ...NO_TIMEOUTS, proxyTunnel: false });
  agents.set(key, agent);
  return async (input, init) =>
    fetch(input, { ...init, dispatcher: (await agent) as never }).catch(explain(proxies));
}

/** Names a fault of the proxy or of a certificate, which would otherwise be put down to the URL. */
function explain({ httpProxy, httpsProxy }: Proxies): (error: Error) => never {
  return (error) => {
    const cause: Error & { code?: unknown; hostname?: string; port?: number } = rootCause(error);
    const urls = [httpProxy, httpsProxy].filter(Boolean).map((url) => new URL(url));
    const [, status] =
      /^Proxy (?:response|Authentication Required) \((\d+)\)/.exec(cause.message) ?? [];
    const dead = urls.find(
      ({ hostname, port }) => hostname === cause.hostname || port === `${cause.port}`,
    );
    if (status === "407")
      throw new TransientError("the proxy wants a login. Put it in HTTPS_PROXY or HTTP_PROXY");
    if (status)
      throw new TransientError(`the proxy answered HTTP ${status}. Have it allow this host`);
    if (dead)
      throw new TransientError(`the proxy at ${dead.host} cannot be reached (${cause.code})`);
    if (/SELF_SIGNED|UNABLE_TO_(VERIFY|GET_ISSUER)/.test(`${cause.code}`))
      throw new TransientError(
        "its certificate is not trusted. Name your own authority's file in NODE_EXTRA_CA_CERTS",
      );
    throw error;
  };
}

function findProxies(input: string | URL | Request): Proxies | undefined {
  const url = new URL(input instanceof Request ? input.url : input);
  return isLoopback(url) ? undefined : readProxies();
}

/** Whether `url` may be reached only by a proxy. A bad setting counts, so that a request reports it. */
export function needsProxy(url: URL): boolean {
  const isNamed = (host: string) =>
    host === "*" || `.${url.hostname}`.endsWith(host.toLowerCase().replace(/^\*?\.?/, "."));
  try {
    const proxies = findProxies(url);
    return proxies !== undefined && !proxies.noProxy.match(/[^\s,]+/g)?.some(isNamed);
  } catch {
    return true;
  }
}

/** A proxy would take these for its own machine. Every chain that we start is at one. */
export function isLoopback({ hostname }: URL): boolean {
  return /^(127(\.\d+){3}|0\.0\.0\.0|\[::1\]|(.+\.)?localhost\.?)$/.test(hostname);
}

/** `HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY`, where lower case comes first, as it does for curl. */
export function readProxies(env: NodeJS.ProcessEnv = process.env): Proxies | undefined {
  const read = (name: string) => env[name.toLowerCase()]?.trim() || env[name]?.trim() || "";
  const [httpProxy = "", httpsProxy = ""] = ["HTTP_PROXY", "HTTPS_PROXY"].map((name) => {
    const url = read(name).replace(/^(?!\w+:\/\/)(?=.)/, "http://");
    if (!url || (/^https?:/i.test(url) && URL.canParse(url))) return url;
    // It may hold a password, so it is not quoted.
    throw new UsageError(
      `${name} is not an HTTP proxy. Write it as http://user:password@host:port.`,
    );
  });
  return httpProxy || httpsProxy ? { httpProxy, httpsProxy, noProxy: read("NO_PROXY") } : undefined;
}

export async function createProxyAgent(options: ProxyOptions): Promise<Dispatcher> {
  return new (await loadUndici()).EnvHttpProxyAgent(options);
}

export function loadUndici(): Promise<typeof import("undici")> {
  // The first copy of undici to load becomes the global dispatcher. This loads Node's own.
  new Headers();
  return import("undici");
}
