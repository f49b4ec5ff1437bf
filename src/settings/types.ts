import type { Address, Hex } from "viem";
import { parseXdai } from "../utils/amounts.js";
import { evmAddress } from "../utils/schemas.js";

export type SettingType<T> = {
  /** Completes "NAME must be …". */
  expected: string;
  /** `undefined` if the text is not that. */
  read(text: string): T | undefined;
};

const CURVE_ORDER = 0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141n;

function define<T>(expected: string, read: (text: string) => T | undefined): SettingType<T> {
  return { expected, read: (text) => (/\p{Cc}/u.test(text) ? undefined : read(text)) };
}

function readNumber(text: string, min: number, max: number): number | undefined {
  const number = /^(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text) : Number.NaN;
  return number >= min && number <= max ? number : undefined;
}

export const text = define("one line of text", (value) => value);

export const word = (expected: string, pattern: RegExp): SettingType<string> =>
  define(expected, (value) => (pattern.test(value) ? value : undefined));

export const oneOf = <const T extends string>(...choices: T[]): SettingType<T> =>
  define(`one of ${choices.join(", ")}`, (value) => choices.find((c) => c === value.toLowerCase()));

export const profile = define("just-born, trader, or the path of a .md file", (value) =>
  /\.md$/i.test(value)
    ? value
    : ["just-born", "trader"].find((name) => name === value.toLowerCase()),
);

export const whole = (min: number, max = 2_000_000_000): SettingType<number> =>
  define(`a whole number from ${min} to ${max}, in digits only`, (value) =>
    /^\d+$/.test(value) ? readNumber(value, min, max) : undefined,
  );

export const decimal = define("a plain number with a dot for decimals, such as 0.5", (value) =>
  readNumber(value, 0, Number.MAX_SAFE_INTEGER),
);

export const between = (min: number, max: number): SettingType<number> =>
  define(`a number from ${min} to ${max}, with a dot for decimals`, (value) =>
    readNumber(value, min, max),
  );

export const share = define("a share from 0 to 1 with a dot for decimals: 0.05 is 5%", (value) =>
  readNumber(value, 0, 1),
);

/** Read into wei. */
export const xdai = define("an amount of xDAI with a dot for decimals, such as 0.5", parseXdai);

/** Read into wei. */
export const gwei = define("an amount of gwei with at most nine decimals, such as 1.5", (value) => {
  const scaled = parseXdai(value);
  return scaled !== undefined && scaled % 10n ** 9n === 0n ? scaled / 10n ** 9n : undefined;
});

export const httpUrl = define("a URL that starts with http:// or https://", (value) =>
  /^https?:\/\/\S+$/i.test(value) && URL.canParse(value) ? value : undefined,
);

export const rpcUrl = define(
  "a URL that starts with https://, http://, wss:// or ws://",
  (value) => (/^(http|ws)s?:\/\/\S+$/i.test(value) && URL.canParse(value) ? value : undefined),
);

export const address = define<Address>(
  "an address (0x and 40 hex digits, not zero, with a right checksum if in mixed case)",
  (value) => (/\s/.test(value) ? undefined : evmAddress.safeParse(value.replace(/^0X/, "0x")).data),
);

/** Safe's app copies an address with its chain's short name in front. */
export const safeAddress = define<Address>(
  "the address of a Safe on Gnosis Chain (0x and 40 hex digits, with or without gno: in front)",
  (value) => address.read(value.replace(/^gno:/i, "")),
);

export const privateKey = define<Hex>(
  "a private key: 64 hex digits, with or without 0x",
  (value) => {
    const key: Hex = `0x${value.toLowerCase().replace(/^0x/, "")}`;
    const isKey = /^0x[0-9a-f]{64}$/.test(key) && BigInt(key) > 0n && BigInt(key) < CURVE_ORDER;
    return isKey ? key : undefined;
  },
);

/** Split at commas and spaces, with repeats dropped. */
export function listOf<T>(item: SettingType<T>): SettingType<T[]> {
  return define(`a comma-separated list, each item ${item.expected}`, (value) => {
    const items = (value.match(/[^,\s]+/g) ?? []).map(item.read);
    const isSound = items.every((it) => it !== undefined);
    return isSound && items.length > 0 ? [...new Set(items)] : undefined;
  });
}

/** Split at commas and semicolons alone, so that an item may be a phrase. */
export const terms = define(
  "words, phrases, categories or whole addresses, separated by commas",
  (value) => {
    const items = value.split(/[,;，]/).flatMap((item) => item.trim() || []);
    const isTerm = (item: string) =>
      /\b0x\w{6}/i.test(item) ? address.read(item) : /[\p{L}\p{N}]/u.test(item);
    return items.length > 0 && items.every(isTerm) ? items : undefined;
  },
);
