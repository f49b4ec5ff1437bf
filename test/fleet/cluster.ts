import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";

/** Debian keeps the server's programs off the PATH. */
const DEBIAN = "/usr/lib/postgresql";

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

/** A PostgreSQL of our own, in a temporary folder and on a free loopback port. */
export async function startCluster() {
  const directory = mkdtempSync(join(tmpdir(), "tardigrade-postgres-"));
  const data = join(directory, "data");
  const [newest] = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => +b - +a) : [];
  const bin = newest ? join(DEBIAN, newest, "bin") : "";
  // PostgreSQL refuses to run as root.
  const id = (flag: string) => Number(execFileSync("id", [flag, "postgres"]));
  const user = process.getuid?.() === 0 ? { uid: id("-u"), gid: id("-g") } : undefined;
  if (user) chownSync(directory, user.uid, user.gid);
  const run = (program: string, ...args: string[]) =>
    promisify(execFile)(join(bin, program), ["-D", data, ...args], { ...user, cwd: directory });

  const port = await findFreePort();
  const url = `postgres://postgres@127.0.0.1:${port}/postgres`;
  const options = `-p ${port} -h 127.0.0.1 -k ${directory} -N 300`;
  const cluster = {
    url,
    start: () => run("pg_ctl", "start", "-w", "-l", join(directory, "log"), "-o", options),
    /** `immediate` is a crash: the next start has to recover from the log. */
    stop: (mode: "fast" | "immediate") => run("pg_ctl", "stop", "-w", "-m", mode),
    async query<row>(text: string, values: unknown[] = []): Promise<row[]> {
      const client = new pg.Client(url);
      await client.connect();
      return (await client.query(text, values).finally(() => client.end())).rows;
    },
    async remove() {
      await cluster.stop("immediate").catch(() => {});
      rmSync(directory, { recursive: true, force: true });
    },
  };
  await run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync");
  await cluster.start();
  return cluster;
}

async function findFreePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
