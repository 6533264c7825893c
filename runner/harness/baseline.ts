import { listPrefixes } from '../project/disk.ts';
import { suggestNear } from '../project/near.ts';
import type { Project, Scenario } from '../project/types.ts';
import { isNativeHost, type NativeHost } from '../schema/atlante.ts';
import { type Diagnostic, error, warning } from '../schema/diagnostic.ts';
import { isWithin } from '../schema/safe-path.ts';
import type { LoadedHarness } from './assemble.ts';
import { CONVENTIONS, listShadows } from './conventions.ts';
import { findPlace, isHarnessPath } from './paths.ts';

/** What can be told of each trial's starting files before any setup runs: clashes, and checks of absent paths. */
export function checkBaselines(
  project: Project,
  scenarios: Scenario[],
  loaded: LoadedHarness,
  host: string,
): Diagnostic[] {
  const harness = loaded.harness.files.map(({ path }) => path);
  return scenarios.flatMap((scenario) => {
    const isCommit = typeof scenario.task.fixture !== 'string';
    const fixture = scenario.fixtureFiles.filter((path) => !isCommit || !isHarnessPath(project, host, path));
    return [
      ...(isCommit ? [] : checkClashes(scenario, harness, loaded.built)),
      ...(isNativeHost(host) ? checkShadows(scenario, host, fixture, harness) : []),
      ...checkUnchangedPaths(scenario, [...fixture, ...harness]),
    ];
  });
}

function checkClashes({ fixtureFiles, locate }: Scenario, harness: string[], built: string[]): Diagnostic[] {
  const files = new Set(fixtureFiles);
  const at = locate(['task', 'fixture']);
  return harness.flatMap((path) => {
    const clash =
      listPrefixes(path).find((prefix) => files.has(prefix)) ?? fixtureFiles.find((file) => isWithin(path, file));
    if (clash === undefined) return [];
    const next = 'Remove it from the fixture, or rename it.';
    if (clash === path && !built.includes(path)) {
      const message = `The harness's ${path} takes the place of the fixture's.`;
      return [warning('fixture-file-replaced', message, { at, next })];
    }
    return [error('fixture-collision', `The fixture's ${clash} collides with the harness's ${path}.`, { at, next })];
  });
}

function checkShadows({ locate }: Scenario, host: NativeHost, fixture: string[], harness: string[]): Diagnostic[] {
  const own = new Set(fixture.filter((path) => path.endsWith('.md') && !harness.includes(path)));
  return harness.flatMap((path) => {
    const where = findPlace(path, CONVENTIONS[host].fallbacks);
    const [shadow] = where ? listShadows(host, where.folder, where.place, own) : [];
    if (shadow === undefined) return [];
    const message = `The fixture's ${shadow} keeps ${host} from reading the harness's ${path}.`;
    const details = { at: locate(['task', 'fixture']), next: 'Remove it from the fixture, or rename it.' };
    return [warning('instructions-not-read', message, details)];
  });
}

function checkUnchangedPaths({ task, checks, locate }: Scenario, baseline: string[]): Diagnostic[] {
  if (task.setup?.length) return [];
  return checks.flatMap((check, i) => {
    if (check.type !== 'file-unchanged') return [];
    if (baseline.some((path) => isWithin(check.path.normalize(), path.normalize()))) return [];
    const near = suggestNear(check.path, baseline);
    const next = near ?? 'To require that it stays absent, use "file-absent".';
    const message = `"${check.path}" is in neither the fixture nor the harness, so "file-unchanged" would prove nothing.`;
    return [error('path-not-in-baseline', message, { at: locate(['checks', i, 'path']), next })];
  });
}
