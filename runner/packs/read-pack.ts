import { join } from 'node:path';
import { fingerprintPack } from '../atlante/fingerprints.ts';
import { compile } from '../atlante/render/compile.ts';
import { PRESET_NAMES } from '../atlante/sources/presets.ts';
import { Resolver } from '../atlante/sources/resolver.ts';
import { readSources } from '../atlante/sources/sources.ts';
import { collectErrors, dropRepeats } from '../common/collect-errors.ts';
import type { Diagnostic } from '../common/diagnostic.ts';
import { compareText } from '../common/text.ts';
import { findRealPath, inspect } from '../disk/disk.ts';
import { readSuites } from '../project/scenarios.ts';
import { readPackEval } from '../project/suites.ts';
import type { PackContent, PackPrompt } from './pack-content.ts';
import { readPluginPack } from './plugin.ts';

/** Reads an unpacked pack. It runs none of its code, reads nothing outside it, and reports faults without throwing. */
export async function readPack(folder: string, name: string): Promise<PackContent> {
  const root = findRealPath(folder) ?? folder;
  if (!PRESET_NAMES.some((preset) => inspect(join(root, preset)))) return readPluginPack(root, name);
  const diagnostics: Diagnostic[] = [];
  const sources = readSources(new Resolver(root, { sealed: true }), diagnostics);
  const compiled = sources && compile(sources, 'your-project');
  const { prompts = [], absent = [], failed = [] } = compiled ?? {};
  diagnostics.push(...(compiled?.diagnostics ?? []));
  const suite = collectErrors(diagnostics, () => readPackEval(root));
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
