import { html } from "hono/html";
import { BASE_RATE } from "../../../forecasting/baseRate.js";
import { pageForecasts } from "../../../forecasting/forecasts.js";
import { type Content, calibrationChart, type Html } from "../../../operator/reports/chart.js";
import {
  describeProspect,
  FEW_FORECASTS,
  type ForecasterReport,
  reportForecasters,
} from "../../../operator/reports/forecasts.js";
import { day, figure, percent } from "../format.js";
import { marketLink } from "../links.js";
import { badge, empty, facts, paged, panel, table } from "../parts.js";
import type { PageContent, PageRequest } from "../request.js";

export async function forecasts(request: PageRequest): Promise<PageContent> {
  const { store, settings } = request;
  const page = await pageForecasts(store, { page: request.page(), size: 50 });
  const list = table(page.rows, {
    key: ({ id }) => `forecast-${id}`,
    none: "It has made no forecast yet.",
    columns: [
      ["Question", (row) => marketLink(request, row), "wide"],
      ["By", ({ forecaster }) => forecaster],
      ["Made", ({ at }) => day(at)],
      ["Its chance", ({ probability }) => percent(probability), "number"],
      ["Market’s", ({ price }) => percent(price), "number"],
      ["Answer", ({ result }) => badge(result ?? "open")],
    ],
  });
  return {
    title: "Forecasts",
    lead: "Each is scored against the market’s price, whether or not it was bet on.",
    body: [
      page.number === 1 && panel("Calibration", viewAll(await reportForecasters(store, settings))),
      panel("Newest first", paged(request, page, list), "Chances are of Yes."),
    ],
  };
}

function viewAll(all: ForecasterReport[]): Content {
  const scored = all.filter(({ resolved }) => resolved > 0);
  return scored.length > 0
    ? scored.map(viewCalibration)
    : empty("This appears once a market that it forecast has its final answer.");
}

function viewCalibration(calibration: ForecasterReport): Html {
  const { name, resolved, brier, marketBrier, trust, bins } = calibration;
  const [low, high] = calibration.interval ?? [-1, 1];
  const finding =
    high < 0 ? "Better than the market" : low > 0 ? "Worse than the market" : "No clear difference";
  // A few outcomes that happen to agree give an interval of no width.
  const isShort = resolved < FEW_FORECASTS || high - low === 2;
  const plot = calibrationChart([
    { kind: "ours", name: "Its forecasts", bins: bins.ours },
    { kind: "theirs", name: "The market", bins: bins.market },
  ]);
  return html`<article class="split">${plot}<div><p class="finding">${isShort ? "Too few to tell" : finding}</p>
    ${facts(
      [
        ["Forecaster", name],
        [name === BASE_RATE ? "Replayed on past markets" : "Resolved", figure(resolved)],
        ["Its Brier score", brier?.toFixed(3)],
        ["The market’s", marketBrier?.toFixed(3)],
        !isShort && ["Difference, 95%", `${low.toFixed(3)} to ${high.toFixed(3)}`],
        ["Trust earned", trust > 0 ? percent(trust) : describeProspect(calibration)],
      ],
      "books",
    )}
    <p class="quiet">Across is the chance given, and up is how often it happened. A larger dot holds more forecasts. A lower Brier score is better.</p></div></article>`;
}
