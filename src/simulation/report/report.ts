import { html } from "hono/html";
import { calibrationChart, type Html } from "../../operator/reports/chart.js";
import { toBins } from "../../operator/reports/forecasts.js";
import { showXdai } from "../../utils/amounts.js";
import type { Strategy } from "../baselines.js";
import type { LifetimeTrace } from "../runLifetime.js";
import type { Simulation } from "../simulate.js";
import { drawNetWorth, writePage } from "./page.js";
import { nameWinner, summarise } from "./summarise.js";

const ABOUT: Record<Strategy, string> = {
  agent: "Your agent, as configured. A forecaster has to earn its stakes with its record.",
  hold: "Never bets, and keeps its money in savings if those are on.",
  "always-no": "Puts 2% of its starting balance on No in every market.",
  "raw-kelly": "Pays for every forecast, believes it, and stakes full Kelly.",
};

export function writeReport({ about, model, lives }: Simulation): string {
  const results = lives.map(({ result }) => result);
  const seeds = [...new Set(results.map(({ seed }) => seed))];
  const strategies = [...new Set(results.map(({ strategy }) => strategy))];
  const [, ...rows] = summarise(results);
  const facts = [
    about,
    seeds.length > 1
      ? `Seeds ${seeds[0]} to ${seeds.at(-1)}; figures are medians.`
      : `Seed ${seeds[0]}.`,
    model &&
      `${model.name} really cost ${showXdai(model.cost)} USD, of at most ${showXdai(model.maxCost)}.`,
  ];
  const curves = lives.map(({ result, curve }) => {
    const peers = results
      .filter(({ strategy }) => strategy === result.strategy)
      .sort((a, b) => Number(a.endNetWorth - b.endNetWorth));
    // An even number of seeds has two in the middle.
    const isMiddle = Math.abs(peers.indexOf(result) - (peers.length - 1) / 2) < 1;
    return { kind: `${result.strategy}${isMiddle ? "" : " faint"}`, points: curve };
  });
  const toRow = ([name, ...cells]: string[]) =>
    html`<tr><th scope="row">${name}</th>${cells.map((it) => html`<td class="number">${it}</td>`)}</tr>`;
  return writePage(
    "Simulated lifetimes",
    html`<p class="finding">${nameWinner(results)}</p><p>${facts.filter(Boolean).join(" ")}</p>
<section class="panel"><h2>Net worth in xDAI, by day</h2>${drawNetWorth(curves, {
      legend: strategies.map((name) => [name, name]),
    })}
<p class="quiet">After gas and thinking, with open positions at what selling would bring. ${explainLines(seeds.length)}</p></section>
<section class="panel"><h2>Side by side, in xDAI</h2>
<table class="matrix"><thead><tr><td></td>${strategies.map((name) => html`<th scope="col" class="number ${name}">${name}</th>`)}</tr></thead>
<tbody>${rows.map(toRow)}</tbody></table></section>
<section class="panel"><h2>The strategies</h2>${strategies.map((name) => html`<p><b class="${name}">${name}:</b> ${ABOUT[name]}</p>`)}
<p class="quiet">All meet the same markets, under the same hard limits.</p></section>
<section class="panel"><h2>Calibration</h2>${drawCalibration(lives)}</section>
<p>A simulation is no promise of profit: on the real chain, other traders compete for the same small pools.</p>`,
  );
}

function explainLines(seeds: number): string {
  if (seeds === 1) return "";
  if (seeds === 2) return "Each line is one seed.";
  return `Each line is one seed, and the ${seeds % 2 ? "one with the middle result is" : "two with the middle results are"} bold.`;
}

function drawCalibration(lives: readonly LifetimeTrace[]): Html {
  const scored = lives.filter(({ forecasts }) => forecasts.length > 0);
  const records = [...new Set(scored.map(({ result }) => result.strategy))].map((name) => ({
    name,
    forecasts: scored.flatMap((it) => (it.result.strategy === name ? it.forecasts : [])),
  }));
  const [longest] = records.toSorted((a, b) => b.forecasts.length - a.forecasts.length);
  if (!longest) return html`<p>No forecast was made.</p>`;
  const plot = calibrationChart([
    ...records.map(({ name, forecasts }) => ({
      kind: name,
      name,
      bins: toBins(forecasts, "probability"),
    })),
    { kind: "theirs", name: "market", bins: toBins(longest.forecasts, "price") },
  ]);
  return html`${plot}<p class="quiet">Across is the chance given, and up is how often it happened. A larger dot holds more forecasts.</p>`;
}
