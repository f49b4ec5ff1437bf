import { showXdai } from "../amounts.js";
import { exploreAllowance } from "../economy/stakes.js";
import { findMarket } from "../markets/findMarket.js";
import type { Omen } from "../markets/omen.js";
import { readMarket } from "../markets/readMarkets.js";
import type { Facts } from "../wallet/guard.js";
import type { Allowance, Payment } from "../wallet/payment.js";
import { checkDrawdown } from "./alerts.js";
import type { Life } from "./life.js";
import type { Thinker } from "./meter.js";
import { earnedOn, getOpinions, setTable } from "./staking.js";

/** The bounds on a stake that come from the books and the record, which the wallet cannot see. */
export async function getAllowance(
  life: Life,
  {
    payment,
    facts,
    omen,
    thinker,
  }: { payment: Payment; facts: Facts; omen: Omen; thinker: Thinker },
): Promise<Allowance> {
  const { settings, store } = life;
  const buy = payment.steps.find((step) => step.type === "buy");
  if (!buy && payment.purpose !== "call") return { caps: [], earned: 0n };
  if (await checkDrawdown(life, facts.account)) {
    const limit = `is refused, because net worth fell past MAX_DRAWDOWN (${settings.MAX_DRAWDOWN}) and the operator has yet to resume`;
    return { caps: [{ limit, most: 0n }], earned: 0n };
  }
  if (!buy || facts.payer !== "brain") return { caps: [], earned: 0n };

  const market = await readMarket(omen, {
    market: await findMarket(omen, buy.market),
    block: facts.account.head.number,
  });
  const opinions =
    (await getOpinions(life, { markets: [market], thinker })).get(market.address) ?? [];
  const outcome = buy.index === market.yesIndex ? "yes" : "no";
  const earned = earnedOn(await setTable(life, { market, facts, account: facts.account }), {
    opinions,
    outcome,
  });
  const explore = await exploreAllowance(store, { facts, share: settings.EXPLORE_SHARE });
  const limit = `is more than your record has earned here (${showXdai(earned)}) plus what is left today of EXPLORE_SHARE (${showXdai(explore)})`;
  return { caps: [{ limit, most: earned + explore }], earned };
}
