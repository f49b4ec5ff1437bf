import type { Facts } from "../wallet/guard.js";
import type { Cap, Payment } from "../wallet/payment.js";
import { checkDrawdown } from "./alerts.js";
import type { Life } from "./life.js";

/** The bounds on a stake that come from the books, which the wallet cannot see for itself. */
export async function getCaps(life: Life, payment: Payment, { account }: Facts): Promise<Cap[]> {
  if (payment.purpose !== "buy" || !(await checkDrawdown(life, account))) return [];
  const limit = `is refused, because net worth fell past MAX_DRAWDOWN (${life.settings.MAX_DRAWDOWN}) and the operator has yet to resume`;
  return [{ limit, most: 0n }];
}
