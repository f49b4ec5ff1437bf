import type { Forecaster } from "../economy/forecaster.js";
import type { Brain } from "../engine/brain.js";
import type { FunctionClass } from "../engine/function.js";
import type { Search } from "../research/search.js";
import type { Settings } from "../settings.js";
import type { Store } from "../store/store.js";
import type { Signer } from "../wallet/journal.js";
import type { AgentEvent } from "./events.js";

/** The way to a chain, while it is open. */
export type Venue = {
  rpcUrls: readonly string[];
  /** In seconds. Set only where the chain runs on the wall clock. */
  maxHeadAge?: number | undefined;
  close(): Promise<void>;
};

/** Where an agent lives. Local, fork and live differ in this, and in nothing above it. */
export type Habitat = {
  /** Throws when there is no key. */
  getSigner(): Signer;
  /** For anything but `read`, the caller holds the wallet's lease. */
  open(options: { purpose: "read" | "spend" | "wake"; store: Store }): Promise<Venue>;
  /** Throws if the wallet is known to belong to another store. */
  assertHome?(store: Store): Promise<void> | void;
  /** What a fictional world reports of itself. */
  news?: Search | undefined;
  /** Whether the reflex brain shows a bet here, which it may do only with play money. */
  demonstrates: boolean;
};

/** What every part of a living agent is handed. */
export type Life = {
  settings: Settings;
  store: Store;
  /** When `store` is only a copy: the real one, which caps thinking and is charged for it too. */
  billing?: Store | undefined;
  habitat: Habitat;
  functions: readonly FunctionClass[];
  /** Takes the place of the brain that the settings would choose. */
  brain?: Brain | undefined;
  /** Takes the place of the forecaster that the settings would choose. */
  forecaster?: Forecaster | undefined;
  /** Removes secrets. Whatever is stored or sent passes it. */
  scrub(text: string): string;
  emit(event: AgentEvent): void;
};
