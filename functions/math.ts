import { AgentFunction, type Args, type FunctionClass, z } from "tardigrade-agent";
import { calculate, finite } from "./calculate.js";

abstract class Arithmetic extends AgentFunction {
  /** Fifteen digits hide binary rounding, so that 0.1 + 0.2 reads 0.3. */
  format(value: number) {
    return String(Number.isInteger(value) ? value : Number(value.toPrecision(15)));
  }
}

class Sum extends Arithmetic {
  description = "a plus b.";
  parameters = z.object({ a: z.number(), b: z.number() });
  example = { a: 2, b: 3 };

  call({ a, b }: Args<this>) {
    return finite(a + b);
  }
}

class Product extends Arithmetic {
  description = "a times b.";
  parameters = z.object({ a: z.number(), b: z.number() });
  example = { a: 2, b: 3 };

  call({ a, b }: Args<this>) {
    return finite(a * b);
  }
}

class Exponentiation extends Arithmetic {
  description = "a to the power of b.";
  parameters = z.object({ a: z.number(), b: z.number() });
  example = { a: 2, b: 3 };

  call({ a, b }: Args<this>) {
    return finite(a ** b);
  }
}

class Calculate extends Arithmetic {
  description = "Work out arithmetic with + - * / ^ ( ) sqrt ln min max.";
  parameters = z.object({ expression: z.string() });
  example = { expression: "(0.7 - 0.6) / 0.4" };

  call({ expression }: Args<this>) {
    return calculate(expression);
  }
}

export const MATH_FUNCTIONS: FunctionClass[] = [Sum, Product, Exponentiation, Calculate];
