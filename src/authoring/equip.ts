import type { Context } from "../context.js";
import type { Equip } from "../engine/register.js";
import type { Runtime } from "../runtime.js";
import { getOwnSettings, type Settings } from "../settings/load.js";
import { findDeclaration } from "../settings/ownSettings.js";
import { defineState } from "../store/state.js";
import { createState, type StateEntries } from "./functionState.js";

type Equipment = Pick<Runtime, "settings"> & Partial<Pick<Runtime, "store" | "scrub">>;

/** Gives each Function its own settings, and with a `store` its own state. */
export function equip({ settings, store, scrub = String }: Equipment): Equip {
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
  { store, scrub }: Pick<Runtime, "store" | "scrub">,
  key: `${"function" | "forecaster"}:${string}`,
): Context["state"] {
  const row = defineState<StateEntries>(key);
  return createState(scrub, { read: () => row.get(store), write: (it) => row.set(store, it) });
}
