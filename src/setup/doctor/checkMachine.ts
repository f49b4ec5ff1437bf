import { statSync } from "node:fs";
import { followsChain } from "../../chain/gnosis.js";
import { describeError } from "../../errors.js";
import { startAnvil } from "../../networks/devchain/anvil.js";
import { readEnvFile } from "../../settings/envFile.js";
import type { Settings } from "../../settings/load.js";
import { prepareFolder } from "../../store/backup.js";
import { readProxies } from "../../utils/proxy.js";
import { type Finding, failed, ok, warning } from "./checks.js";

export function checkFile(path: string, { PRIVATE_KEY }: Settings): Finding {
  const file = statSync(path, { throwIfNoEntry: false });
  if (!file)
    return ok(`Valid. There is no ${path}, so they are the environment's and the defaults.`);
  if (process.platform === "win32" || (file.mode & 0o077) === 0) return ok(`${path} is valid.`);
  return (PRIVATE_KEY ? failed : warning)(`Other users can open ${path}. Run chmod 600 on it.`);
}

/** A mount point is a folder even while its disk is not mounted. */
export function checkBackups(settings: Settings): Finding {
  const folder = prepareFolder(settings);
  const store = statSync(settings.DATA_DIR, { throwIfNoEntry: false });
  return !settings.DATABASE_URL && statSync(folder).dev === store?.dev
    ? warning(`${folder} is on the store's own disk. Mount its disk, or change BACKUP_DIR.`)
    : ok(`They go to ${folder}.`);
}

export function checkProxy(envFile: string): Finding {
  const proxies = readProxies();
  if (proxies) {
    const urls = [proxies.httpsProxy, proxies.httpProxy].filter(Boolean);
    const hosts = [...new Set(urls.map((url) => new URL(url).host))].join(" and ");
    return ok(`Requests go through ${hosts}, but for loopback and NO_PROXY.`);
  }
  return readProxies(readEnvFile(envFile, { optional: true }).values)
    ? warning(`The proxy in ${envFile} is not used. Set it in the environment.`)
    : ok("None: requests go direct.");
}

/** A live or paper agent needs no anvil, so there it is only a warning. */
export async function checkAnvil({ NETWORK }: Pick<Settings, "NETWORK">): Promise<Finding> {
  try {
    await (await startAnvil()).stop();
    return ok("It starts, for the local chain, forks and dry runs.");
  } catch (error) {
    const why = explainAnvil(describeError(error));
    return followsChain(NETWORK)
      ? warning(`${why} Live trading needs none, nor does paper, but forks and simulations do.`)
      : failed(why);
  }
}

/** `complaint` ends in the words of the system's loader or shell, which differ with the C library. */
export function explainAnvil(complaint: string): string {
  const needs = "anvil needs glibc 2.35 or later, as Debian 12 and Ubuntu 22.04 have.";
  if (/GLIBC_[\d.]+' not found/.test(complaint)) return `This machine's glibc is too old: ${needs}`;
  if (/anvil: (not found|cannot execute: required)|Error relocating/.test(complaint))
    return `This machine has no glibc (Alpine has musl): ${needs}`;
  return complaint.replace(/\s+/g, " ").replace(/\.?$/, ".");
}
