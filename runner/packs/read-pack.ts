import { fingerprintPack } from '../atlante/fingerprints.ts';
import { compile } from '../atlante/render/compile.ts';
import type { Identity } from '../atlante/render/prompt.ts';
import type { PackEval } from '../atlante/schema.ts';
import { Resolver } from '../atlante/sources/resolver.ts';
import { readSources } from '../atlante/sources/sources.ts';
import { attempt, dropRepeats } from '../common/attempt.ts';
import type { Diagnostic } from '../common/diagnostic.ts';
import { findRealPath } from '../common/disk.ts';
import { compareText } from '../common/text.ts';
import { readSuites } from '../project/scenarios.ts';
import { readPackEval } from '../project/suites.ts';
import type { Scenario } from '../project/types.ts';

export interface PackPrompt extends Identity {
  /** Both are absent when it cannot be rendered from the pack alone, and `problem` then says why. */
  description?: string;
  text?: string;
  problem?: string;
  /** Trialbook's built-in templates worded its headings and introductions. */
  builtIn?: boolean;
}

export interface PackContent {
  /** Absent when the root preset has none, or an invalid one. */
  eval?: PackEval;
  /** Those of the root preset: agents, then skills, each by id. */
  prompts: PackPrompt[];
  sourceFingerprint: string;
  /** The valid ones, by name. */
  scenarios: Scenario[];
  /** What is wrong with the pack. Messages and places hold absolute paths. */
  diagnostics: Diagnostic[];
}

/** Reads an unpacked pack. It runs none of its code, reads nothing outside it, and reports faults without throwing. */
export async function readPack(folder: string, name: string): Promise<PackContent> {
  const root = findRealPath(folder) ?? folder;
  const diagnostics: Diagnostic[] = [];
  const sources = readSources(new Resolver(root, { sealed: true }), diagnostics);
  const compiled = sources && compile(sources, 'your-project');
  const { prompts = [], absent = [], failed = [] } = compiled ?? {};
  diagnostics.push(...(compiled?.diagnostics ?? []));
  const suite = attempt(diagnostics, () => readPackEval(root));
  const scenarios = suite ? await readSuites([{ root, glob: suite.glob, pack: name }], diagnostics) : [];
  const all: PackPrompt[] = [
    ...prompts.map(({ input: _input, ...prompt }) => prompt),
    ...absent.flatMap(({ fault, ...identity }) => (fault ? [{ ...identity, problem: fault.message }] : [])),
    ...failed.map(({ faults, ...identity }) => ({ ...identity, problem: faults[0]?.message })),
  ];
  return {
    eval: suite?.settings,
    prompts: all.sort((a, b) => compareText(a.kind, b.kind) || compareText(a.id, b.id)),
    sourceFingerprint: fingerprintPack(root),
    scenarios,
    diagnostics: dropRepeats(diagnostics),
  };
}
