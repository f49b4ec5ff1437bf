import { expect, it } from "vitest";
import { checkAddresses, checkUrl, isPublicAddress } from "../../src/research/addresses.js";

const check = (url: string, ...allowedHosts: string[]) => checkUrl(url, { allowedHosts });

it.each(
  `127.0.0.1 127.1 2130706433 0x7f.1 0177.0.0.1 0 10.0.0.1 172.16.0.1 192.168.1.1 169.254.0.1
  100.64.0.1 198.18.0.1 224.0.0.1 255.255.255.255 [::] [::1] [fe80::1] [fd00::1] [fec0::1] [ff02::1]
  [::ffff:127.0.0.1] [::ffff:a00:1] [::10.0.0.1] [64:ff9b::10.0.0.1] [64:ff9b:1::1] [2002:a00:1::]
  [2001::1] [2001:db8::1]`.split(/\s+/),
)("refuses %s", (host) => {
  expect(() => check(`http://${host}/`)).toThrow("not a public address");
});

it("takes public addresses, also through NAT64", () => {
  const addresses = ["8.8.8.8", "2606:4700::1", "::ffff:8.8.8.8", "64:ff9b::808:808"];
  expect(addresses.filter(isPublicAddress)).toEqual(addresses);
});

it("refuses a name that has any address that is not public", () => {
  expect(() => checkAddresses("a.test", ["8.8.8.8"])).not.toThrow();
  expect(() => checkAddresses("a.test", ["8.8.8.8", "10.0.0.1"])).toThrow("ALLOWED_HOSTS");
});

it("refuses other schemes, logins and very long URLs", () => {
  for (const url of ["file:///a", "ftp://a.test", "a.test"])
    expect(() => check(url)).toThrow("https://");
  expect(() => check("https://me:pw@a.test", "a.test")).toThrow("login");
  expect(() => check(`https://a.test/${"a".repeat(2000)}`)).toThrow("shorter");
});

it("exempts exactly the host and port that are allowed", () => {
  expect(check("http://A.test:81", "a.test").isExempt).toBe(true);
  expect(check("https://a.test", "a.test:443").isExempt).toBe(true);
  expect(check("http://a.test", "a.test:443").isExempt).toBe(false);
  expect(check("http://b.a.test", "a.test").isExempt).toBe(false);
});
