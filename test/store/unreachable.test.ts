import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { TLSSocket } from "node:tls";
import { Kysely, sql } from "kysely";
import { expect, onTestFinished, test } from "vitest";
import { postgresDialect } from "../../src/store/postgres.js";
import { pem } from "../support/certificate.js";

/** Why a server cannot be used, which does `answer` once the client has spoken. */
async function explain(options: string, answer: (socket: Socket) => void) {
  const server = createServer((socket) => socket.once("data", () => answer(socket)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  const db = new Kysely({ dialect: postgresDialect(`postgres://a@127.0.0.1:${port}/b${options}`) });
  onTestFinished(() => db.destroy().then(() => void server.close()));
  return sql`select 1`.execute(db).catch(({ message }) => message);
}

test.skipIf(!pem?.length)("a private certificate is not taken for an outage", async () => {
  const message = await explain("?sslmode=require", (socket) => {
    socket.write("S");
    new TLSSocket(socket, { isServer: true, key: pem, cert: pem }).on("error", () => {});
  });
  expect(message).toMatch(/It is up.*sslrootcert=.*sslmode=no-verify/);
});

test("nor is a server without TLS, or a missing certificate file", async () => {
  const decline = (socket: Socket) => socket.end("N");
  expect(await explain("?sslmode=verify-full", decline)).toMatch(/sslmode=disable/);
  expect(await explain("?sslrootcert=absent.pem", decline)).toMatch(/certificate files/);
});

test.each([
  ["28P01", /password/],
  ["28000", /pg_hba/],
  ["3D000", /createdb/],
])("the server's refusal %s has its own remedy", async (code, remedy) => {
  const fields = `SFATAL\0C${code}\0MNo\0\0`;
  const reply = Buffer.from([69, 0, 0, 0, fields.length + 4, ...Buffer.from(fields)]);
  expect(await explain("", (socket) => socket.end(reply))).toMatch(remedy);
});
