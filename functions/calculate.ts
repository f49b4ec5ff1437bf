/** Also bounds how deep the parser can recurse. */
const MAX_LENGTH = 500;
const TOKEN = /(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|[a-z]\w*|\*\*|\S/g;

const CONSTANTS = new Map([
  ["pi", Math.PI],
  ["e", Math.E],
]);
const UNARY = new Map([
  ["sqrt", Math.sqrt],
  ["abs", Math.abs],
  ["exp", Math.exp],
  ["ln", Math.log],
  ["log10", Math.log10],
  ["round", Math.round],
  ["floor", Math.floor],
  ["ceil", Math.ceil],
]);
const VARIADIC = new Map([
  ["min", Math.min],
  ["max", Math.max],
]);
const NAMES = [...CONSTANTS.keys(), ...UNARY.keys(), ...VARIADIC.keys()].join(", ");

export function finite(value: number): number {
  if (Number.isFinite(value)) return value;
  throw new Error(
    "The result is not a finite number. Look for division by zero, a root of a negative number, or overflow.",
  );
}

/** The value of an arithmetic expression. The text is parsed, never run. */
export function calculate(expression: string): number {
  if (expression.length > MAX_LENGTH)
    throw new Error(`The expression is over ${MAX_LENGTH} characters. Work it out in parts.`);
  const tokens: string[] = expression.toLowerCase().match(TOKEN) ?? [];

  function take(...wanted: string[]): string | undefined {
    return wanted.includes(tokens[0] ?? "") ? tokens.shift() : undefined;
  }

  function sum(): number {
    let value = product();
    for (let sign = take("+", "-"); sign; sign = take("+", "-"))
      value = finite(sign === "+" ? value + product() : value - product());
    return value;
  }

  function product(): number {
    let value = power();
    for (let sign = take("*", "/"); sign; sign = take("*", "/"))
      value = finite(sign === "*" ? value * power() : value / power());
    return value;
  }

  // As on paper: -2^2 is -4, and 2^3^2 is 2^9.
  function power(): number {
    const sign = take("+", "-");
    if (sign) return sign === "-" ? -power() : power();
    const base = finite(atom());
    return take("^", "**") ? finite(base ** power()) : base;
  }

  function atom(): number {
    if (take("(")) return closed(sum());
    const token = tokens.shift() ?? "";
    if (/^\.?\d/.test(token)) return Number(token);
    const unary = UNARY.get(token);
    if (unary && take("(")) return unary(closed(sum()));
    const variadic = VARIADIC.get(token);
    if (variadic && take("(")) {
      const values = [sum()];
      while (take(",")) values.push(sum());
      return variadic(...closed(values));
    }
    return CONSTANTS.get(token) ?? unexpected(token);
  }

  function closed<Value>(value: Value): Value {
    return take(")") ? value : unexpected(tokens[0]);
  }

  const value = sum();
  return tokens.length === 0 ? value : unexpected(tokens[0]);
}

function unexpected(token: string | undefined): never {
  const problem = token ? `Unexpected ${JSON.stringify(token)}` : "The expression ends too soon";
  throw new Error(`${problem}. Use numbers, + - * / ^, parentheses and ${NAMES}.`);
}
