import { measureFinances, type Portfolio } from "../../../markets/finances.js";
import { windingDown } from "../../../wallet/stops.js";
import { tendHoldings } from "../../holdings/tend.js";
import type { Session } from "../../session/session.js";
import { doUpkeep, reconcileAll } from "../../session/upkeep.js";
import { windDown } from "../../withdraw/windDown.js";

/** Values holdings, and redeems, pays and saves, or else sends the money home. Returns the portfolio after. */
export async function upkeep(session: Session, found: Portfolio): Promise<Portfolio> {
  await measureFinances(session, found, { keep: true });
  const current = (await tendHoldings(session)) ? await reconcileAll(session) : found;
  return (await windingDown.get(session.store)) ? windDown(session) : doUpkeep(session, current);
}
