import { type LoopResult, runLoop } from "../engine/loop.js";
import type { Registry } from "../engine/registry.js";
import { describeError } from "../errors.js";
import { getSettledBets } from "../markets/positions.js";
import { searchMarkets } from "../markets/search.js";
import { toView } from "../markets/vet.js";
import { getPrompt } from "../memory/prompt.js";
import { composeSystemPrompt } from "../memory/systemPrompt.js";
import { writeBriefing } from "./briefing.js";
import { chooseBrains } from "./chooseBrains.js";
import { getTrackRecords } from "./forecasting.js";
import type { Life } from "./life.js";
import { lastThoughtAt } from "./novelty.js";
import type { Session } from "./session.js";
import { toStatus } from "./status.js";
import { surveyMarkets } from "./survey.js";
import type { Standing } from "./vitals.js";
import type { Recorder } from "./wakings.js";

/** What the parts of one waking share. */
export type Stage = {
  session: Session;
  recorder: Recorder;
  registry: Registry;
  task: string | undefined;
  signal: AbortSignal | undefined;
  /** By `performance.now()`. */
  endsAt: number;
};

/** Briefs a brain that the agent can afford, and lets it call Functions until it is done. */
export async function think(
  life: Life,
  stage: Stage,
  standing: Standing,
): Promise<Omit<LoopResult, "usage">> {
  const { settings, store } = life;
  const { session, recorder, registry, task, signal } = stage;
  const { omen, thinker, news } = session;
  const { account } = standing;

  const markets = await searchMarkets(omen, { head: account.head }).catch((error) => {
    omen.notice(`Markets could not be read. ${describeError(error)}`);
    return undefined;
  });
  const status = await toStatus(life, standing);
  const agenda = await surveyMarkets(life, { markets: markets ?? [], account, thinker });
  const { steps, ...brains } = chooseBrains(life, { tier: status.tier, task, agenda, thinker });
  thinker.name = brains.brain.model ?? brains.brain.name;

  const briefing = life.scrub(
    writeBriefing({
      ...{ status, settings, task, news, agenda },
      settled: await getSettledBets(store, { since: (await lastThoughtAt(omen)) + 1 }),
      records: await getTrackRecords(life, thinker),
      markets: markets?.map((market) => toView(market, settings)),
    }),
  );
  await recorder.update({ briefing, brain: brains.brain.name });
  life.emit({ type: "waking", id: recorder.id, brain: brains.brain.name, briefing });

  const seconds = Math.max(0, Math.ceil((stage.endsAt - performance.now()) / 1000));
  const { usage: _, ...ending } = await runLoop({
    ...{ ...brains, registry, briefing, signal },
    system: async () => composeSystemPrompt({ own: (await getPrompt(store)).text }),
    budget: { steps, tokens: settings.MAX_TOKENS, seconds },
    async onEvent(event) {
      if (event.type === "step") await recorder.step(event.step);
      life.emit(event);
    },
  });
  return ending;
}
