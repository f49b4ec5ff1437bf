import type { Brain } from "../engine/brain.js";
import { type Agent, assembleAgent } from "../life/agent.js";
import type { AgentEvent } from "../life/events.js";
import type { Life } from "../life/life.js";
import { type Functions, selectFunctions } from "../life/selectFunctions.js";
import { createScrubber } from "../secrets.js";
import type { Settings } from "../settings.js";
import { locateStore, openAgentStore } from "./agentStore.js";
import { chooseHabitat } from "./habitats.js";
import { addOwnFunctions } from "./loadFunctions.js";

export type AgentOptions = {
  settings: Settings;
  /** Those in `FUNCTIONS_DIR` are added at the first `wake`, `call`, `schedule` or `connect`. */
  functions: Functions;
  /** Default: the model in the settings, or the reflex brain when they have none. */
  brain?: Brain | undefined;
  onEvent?: ((event: AgentEvent) => void) | undefined;
  /**
   * Works on a copy of the store and a throwaway fork, both gone at `close`. Nothing is signed with
   * the wallet's key, and only the cost of thinking is stored. Default false.
   */
  dryRun?: boolean | undefined;
};

export async function createAgent({
  settings,
  functions,
  brain,
  onEvent,
  dryRun = false,
}: AgentOptions): Promise<Agent> {
  const classes = selectFunctions({ settings, functions });
  const location = locateStore(settings);
  const emit = onEvent ?? (() => {});
  const habitat = chooseHabitat(settings, { notice: (text) => emit({ type: "notice", text }) });
  const store = await openAgentStore(settings, { location, address: habitat.address });
  const scrub = createScrubber(settings);
  let life: Life = { settings, store, habitat, brain, functions: classes, scrub, emit };
  try {
    if (dryRun) life = await (await import("./rehearse.js")).rehearse(life);
    return loadOnUse(await assembleAgent(life, { location }), { life, functions });
  } catch (error) {
    await life.store.close();
    throw error;
  }
}

/** Someone's own code runs only once a Function is needed, so it cannot get in the way of a pause. */
function loadOnUse(agent: Agent, { life, functions }: { life: Life; functions: Functions }): Agent {
  const { settings } = life;
  if (!settings.FUNCTIONS_DIR) return agent;
  let loading: Promise<Functions> | undefined;

  function loaded<args extends unknown[], result>(method: (...args: args) => Promise<result>) {
    return async (...args: args) => {
      loading ??= addOwnFunctions({ settings, functions }).catch((error) => {
        loading = undefined;
        throw error;
      });
      life.functions = selectFunctions({ settings, functions: await loading });
      return method(...args);
    };
  }
  return {
    ...agent,
    wake: loaded(agent.wake),
    call: loaded(agent.call),
    schedule: loaded(agent.schedule),
    connect: loaded(agent.connect),
  };
}
