import { html } from "hono/html";
import { getAddress, isAddress } from "viem";
import type { Excerpt } from "../../../context.js";
import { getForecasts, type StoredForecast } from "../../../forecasting/forecasts.js";
import { toBet } from "../../../ledger/bets.js";
import { listStakedPositions } from "../../../ledger/positions.js";
import { findWaking } from "../../../memory/history/wakings.js";
import { listPromptUsage } from "../../../memory/promptUsage.js";
import type { Content, Html } from "../../../operator/reports/chart.js";
import { getLastStatus } from "../../../operator/reports/lastStatus.js";
import { describeStep } from "../../../operator/reports/moves.js";
import { explainReason, nameReason, reportWhy } from "../../../operator/reports/why.js";
import { findInCatalogue } from "../../../store/catalogue.js";
import { shorten } from "../../../utils/shorten.js";
import { pageAttempts } from "../../../wallet/transactions/journal.js";
import { day, gain, money, percent } from "../format.js";
import { onChain, outsideLink, promptLink, wakingLink } from "../links.js";
import { badge, empty, facts, paged, panel, table } from "../parts.js";
import type { PageContent, PageRequest } from "../request.js";
import { viewTrade } from "./trade.js";

/** What was forecast and paid in one market, each with the waking and prompt behind it. */
export async function market(request: PageRequest, id: string): Promise<PageContent | undefined> {
  if (!isAddress(id, { strict: false })) return undefined;
  const { store } = request;
  const address = getAddress(id);
  const market = await findInCatalogue(store, { address });
  if (!market) return undefined;
  const [position] = await listStakedPositions(store, { market: address });
  const bet = position && toBet(position, await getLastStatus(store));
  const why = await reportWhy(store, { market: address });
  const forecasts = await getForecasts(store, { markets: [address] });
  const transactions = await pageAttempts(store, {
    market: address,
    page: request.page(),
    size: 50,
  });
  const trades = transactions.rows.filter(
    ({ step, status }) => (step === "buy" || step === "sell") && status === "confirmed",
  );
  const prompts = await Promise.all(
    transactions.rows.map((row) => linkPrompt(request, row, "firstTransaction")),
  );

  const payments = table(transactions.rows, {
    key: ({ hash }) => `tx-${hash}`,
    none: "This store has signed nothing for this market.",
    columns: [
      [
        "Step",
        ({ step, hash }) => html`${describeStep(step)}<br>${onChain(request, "tx", hash)}`,
        "wide",
      ],
      ["Status", ({ status }) => badge(status)],
      ["Signed", ({ signedAt }) => day(signedAt)],
      ["Waking", ({ waking }) => wakingLink(request, waking)],
      ["Prompt", (row) => prompts[transactions.rows.indexOf(row)]],
      ["Stake", ({ stake }) => money(BigInt(stake)), "number"],
      ["Gas", ({ gas }) => money(BigInt(gas)), "number"],
    ],
  });
  return {
    title: shorten(market.title, 60),
    heading: market.title,
    lead: html`Closing date ${day(market.closesAt)} · ${onChain(request, "address", address)}`,
    body: [
      bet &&
        facts(
          [
            ["Side", bet.side, badge(bet.verdict)],
            ["Staked", money(bet.staked)],
            bet.isOpen ? ["Value", money(bet.value)] : ["Returned", money(bet.returned)],
            [bet.isOpen ? "Profit so far" : "Profit", gain(bet.profit), "before gas and thinking"],
          ],
          "figures",
        ),
      why.reasons.map((it) =>
        panel(
          "Why no bet",
          html`<p class="prose">${nameReason(it)}: ${request.advise(why.market?.detail ?? explainReason(it))}</p>`,
        ),
      ),
      trades.length > 0 &&
        panel("Who and why", await Promise.all(trades.map((it) => viewTrade(request, it)))),
      panel(
        "Forecast",
        forecasts.length > 0
          ? await Promise.all(forecasts.map((it) => viewForecast(request, it)))
          : empty("No forecast was put on record for this market."),
      ),
      panel("Transactions", paged(request, transactions, payments)),
    ],
  };
}

/** The prompt in force when a row was made, which the agent may have rewritten within the waking. */
async function linkPrompt(
  request: PageRequest,
  { id, waking }: { id: number; waking: number | null },
  mark: "firstForecast" | "firstTransaction",
): Promise<Content> {
  if (waking === null) return "none";
  const usages = await listPromptUsage(request.store, { waking });
  const inForce = usages.findLast((usage) => usage[mark] <= id)?.version;
  return promptLink(request, inForce ?? (await findWaking(request.store, waking))?.promptVersion);
}

async function viewForecast(request: PageRequest, forecast: StoredForecast): Promise<Html> {
  const { probability, price, baseRate, reasoning, result } = forecast;
  const evidence: Excerpt[] = JSON.parse(forecast.evidence);
  const sources = evidence.map(
    ({ title, url, text, date }) =>
      html`<li>${outsideLink(url, title || "Untitled")} <span class="quiet">${date}</span><blockquote>${text}</blockquote></li>`,
  );
  return html`<article class="forecast">${facts([
    ["Chance of Yes", percent(probability)],
    ["Market’s price", percent(price)],
    baseRate !== null && ["Base rate", percent(baseRate)],
    ["Answer", result ?? "open"],
    ["Forecaster", forecast.forecaster],
    ["Cost", money(BigInt(forecast.cost))],
    ["Made", wakingLink(request, forecast.waking), day(forecast.at)],
    ["Prompt", await linkPrompt(request, forecast, "firstForecast")],
  ])}
    ${reasoning && html`<h3>Reasoning</h3><p class="prose">${reasoning}</p>`}
    <h3>Evidence</h3>${sources.length > 0 ? html`<ol class="evidence">${sources}</ol>` : html`<p class="quiet">It cited none.</p>`}</article>`;
}
