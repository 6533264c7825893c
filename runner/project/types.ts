import type { Sources } from '../atlante/sources/sources.ts';
import type { Diagnostic, Place } from '../common/diagnostic.ts';
import type { JsonNode } from '../document/json-node.ts';
import type { ScenarioDocument } from './scenario-schema.ts';

export interface Budget {
  trials: number;
  timeoutMs: number;
  maxSessions: number;
  maxTokens: number;
  /** Set under the default limit. One that the user wrote counts every token. */
  excludesCacheReads?: boolean;
  maxTurns?: number;
  maxCostUsd?: number;
}

/** `trialbook.jsonc` over `atlante.jsonc` over the defaults. Flags are applied later. */
export interface EvalSettings {
  host?: string;
  model?: string;
  concurrency: number;
  env: string[];
  budget: Budget;
  judge?: { host?: string; model?: string; votes?: number };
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
  pack?: Sources['pack'];
  warnings: Diagnostic[];
  /** `trialbook.jsonc` over the `eval` of `atlante.jsonc`, as written, with the place of each value. */
  settings: JsonNode;
  /** Absent for a project with no `atlante.jsonc`, which needs no build. */
  sources?: Sources;
  /** `harness.files`; absent when the defaults apply. */
  harnessFiles?: { pattern: string; at: Place }[];
}

/** `write` puts one of the sample's files at this point, and `answer` ends a turn. */
export interface Step {
  action: 'shell' | 'skill' | 'read' | 'write' | 'tool' | 'answer';
  value: string;
  /** Of a `tool`. */
  input?: Record<string, unknown>;
  at: Place;
}

/** An example outcome: a folder of files to lay over the fixture, or one patch. */
export interface Sample {
  /** `pass-…` or `fail-…`, without `.patch`. */
  name: string;
  expect: 'pass' | 'fail';
  /** `said` changes no file: it is only an answer or steps. */
  kind: 'folder' | 'patch' | 'said';
  /** Absolute. */
  path: string;
  /** The absolute path of `<name>.answer.md`, the final answer that goes with it. */
  answer?: string;
  /** From `<name>.steps.json`: what the agent does, in order. */
  steps?: Step[];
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
  /** How many of its checks, the last ones, are the project's `eval.checks`. */
  sharedChecks?: number;
  /** The paths of the fixture's files. For a commit, all that it has below the project root. */
  fixtureFiles: string[];
  /** Sorted by name. */
  samples: Sample[];
  /** The absolute path of its `.hidden` folder, if it has one. */
  hidden?: string;
  /** Where a value of the document is written, such as `['checks', 0, 'path']`. */
  locate(path: (string | number)[]): Place;
}
