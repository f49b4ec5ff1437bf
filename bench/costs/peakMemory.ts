import { report } from "./runApart.js";
import { visit } from "./visit.js";

await visit(JSON.parse(process.argv[2] as string));
report({ megabytes: process.resourceUsage().maxRSS / 1000 });
