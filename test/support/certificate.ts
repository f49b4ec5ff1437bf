import { spawnSync } from "node:child_process";

const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=db";

/** A key and a self-signed certificate. Empty where there is no openssl. */
export const pem = spawnSync("openssl", `${request} -keyout - -out -`.split(" ")).stdout;
