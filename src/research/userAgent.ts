import { readFileSync } from "node:fs";
import { packagePath } from "../paths.js";

const { name, version } = JSON.parse(readFileSync(packagePath("package.json"), "utf8"));

/** Wikimedia turns away clients that do not say what they are. */
export const USER_AGENT = `${name}/${version} (research bot of a self-hosted Tardigrade agent)`;
