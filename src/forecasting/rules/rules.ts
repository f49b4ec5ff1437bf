import { createHash } from "node:crypto";
import type { Selectable } from "kysely";
import { RefusalError } from "../../errors.js";
import { type CodeOrigin, defineSavedCode } from "../../memory/savedCode.js";
import { readAsFunction, unfence } from "../../research/readCode.js";
import type { Tables } from "../../store/schema.js";
import { defineState } from "../../store/state.js";
import type { Store } from "../../store/store.js";
import { DAY } from "../../utils/time.js";
import { runRule } from "./runRule.js";

/** One version of a rule. */
export type StoredRule = Selectable<Tables["rules"]>;

/** The name by which `FORECASTERS` lets all rules earn stakes. */
export const RULES_GROUP = "rules";
export const MAX_ACTIVE_RULES = 5;
const MAX_CODE_CHARS = 2000;
/** For so long after its last use, a rule counts as one that was tried. */
const LATELY = 60 * DAY;
const MAX_TESTS = 2000;

const rules = defineSavedCode<StoredRule>({
  table: "rules",
  noun: "rule",
  maxActive: MAX_ACTIVE_RULES,
});

export const {
  list: listRules,
  listActive: listActiveRules,
  retireByName,
  retire: retireRule,
  update: updateRule,
} = rules;

/** When each code was last tested, by its digest. */
const tests = defineState<[digest: string, at: number][]>("ruleTests", []);

/** Whose record a version's forecasts go on. Nobody else's name can hold a colon and an at sign. */
export function forecasterOf({ name, version }: Pick<StoredRule, "name" | "version">): string {
  return `rule:${name}@${version}`;
}

export function isRule(forecaster: string): boolean {
  return /^rule:[\w-]+@\d+$/.test(forecaster);
}

/** Gives the code as it is stored: one function expression. Throws `RefusalError` if it holds none. */
export async function checkCode(
  given: string,
  { maxChars = MAX_CODE_CHARS, sample = "(market) => market.price < 0.1 ? 0.02 : undefined" } = {},
): Promise<string> {
  const { length } = unfence(given);
  if (length > maxChars)
    throw new RefusalError(`The code has ${length} characters. Cut it to ${maxChars}.`);
  let fault: string | undefined;
  for await (const code of readAsFunction(given)) {
    const result = await runRule(code);
    if (!("fault" in result)) return code;
    fault ??= result.fault;
  }
  throw new RefusalError(
    `The code must be one function expression, such as ${sample}. It ${fault}.`,
  );
}

/** Stores a new version in the place of the active one, unless that has the same code. */
export async function saveRule(
  store: Store,
  { name, code, ...origin }: CodeOrigin & { name: string; code: string },
): Promise<{ rule: StoredRule; isNew: boolean }> {
  if (!/^\w[\w-]{0,39}$/.test(name))
    throw new RefusalError("A rule's name is up to 40 letters, digits, dashes and underscores.");
  const { saved, isNew } = await rules.save(store, { name, code: await checkCode(code) }, origin);
  return { rule: saved, isNew };
}

export async function noteTest(
  store: Store,
  { code, now }: { code: string; now: number },
): Promise<void> {
  const digest = digestOf(code);
  await tests.update(store, (all) => {
    const others = all.filter(([other, at]) => other !== digest && at > now - LATELY);
    return [...others.slice(-MAX_TESTS), [digest, now]];
  });
}

/** The versions that were active lately, and the codes that were tested and not saved. */
export async function countTried(store: Store, { now }: { now: number }): Promise<number> {
  const since = now - LATELY;
  const saved = await rules.listActiveSince(store, since);
  const digests = new Set(saved.map(({ code }) => digestOf(code)));
  const tested = await tests.get(store);
  return saved.length + tested.filter(([digest, at]) => at > since && !digests.has(digest)).length;
}

function digestOf(code: string): string {
  return createHash("sha256").update(code).digest("base64url").slice(0, 12);
}
