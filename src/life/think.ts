import { type LoopResult, runLoop } from "../engine/loop.js";
import type { Registry } from "../engine/registry.js";
import type { Judge } from "../engine/verification.js";
import { describeError } from "../errors.js";
import { getSettledBets } from "../markets/positions.js";
import { searchMarkets } from "../markets/search.js";
import { toView } from "../markets/vet.js";
import { getOpenGoal } from "../memory/goals.js";
import { getPrompt } from "../memory/prompt.js";
import { composeSystemPrompt } from "../memory/systemPrompt.js";
import { writeBriefing } from "./briefing.js";
import { chooseBrains } from "./chooseBrains.js";
import { getTrackRecords } from "./forecasting.js";
import { judgeGoal, judgeTask } from "./judging.js";
import type { Life } from "./life.js";
import { lastThoughtAt } from "./novelty.js";
import { takePromptNews } from "./probation.js";
import { getProfile } from "./profiles.js";
import type { Session } from "./session.js";
import { toStatus } from "./status.js";
import { surveyMarkets } from "./survey.js";
import type { Standing } from "./vitals.js";
import { getFunctionRecords, type Recorder } from "./wakings.js";

/** What the parts of one waking share. */
export type Stage = {
  session: Session;
  recorder: Recorder;
  registry: Registry;
  task: string | undefined;
  verify: boolean | Judge | undefined;
  signal: AbortSignal | undefined;
  /** By `performance.now()`. */
  endsAt: number;
};

/** Briefs a brain that the agent can afford, and lets it call Functions until it is done. */
export async function think(
  life: Life,
  stage: Stage,
  standing: Standing,
): Promise<Omit<LoopResult, "usage"> & { hasSeen: boolean }> {
  const { settings, store } = life;
  const { session, recorder, registry, task, signal } = stage;
  const { omen, thinker, news } = session;
  const { account } = standing;

  thinker.sdaiRate = account.sdaiRate;

  const markets = await searchMarkets(omen, { head: account.head }).catch((error) => {
    omen.notice(`Markets could not be read. ${describeError(error)}`);
    return undefined;
  });
  const status = await toStatus(life, standing);
  const agenda = await surveyMarkets(life, { markets: markets ?? [], account, thinker });
  const { steps, ...brains } = chooseBrains(life, { tier: status.tier, task, agenda, thinker });
  thinker.name = brains.brain.model ?? brains.brain.name;

  const timeLeft = () => Math.max(0, Math.ceil((stage.endsAt - performance.now()) / 1000));
  const verdict = await judgeGoal(life, {
    thinker,
    status,
    signal: omen.signal ?? AbortSignal.timeout(timeLeft() * 1000),
  });
  // Rules cannot learn from it, so it waits for a brain that can.
  const rollback =
    brains.brain.name === "reflex" ? undefined : await takePromptNews(store, { keep: true });
  const briefing = life.scrub(
    writeBriefing({
      status,
      settings,
      task,
      agenda,
      news: [rollback, verdict, ...news].filter((line) => line !== undefined),
      goal: await getOpenGoal(store),
      settled: await getSettledBets(store, { since: (await lastThoughtAt(omen)) + 1 }),
      records: await getTrackRecords(life, thinker),
      markets: markets?.map((market) => toView(market, settings)),
    }),
  );
  await recorder.update({ briefing, brain: brains.brain.name, model: brains.brain.model ?? null });
  life.emit({ type: "waking", id: recorder.id, brain: brains.brain.name, briefing });

  const { persona } = getProfile(settings.PROFILE);
  const judge =
    stage.verify === true
      ? judgeTask(life, { thinker, tier: status.tier, task: task ?? "" })
      : stage.verify || undefined;
  const { usage: _, ...ending } = await runLoop({
    ...brains,
    registry,
    briefing,
    signal,
    async system() {
      const { version, text } = await getPrompt(store);
      await recorder.runOn(version);
      return composeSystemPrompt({ persona, own: text });
    },
    adaptation: {
      threshold: settings.PRECISION_THRESHOLD,
      seed: recorder.id,
      records: await getFunctionRecords(store),
    },
    verify: judge && { judge, attempts: settings.VERIFY_ATTEMPTS },
    budget: { steps, tokens: settings.MAX_TOKENS, seconds: timeLeft() },
    async onEvent(event) {
      if (event.type === "step") await recorder.step(event.step);
      if (event.type === "adaptation" || event.type === "verdict") await recorder.event(event);
      life.emit(event);
    },
  });
  // A fallback's steps do not count: what the chosen brain never saw is still news next time.
  const hasSeen =
    ending.brain === brains.brain.name ? ending.steps.length > 0 : thinker.usage.llmCalls > 0;
  if (rollback && hasSeen) await takePromptNews(store);
  return { ...ending, hasSeen };
}
