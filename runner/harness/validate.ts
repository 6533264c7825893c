import { checkMaterialized } from '../atlante/build/built.ts';
import { isNativeHost } from '../atlante/hosts.ts';
import { compile } from '../atlante/render/compile.ts';
import { Resolver } from '../atlante/sources/resolver.ts';
import { dropRepeats, hasErrors } from '../common/collect-errors.ts';
import type { Diagnostic } from '../common/diagnostic.ts';
import { HOST_NAMES } from '../hosts/registry.ts';
import { nameKind } from '../project/host.ts';
import { checkIgnoredSamples } from '../project/ignored.ts';
import { findRoot, inspectProject } from '../project/load.ts';
import { listPlacedChecks } from '../project/placed-checks.ts';
import { readSuites } from '../project/scenarios.ts';
import { listSuites } from '../project/suites.ts';
import type { Project, Scenario } from '../project/types.ts';
import { checkAgents } from './agents.ts';
import type { LoadedHarness } from './assemble.ts';
import { checkBaselines, checkOwnInstructions } from './baseline.ts';
import { checkFixesInHarness } from './fix.ts';
import { checkLostImports } from './imports.ts';
import { previewHarness } from './load.ts';
import { findMistakes } from './mistakes.ts';
import { checkHooks } from './plugins/hooks.ts';
import { BROKEN_PLUGIN } from './plugins/manifest.ts';
import { checkTestedSkills } from './tested-skills.ts';

/** After a mistake under one of these keys, comparing scenarios with the harness would only repeat it. */
const SHAPES_HARNESS = /^\/(agent|skill|host|option|extend|harness|eval\/host)/;

/** Checks configuration, harness and scenarios, going on past each mistake. It needs no build and writes nothing. */
export async function validateProject(path?: string): Promise<{ project: Project; diagnostics: Diagnostic[] }> {
  const { project, diagnostics } = inspectProject(new Resolver(findRoot(path)));
  const { sources } = project;
  // Without all of its presets the harness would seem to lack things that it has.
  const compiled = sources?.complete ? compile(sources) : undefined;
  const doubts = diagnostics.filter(({ at }) => !at?.pointer || SHAPES_HARNESS.test(at.pointer));
  const isHarnessKnown = !hasErrors([...doubts, ...(compiled?.diagnostics ?? [])]);
  diagnostics.push(...(compiled?.diagnostics ?? []));
  const scenarios = await readSuites(listSuites(project, diagnostics), diagnostics, project.content);

  const samples = scenarios.flatMap((scenario) => (scenario.pack ? [] : scenario.samples.map((sample) => sample.path)));
  diagnostics.push(...checkIgnoredSamples(project.root, [...new Set(samples)]));
  const { host } = project.eval;
  if (sources && compiled?.prompts.length && isNativeHost(host)) diagnostics.push(...checkMaterialized(sources, host));
  const checks = (host ? [host] : (sources?.hosts ?? HOST_NAMES)).map(async (name) => {
    const loaded = previewHarness(project, name, compiled);
    // A run goes on without a broken plugin, but its author must hear of it.
    const own = loaded.warnings.map(
      (item): Diagnostic => (item.code === BROKEN_PLUGIN ? { ...item, severity: 'error' } : item),
    );
    if (!isHarnessKnown) return own;
    return [...own, ...(await checkScenarios(project, scenarios, loaded, name))];
  });
  const findings = await Promise.all(checks);
  // With no host chosen yet, the project need only suit one.
  const countErrors = (list: Diagnostic[]): number => list.filter(({ severity }) => severity === 'error').length;
  const [best = []] = findings.sort((a, b) => countErrors(a) - countErrors(b) || a.length - b.length);
  return { project, diagnostics: dropRepeats([...diagnostics, ...best]) };
}

/** What is wrong between the scenarios and one host's harness. */
export async function checkScenarios(
  project: Project,
  scenarios: Scenario[],
  loaded: LoadedHarness,
  name: string,
): Promise<Diagnostic[]> {
  const host = nameKind(project, name);
  return [
    ...checkAgents(scenarios, loaded, host),
    ...checkBaselines(project, scenarios, loaded, host),
    ...checkOwnInstructions(project, scenarios, loaded, host),
    ...dropRepeats(checkHooks(scenarios, loaded.harness.files, host)),
    ...findMistakes(scenarios, loaded.harness.files, host),
    ...checkFixesInHarness(scenarios, loaded.harness.files),
    ...checkLostImports(project, scenarios, loaded.harness.files, host),
    ...checkTestedSkills(scenarios, loaded.harness.files),
    ...(await checkSources(project, scenarios, loaded)),
  ];
}

/** A pack's rules quote the pack's own files. */
async function checkSources(
  { root }: Project,
  scenarios: Scenario[],
  { harness }: LoadedHarness,
): Promise<Diagnostic[]> {
  const checks = listPlacedChecks(scenarios.filter(({ pack }) => !pack)).filter(({ check }) => check.source);
  if (checks.length === 0) return [];
  // It brings the Markdown parser, which is slow to load.
  const { readRuleSources } = await import('./sources.ts');
  return readRuleSources(root, harness.files, checks).warnings;
}
