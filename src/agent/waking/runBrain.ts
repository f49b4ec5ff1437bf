import { type LoopResult, runLoop } from "../../engine/loop.js";
import type { Portfolio } from "../../markets/finances.js";
import { getFunctionRecords } from "../../memory/history/functionRecords.js";
import { checkLessons, isLesson, markLessonRead } from "../../memory/lessons.js";
import { dismissNews, listNews } from "../../memory/news.js";
import { getProfile } from "../../memory/profiles.js";
import { getPrompt } from "../../memory/prompt.js";
import { composeSystemPrompt } from "../../memory/systemPrompt.js";
import { markTold } from "../../memory/timers.js";
import { toStatus } from "../../operator/status.js";
import { openPanel } from "../../trading/panel.js";
import { listPaid } from "../../trading/survey.js";
import { grantInSession } from "../context/createContext.js";
import { describeTimers, writeBriefing } from "./briefing.js";
import { chooseBrains, getBrainName } from "./chooseBrains.js";
import { chooseSpare } from "./chooseSpare.js";
import { chooseJudge, judgeGoal } from "./judging.js";
import { openMeter, readOpenMarkets, secondsLeft, type WakingState } from "./waking.js";

/** Briefs a brain that the agent can afford, and lets it call Functions until it is done. */
export async function runBrain(
  waking: WakingState,
  { portfolio, reasonsToLearn }: { portfolio: Portfolio; reasonsToLearn: string[] | undefined },
): Promise<LoopResult & { hasSeen: boolean; wasCapped: boolean }> {
  const { settings, store, extensions, recorder, registry, emit } = waking;
  const { snapshot } = portfolio;
  const now = snapshot.head.time;

  const markets = await readOpenMarkets(waking, snapshot.head);
  const status = await toStatus(waking, portfolio);
  const { tier } = status;
  const caller = { role: "brain", name: getBrainName(waking, tier), waking: recorder.id } as const;
  const meter = openMeter(waking, caller, snapshot.sdaiRate);
  const asker = { caller, meter, panel: await openPanel(waking, { extensions, now }) };
  // Rules cannot learn from news or lessons, so those wait for a brain that can.
  const canLearn = caller.name !== "reflex";
  const records = await getFunctionRecords(store);
  const lessons = registry.functions.map(({ name }) => name).filter(isLesson);
  const { isGrown, fresh } = canLearn
    ? await checkLessons(store, { lessons })
    : { isGrown: false, fresh: [] };
  // Nobody knows what a newborn will need.
  const spare = isGrown
    ? await chooseSpare(waking, { isStudying: Boolean(reasonsToLearn), wanted: fresh })
    : [];
  const hasForecaster = listPaid(asker).length > 0;
  const { steps, ...brains } = chooseBrains(waking, { tier, hasForecaster, meter, spare });

  const verdict = await judgeGoal(waking, { ...asker, status });
  const unread = canLearn ? await listNews(store) : [];
  const timers = canLearn ? await describeTimers(store, now) : [];
  const news = [...unread.map(({ text }) => text), verdict, ...waking.custody.news, ...timers];
  const briefing = await writeBriefing(waking, {
    asker,
    status,
    snapshot,
    markets,
    reasons: reasonsToLearn ?? [],
    lessons: fresh,
    news: news.filter((line) => line !== undefined),
  });
  await recorder.update({ briefing, brain: brains.brain.name, model: brains.brain.model ?? null });
  emit({ type: "waking", id: recorder.id, brain: brains.brain.name, briefing });

  const { persona } = getProfile(settings.PROFILE);
  const judge = chooseJudge(waking, { meter, tier });
  const ending = await runLoop({
    ...brains,
    registry: grantInSession(waking, registry, { caller, meter }),
    briefing,
    signal: waking.signal,
    async system() {
      const { version, text } = await getPrompt(store);
      await recorder.runOn(version);
      return composeSystemPrompt(store, { persona, own: text, isGrown });
    },
    adaptation: { threshold: settings.PRECISION_THRESHOLD, seed: recorder.id, records },
    verify: judge && { judge, attempts: settings.VERIFY_ATTEMPTS },
    budget: { steps, tokens: settings.MAX_TOKENS, seconds: secondsLeft(waking) },
    async onEvent(event) {
      if (event.type === "step") await recorder.step(event.step);
      if (event.type === "step" && event.step.ok && fresh.includes(event.step.function))
        await markLessonRead(store, event.step.function);
      if (event.type === "adaptation" || event.type === "verdict") await recorder.event(event);
      emit(event);
    },
  });
  waking.steps.push(...ending.steps);
  // A fallback's steps do not count: what the chosen brain never saw is still news next time.
  const hasSeen =
    ending.brain === brains.brain.name ? ending.steps.length > 0 : meter.usage.llmCalls > 0;
  if (hasSeen) await dismissNews(store, unread);
  if (hasSeen && canLearn) await markTold(store, { now });
  return { ...ending, hasSeen, wasCapped: meter.wasCapped };
}
