// The `tardigrade` command of a checkout: runs the TypeScript sources as they are, with no build.
import { fileURLToPath } from "node:url";
import "./install.js";

const { register } = await import("tsx/esm/api");
register({ tsconfig: fileURLToPath(new URL("../tsconfig.json", import.meta.url)) });
await import("../src/cli/main.ts");
