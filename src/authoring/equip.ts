import type { Context } from "../context.js";
import type { Equip } from "../engine/register.js";
import { getOwnSettings, type Settings } from "../settings/load.js";
import { findDeclaration } from "../settings/ownSettings.js";
import { defineState } from "../store/state.js";
import type { Store } from "../store/store.js";
import { createQueue } from "../utils/queue.js";
import { createState, type StateEntries, type StateStorage } from "./functionState.js";

const inTurn = createQueue();

/** Gives each Function its own settings, and with a `store` its own state. */
export function equip({
  settings,
  store,
  scrub = String,
}: {
  settings: Settings;
  store?: Store;
  scrub?: (text: string) => string;
}): Equip {
  return (name, instance) => {
    const { values = {}, problems = [] } = readDeclared(settings, instance) ?? {};
    const state = store && openState({ store, scrub }, `function:${name}`);
    return { parts: { settings: values, state }, problems };
  };
}

/** The settings that a Function or a forecaster declares, if it declares any. */
export function readDeclared(
  settings: Settings,
  owner: object,
): { values: unknown; problems: string[] } | undefined {
  const schema = findDeclaration(owner);
  return schema && getOwnSettings(settings).read(schema);
}

export function openState(
  { store, scrub }: { store: Store; scrub(text: string): string },
  key: `${"function" | "forecaster"}:${string}`,
): Context["state"] {
  const row = defineState<StateEntries>(key);
  const read = async () => (await row.get(store)) ?? [];
  const update: StateStorage["update"] = (change) =>
    inTurn(async () => row.set(store, change(await read())));
  return createState({ read, update }, scrub);
}
