import type { NativeHost } from '../schema/atlante.ts';
import type { Diagnostic, Place } from '../schema/diagnostic.ts';
import type { JsonNode } from '../schema/json-node.ts';
import type { ScenarioDocument } from '../schema/scenario.ts';
import type { Resolver } from './resolver.ts';

export interface Budget {
  trials: number;
  timeoutMs: number;
  maxSessions: number;
  maxTokens: number;
  /** Set under the default limit. One that the user wrote counts every token. */
  excludesCacheReads?: boolean;
  maxCostUsd?: number;
}

/** `trialbook.jsonc` over `atlante.jsonc` over the defaults. Flags are applied later. */
export interface EvalSettings {
  host?: string;
  model?: string;
  concurrency: number;
  env: string[];
  budget: Budget;
}

export interface Project {
  /** Absolute, with links resolved. */
  root: string;
  /** The configuration files that were read: one or both. */
  configFiles: string[];
  /** The absolute path of the content folder. */
  content: string;
  eval: EvalSettings;
  /** Command hosts by name. */
  hosts: Map<string, { command: string[] }>;
  site: { title?: string; url?: string; base?: string };
  /** The entries of `packs`, each with the place where it is written. */
  packs: { source: string; at: Place }[];
  /** Set when the project is a pack's own folder. `report` is its `eval.report`. */
  pack?: { name: string; version: string; report?: string };
  warnings: Diagnostic[];
  /** `trialbook.jsonc` over the `eval` of `atlante.jsonc`, as written, with the place of each value. */
  settings: JsonNode;
  /** Absent for a project with no `atlante.jsonc`, which needs no build. */
  sources?: Sources;
  /** `harness.files`; absent when the defaults apply. */
  harnessFiles?: { pattern: string; at: Place }[];
}

/** What a build starts from. */
export interface Sources {
  resolver: Resolver;
  /** `atlante.jsonc` as written. */
  own: JsonNode;
  /** The same over its presets, with its nulls still in it. */
  document: JsonNode;
  /** False when a preset could not be read, so that `document` may lack things. */
  complete: boolean;
  eval?: JsonNode;
  hosts: NativeHost[];
  /** Where OpenCode's files go. */
  outDirs: { agent: string; skill: string };
  pack?: Project['pack'];
}

/** An example outcome: a folder of files to lay over the fixture, or one patch. */
export interface Sample {
  /** `pass-…` or `fail-…`, without `.patch`. */
  name: string;
  expect: 'pass' | 'fail';
  kind: 'folder' | 'patch';
  /** Absolute. */
  path: string;
  /** The absolute path of `<name>.answer.md`, the final answer that goes with it. */
  answer?: string;
}

export interface Scenario extends Omit<ScenarioDocument, '$schema' | 'version'> {
  /** The absolute path of its document. */
  file: string;
  /** What `task.fixture` resolves from: the project's root or the pack's. */
  root: string;
  /** The package that ships it, when it comes through `eval.include`. */
  pack?: string;
  /** The one host that its pack's suite is for, with the place of the `include` entry. */
  packHost?: { name: string; at: Place };
  /** The paths of the fixture's files. For a commit, all that it has below the project root. */
  fixtureFiles: string[];
  /** Sorted by name. */
  samples: Sample[];
  /** The absolute path of its `.hidden` folder, if it has one. */
  hidden?: string;
  /** Where a value of the document is written, such as `['checks', 0, 'path']`. */
  locate(path: (string | number)[]): Place;
}
