import { html } from "hono/html";
import { isFrozen } from "../../memory/texts.js";
import type { Content, Html } from "../../operator/reports/chart.js";
import { getStops, type Stop } from "../../wallet/stops.js";
import type { PageContent, PageRequest } from "./request.js";

const SECTIONS = {
  "/": "Overview",
  "/bets": "Bets",
  "/forecasts": "Forecasts",
  "/rules": "Rules",
  "/wakings": "Wakings",
  "/functions": "Functions",
  "/prompt": "Prompt",
  "/notes": "Notes",
};

/** The id and the title of each stop's banner. */
const STOPS: Record<Stop["name"], [string, string]> = {
  pause: ["paused", "Paused"],
  drawdown: ["drawdown", "Stopped by losses"],
  "wind-down": ["winding-down", "Winding down"],
  theft: ["theft", "Suspected theft"],
};

/** Control characters, and those that reorder text on screen. */
const UNPRINTABLE = /(?![\t\n\r])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

export async function renderPage(
  { title, heading = title, lead, body }: PageContent,
  request?: PageRequest,
): Promise<string> {
  const page = await html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${title} · Tardigrade</title>
  <link rel="icon" href="/assets/icon.svg">
  <link rel="stylesheet" href="/assets/style.css">
  <script type="module" src="/assets/live.js"></script>
</head>
<body>
  <a class="skip" href="#main">Skip to the content</a>
  <p id="offline" role="status"></p>
  <div id="page">
    <header class="top">
      <a class="brand" href="${request?.to("/") ?? "/"}"><img src="/assets/icon.svg" alt="">Tardigrade</a>
      ${request && navigation(request)}
    </header>
    ${request && [switcher(request), await viewHolds(request)]}
    <main id="main" tabindex="-1">${lead && html`<header class="heading"><h1>${heading}</h1><p>${lead}</p></header>`}${body}</main>
    <footer>Read-only. Amounts are in xDAI, and dates in UTC by the chain’s clock.</footer>
  </div>
</body>
</html>`;
  return `${page}`.replace(UNPRINTABLE, "\ufffd");
}

function navigation({ to, path, store: { name, network } }: PageRequest): Html {
  const links = Object.entries(SECTIONS).map(
    ([href, label]) =>
      html`<a href="${to(href)}" aria-current="${href === sectionOf(path) ? "page" : "false"}">${label}</a>`,
  );
  const isReal = network === "gnosis";
  return html`<nav aria-label="Sections">${links}</nav>
    <p class="who"><b>${name}</b> <span class="badge ${isReal && "warn"}">${network} · ${isReal ? "real" : "play"} money</span></p>`;
}

/** A bet or a waking is one agent's, so it leads to the same section of another. */
function switcher({ to, path, store, stores }: PageRequest): Content {
  const links = stores.map(
    ({ agent, name, network }) =>
      html`<a href="${to(sectionOf(path), { agent })}" aria-current="${`${agent === store.agent}`}">${name} <span class="quiet">${network}</span></a>`,
  );
  return stores.length > 1 && html`<nav id="agents" aria-label="Agents">${links}</nav>`;
}

async function viewHolds({ store, command }: PageRequest): Promise<Content> {
  const stops = await getStops(store);
  return [
    stops.map(({ name, reason, command: lift }) => {
      const [id, title] = STOPS[name];
      return html`<p class="held" id="${id}"><b>${title}.</b> ${reason} ${command(lift.replace("tardigrade ", ""))} lifts that.</p>`;
    }),
    (await isFrozen(store)) &&
      html`<p class="held" id="frozen"><b>Frozen.</b> It cannot change its prompt, notes or rules until ${command("prompt unfreeze")}.</p>`,
  ];
}

function sectionOf(path: string): string {
  return `/${path.split("/")[1]}`;
}

/** It walks while awake, and dries into a tun, as its namesake does, when times are hard. */
export function mascot(mood: "awake" | "resting" | "tun"): Html {
  const legs = [38, 62, 86, 108].map(
    (x) => html`<path class="leg" d="M${x} 66v20q0 7 7 7t7-7v-20M${x + 3} 93l-1 5m5-5v6m4-6l1 5"/>`,
  );
  const shape =
    mood === "tun"
      ? html`<rect class="skin" x="40" y="30" width="80" height="64" rx="30"/>
        <path d="M60 33q-9 29 0 58M74 30q-7 32 0 64M88 30q-5 32 0 64M101 58q4 4 9 0"/>`
      : html`<g>${legs}</g>
        <path class="skin" d="M18 56q-2-26 24-31q12-11 26-6q14-7 27 1q15-3 24 8q22 3 24 22l8 1v11l-9 1q-6 15-26 14q-38 7-74 0q-22 0-24-21z"/>
        <path d="M42 25q-7 20-2 38M68 19q-5 22-2 46M95 20q2 22-1 44"/>
        ${mood === "awake" ? html`<circle cx="125" cy="47" r="3"/>` : html`<path d="M120 47q5 5 10 0"/>`}`;
  return html`<svg class="mascot ${mood}" viewBox="8 6 152 100" aria-hidden="true">${shape}</svg>`;
}
