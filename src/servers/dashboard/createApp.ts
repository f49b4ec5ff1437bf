import { readFile } from "node:fs/promises";
import { type Context, Hono } from "hono";
import { html } from "hono/html";
import { describeError } from "../../errors.js";
import type { Content } from "../../operator/reports/chart.js";
import type { Reports } from "../../operator/reports/openReports.js";
import { formatCommand } from "../../settings/formatCommand.js";
import type { Settings } from "../../settings/load.js";
import { createScrubber } from "../../settings/scrub.js";
import { packagePath } from "../../utils/paths.js";
import { mascot, renderPage } from "./layout.js";
import { bets } from "./pages/bets.js";
import { forecasts } from "./pages/forecasts.js";
import { market } from "./pages/market.js";
import { overview } from "./pages/overview.js";
import { functions, rules } from "./pages/savedCode.js";
import { notes, prompt, promptVersion } from "./pages/texts.js";
import { waking } from "./pages/waking.js";
import { wakings } from "./pages/wakings.js";
import { createPageRequest, type PageContent, type PageRequest } from "./request.js";

/** Any port will do, so that it works through an SSH tunnel. */
const LOOPBACK = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i;

const HEADERS = {
  "Content-Security-Policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "Cross-Origin-Resource-Policy": "same-origin",
  "X-Content-Type-Options": "nosniff",
  "Referrer-Policy": "no-referrer",
  "Cache-Control": "no-store",
};

const ASSETS = {
  "style.css": "text/css",
  "live.js": "text/javascript",
  "icon.svg": "image/svg+xml",
};

const NOT_FOUND = notice(
  "Nothing here",
  html`This store has no such thing. <a href="/">Go to the overview.</a>`,
);

export function createApp(reports: Reports, settings: Settings): Hono {
  const scrub = createScrubber(settings);
  const unborn = notice(
    "No agent here yet",
    html`Run <code>${formatCommand(settings, "run")}</code>, and this page comes to life by itself. If you have, check <code>DATA_DIR</code> or <code>DATABASE_URL</code>.`,
  );
  const app = new Hono();

  app.use(async (context, next) => {
    for (const [name, value] of Object.entries(HEADERS)) context.header(name, value);
    // A page elsewhere can point a name of its own at 127.0.0.1, but cannot change this header.
    if (!LOOPBACK.test(context.req.header("host") ?? ""))
      return context.text("The dashboard answers only to localhost and 127.0.0.1.", 403);
    if (context.req.method !== "GET" && context.req.method !== "HEAD")
      return context.text("The dashboard is read-only.", 405, { Allow: "GET, HEAD" });
    return next();
  });

  for (const [name, type] of Object.entries(ASSETS)) {
    app.get(`/assets/${name}`, async (context) =>
      context.body(await readFile(packagePath("dashboard", name), "utf8"), 200, {
        "Content-Type": `${type}; charset=utf-8`,
      }),
    );
  }

  function route(
    path: string,
    view: (request: PageRequest, id: string) => Promise<PageContent | undefined>,
  ) {
    app.get(path, async (context: Context) => {
      const stores = await reports.list();
      if (stores.length === 0) return context.html(renderPage(unborn));
      const id = context.req.query("agent");
      const store = id ? stores.find(({ agent }) => agent === id) : stores[0];
      if (!store) return context.notFound();
      const request = createPageRequest(new URL(context.req.url), { store, stores, settings });
      const found = await view(request, context.req.param("id") ?? "");
      return context.html(renderPage(found ?? NOT_FOUND, request), found ? 200 : 404);
    });
  }
  route("/", overview);
  route("/bets", bets);
  route("/bets/:id", market);
  route("/forecasts", forecasts);
  route("/rules", rules);
  route("/wakings", wakings);
  route("/wakings/:id{[0-9]{1,9}}", waking);
  route("/functions", functions);
  route("/notes", notes);
  route("/prompt", prompt);
  route("/prompt/:id{[0-9]{1,9}}", promptVersion);

  app.notFound((context) => context.html(renderPage(NOT_FOUND), 404));
  app.onError((error, context) =>
    context.html(renderPage(notice("The store cannot be read", scrub(describeError(error)))), 500),
  );
  return app;
}

function notice(title: string, text: Content): PageContent {
  return {
    title,
    body: html`<div class="notice">${mascot("tun")}<h1>${title}</h1><p>${text}</p></div>`,
  };
}
