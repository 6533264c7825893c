import type { PackEval } from '../atlante/schema.ts';
import type { Diagnostic } from '../common/diagnostic.ts';
import type { Scenario } from '../project/types.ts';
import type { FileContent } from '../schema/files.ts';

export interface PackPrompt {
  kind: 'agent' | 'skill' | 'command' | 'style';
  id: string;
  /** Its file in the pack, if it is one. */
  path?: string;
  /** Both are absent when it cannot be rendered from the pack alone, and `problem` then says why. */
  description?: string;
  text?: string;
  problem?: string;
  /** Trialbook's built-in templates worded its headings and introductions. */
  builtIn?: boolean;
  /** Only the user can start it. */
  manual?: boolean;
}

export interface PackContent {
  /** Absent when the root preset has none, or an invalid one. */
  eval?: PackEval;
  /** Those of the root preset: agents, then skills, each by id. */
  prompts: PackPrompt[];
  sourceFingerprint: string;
  /** Of a plugin or a repository of skills: what a trial on that host would get of it. */
  listHarness?(host: string): FileContent[];
  /** The valid ones, by name. */
  scenarios: Scenario[];
  /** What is wrong with the pack. Messages and places hold absolute paths. */
  diagnostics: Diagnostic[];
}
