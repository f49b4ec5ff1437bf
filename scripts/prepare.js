// npm runs this when it packs the project or installs it from git, which need a build, and also
// after installing a checkout's own dependencies, which does not.
import { spawnSync } from "node:child_process";
import { realpathSync } from "node:fs";
import { fileURLToPath } from "node:url";

const root = realpathSync(fileURLToPath(new URL("..", import.meta.url)));
const { npm_command: command, npm_config_local_prefix: project = root } = process.env;
const isOwnInstall = ["install", "ci"].includes(command) && realpathSync(project) === root;

if (!isOwnInstall) {
  // Standard output is where `npm pack` names its tarball.
  const stdio = ["ignore", 2, 2];
  process.exitCode = spawnSync("npm run -s build", { cwd: root, shell: true, stdio }).status ?? 1;
}
