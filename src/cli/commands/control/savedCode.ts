import type { FunctionView, RuleView } from "../../../context.js";
import { RefusalError } from "../../../errors.js";
import { RULES_GROUP } from "../../../forecasting/rules/rules.js";
import { readOwnReport } from "../../../operator/reports/openReports.js";
import { latestVersions, reportRules } from "../../../operator/reports/rules.js";
import { reportSavedFunctions } from "../../../operator/reports/savedFunctions.js";
import { getGroups } from "../../../trading/panel.js";
import { showXdai } from "../../../utils/amounts.js";
import { count } from "../../../utils/pluralise.js";
import { type Invocation, printReport, readAgentSettings } from "../../invocation.js";
import type { Screen } from "../../output.js";
import { clip, indent, sections } from "../../views/layout.js";
import { withAgent } from "../../withAgent.js";

export async function listRules(cli: Invocation): Promise<void> {
  const settings = await readAgentSettings(cli);
  const all = (await readOwnReport(settings, reportRules)) ?? [];
  printReport(cli, latestVersions(all), (rules, screen) => {
    if (rules.length === 0) return "This agent has written no rule yet.";
    return sections(
      ...rules.map((it) => viewRule({ ...it, code: clip(it.code, screen.width - 4) }, screen)),
      !getGroups(settings).includes(RULES_GROUP) &&
        `Rules are scored, but earn no stake until FORECASTERS names "${RULES_GROUP}".`,
    );
  });
}

export async function showRule(cli: Invocation, name: string): Promise<void> {
  const all = await readOwnReport(await readAgentSettings(cli), reportRules);
  const none = `No rule is named "${name}". \`tardigrade rules\` lists them.`;
  printReport(cli, findVersions(all, { name, none }), (rule, screen) =>
    sections(...[rule, ...rule.earlier].map((it) => viewRule(it, screen))),
  );
}

export async function showFunction(cli: Invocation, name: string): Promise<void> {
  const all = await readOwnReport(await readAgentSettings(cli), reportSavedFunctions);
  const none = `The agent has written no Function named "${name}". \`tardigrade functions\` marks its own.`;
  cli.output.print(findVersions(all, { name, none }), (saved, screen) =>
    sections(...[saved, ...saved.earlier].map((it) => viewFunction(it, screen))),
  );
}

export async function retireRule(cli: Invocation, name: string): Promise<void> {
  await withAgent(cli, ({ rules }) => rules.retire(name));
  cli.output.print({ name, active: false }, (it) => `Retired ${it.name}. Its open bets stand.`);
}

export async function retireFunction(cli: Invocation, name: string): Promise<void> {
  await withAgent(cli, ({ functions }) => functions.retire(name));
  cli.output.print({ name, active: false }, (it) => `Retired ${it.name}, and stopped its timers.`);
}

function findVersions<T extends RuleView | FunctionView>(
  all: T[] = [],
  { name, none }: { name: string; none: string },
): T & { earlier: T[] } {
  const versions = all.filter((it) => it.name === name);
  const [latest, ...earlier] = versions.sort((a, b) => b.version - a.version);
  if (!latest) throw new RefusalError(none);
  return { ...latest, earlier };
}

function viewRule(rule: RuleView, screen: Screen): string {
  const { resolved, pending, brier, marketBrier, bets, openBets, profit } = rule;
  const scores = resolved
    ? ` Brier ${brier?.toFixed(3)}, the market's ${marketBrier?.toFixed(3)}.`
    : "";
  const record = `${resolved} resolved, ${pending} pending.${scores} ${count(bets - openBets, "settled bet")}, profit ${showXdai(profit)} xDAI${openBets ? `, and ${openBets} open` : ""}.`;
  return viewCode(rule, record, screen);
}

function viewFunction(saved: FunctionView, screen: Screen): string {
  const { description, example, calls, failures, failure } = saved;
  const record = `${count(calls, "call")}, ${failures} failed${failure ? `, last with ${JSON.stringify(failure)}` : ""}.`;
  return viewCode(saved, `${JSON.stringify(description)}, as in ${example}\n  ${record}`, screen);
}

function viewCode(saved: RuleView | FunctionView, about: string, { paint }: Screen): string {
  const active = "trust" in saved ? `active, trust ${saved.trust}` : "active";
  const standing = saved.active ? active : `retired, because ${saved.reason}`;
  const title = `${paint("bold", saved.name)}, version ${saved.version}: ${standing}`;
  // The bar keeps a line of its code from posing as one of ours.
  return `${title}\n  ${about}\n${indent(saved.code, "  | ")}`;
}
