import type { Abi, AbiFunction, Address } from "viem";
import { contracts } from "../chain/gnosis.js";
import type { Context } from "../context.js";
import { AgentFunction, type FunctionClass } from "../engine/function.js";
import { RefusalError, UsageError } from "../errors.js";
import { evmAddress, xdaiAmount } from "../utils/schemas.js";
import { describeParameters, findAddresses, nameParameters, readOutputs } from "./abiValues.js";

type AbiValues = Record<string, unknown>;
type AbiWrite = {
  /** In wei, gas apart. A function is given the parsed arguments, with integers as bigints. */
  maxCost: bigint | ((args: never) => bigint);
};

export type AbiOptions = {
  address: Address;
  abi: Abi | readonly unknown[];
  /** Goes before each name: `"Vault"` gives `VaultBalanceOf`. Default: none. */
  prefix?: string | undefined;
  /** By their names in the ABI. Offered only if `address` is in `ALLOWED_CONTRACTS`. Default: none. */
  writes?: Record<string, AbiWrite> | undefined;
};

type Method = { address: Address; item: AbiFunction };

/**
 * A Function for each of a contract's views, and for each write that you name.
 *
 * @example
 * export default functionsFromAbi({ address, abi: erc20Abi, prefix: "Token" });
 */
export function functionsFromAbi({
  abi,
  prefix = "",
  writes = {},
  ...rest
}: AbiOptions): FunctionClass[] {
  const { data: address, error } = evmAddress.safeParse(rest.address);
  if (!address)
    throw new UsageError(`The contract's address is wrong. ${error?.issues[0]?.message}`);
  const items = Array.isArray(abi) ? (abi as Abi).filter((item) => item.type === "function") : [];
  if (items.length === 0)
    throw new UsageError(
      "The ABI has no functions. Give a JSON ABI, or what viem's parseAbi returns.",
    );
  const named = new Map(Object.entries(writes));
  for (const [name, write] of named) {
    if (!items.some((item) => item.name === name && !isView(item)))
      throw new UsageError(`writes names ${name}, which is not one of this ABI's writes.`);
    if (!["bigint", "function"].includes(typeof write?.maxCost))
      throw new UsageError(`Give the write ${name} a maxCost: wei as a bigint, or a function.`);
  }

  const taken = new Set<string>();
  return items.flatMap((item) => {
    const write = named.get(item.name);
    const Class = isView(item)
      ? toView({ address, item })
      : write && toWrite({ address, item }, write);
    if (!Class) return [];
    const word = item.name.replace(/^[\W_]+|\W/g, "").replace(/^./, (first) => first.toUpperCase());
    const stem = `${prefix}${word}`.slice(0, 62);
    let name = stem;
    for (let count = 2; taken.has(name); count++) name = `${stem}${count}`;
    taken.add(name);
    return [Object.defineProperty(Class, "name", { value: name })];
  });
}

/** Compilers before Solidity 0.4.16 wrote only `constant`. */
function isView({ stateMutability, constant }: AbiFunction): boolean {
  return stateMutability === "view" || stateMutability === "pure" || constant === true;
}

function describe({ address, item }: Method): string {
  const types = (list: AbiFunction["inputs"]) => list.map(({ type }) => type).join(",");
  return `${item.name}(${types(item.inputs)}) of contract ${address}. Integers are in its own units.`;
}

/** With only the one item in its ABI, viem cannot pick another overload. */
function toRequest({ address, item }: Method, values: AbiValues) {
  const args = nameParameters(item.inputs).map(([name]) => values[name]);
  return { address, abi: [item], functionName: item.name, args };
}

function toView(method: Method): FunctionClass {
  const { schema, example } = describeParameters(method.item.inputs);
  return class extends AgentFunction {
    readonly requires = ["chain", "wallet"];
    description = `Reads ${describe(method)}`;
    parameters = schema;
    example = example;

    async call(values: AbiValues, { chain, wallet }: Context) {
      const request = { ...toRequest(method, values), account: wallet.address };
      return readOutputs(method.item.outputs, await chain.readContract(request));
    }

    /** A string on the chain may be anyone's, so it is quoted. */
    override format(data: unknown) {
      const isDigits = typeof data === "string" && method.item.outputs[0]?.type !== "string";
      return isDigits ? data : JSON.stringify(data);
    }
  };
}

function toWrite(method: Method, { maxCost }: AbiWrite): FunctionClass {
  const { address, item } = method;
  const { schema, example } = describeParameters(item.inputs);
  const isPayable = item.stateMutability === "payable" || item.payable === true;
  const payment = "xdai" in schema.shape ? "xdaiToSend" : "xdai";
  return class extends AgentFunction {
    readonly requires = ["wallet"];
    readonly effect = "spend";
    description = `Calls ${describe(method)}${isPayable ? ` ${payment} is whole xDAI to send with it.` : ""}`;
    parameters = isPayable ? schema.extend({ [payment]: xdaiAmount.optional() }) : schema;
    example = isPayable ? { ...example, [payment]: "0.1" } : example;

    isAvailable({ wallet }: Context) {
      return wallet.allowed.contracts.includes(address);
    }

    maxCost(values: AbiValues) {
      return typeof maxCost === "bigint" ? maxCost : maxCost(values as never);
    }

    call(values: AbiValues, { wallet }: Context) {
      const request = toRequest(method, values);
      assertKnown(findAddresses(item.inputs, request.args), wallet);
      return wallet.writeContract({ ...request, value: values[payment] as bigint | undefined });
    }
  };
}

/** Any address might be a receiver, and a model chose these. */
function assertKnown(addresses: Address[], { address, allowed }: Context["wallet"]): void {
  const known = [
    address,
    contracts.wxdai,
    contracts.sdai,
    ...allowed.contracts,
    ...allowed.recipients,
  ];
  const stranger = addresses.find((it) => !known.some((other) => other.toLowerCase() === it));
  if (!stranger) return;
  throw new RefusalError(
    `${stranger} is not in ALLOWED_CONTRACTS or ALLOWED_RECIPIENTS. Your own address is ${address}.`,
  );
}
