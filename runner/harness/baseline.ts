import { join } from 'node:path';
import { type Diagnostic, error, suggestNear, warning } from '../common/diagnostic.ts';
import { isWithin } from '../common/safe-path.ts';
import { inspect, listPrefixes } from '../disk/disk.ts';
import { findHostFiles } from '../hosts/registry.ts';
import { listComparedPaths } from '../project/scenario.ts';
import type { Project, Scenario } from '../project/types.ts';
import { pickLaid } from '../schema/files.ts';
import type { LoadedHarness } from './assemble.ts';
import { listShadows } from './instructions.ts';
import { findExclusion, findPlace, isHarnessPath, usesDefaults } from './paths.ts';

/** What can be told of each trial's starting files before any setup runs: clashes, and checks of absent paths. */
export function checkBaselines(
  project: Project,
  scenarios: Scenario[],
  loaded: LoadedHarness,
  host: string,
): Diagnostic[] {
  const harness = loaded.harness.files.map(({ path }) => path);
  // A marketplace has thousands of files and a thousand scenarios, and few of them share a folder.
  const readTop = (path: string): string => path.split('/', 1).join();
  const byTop = Map.groupBy(loaded.harness.files, ({ path }) => readTop(path));
  return scenarios.flatMap((scenario) => {
    const near = [...new Set(scenario.fixtureFiles.map(readTop))].flatMap((top) => byTop.get(top) ?? []);
    const laid = pickLaid(near, (path) => scenario.fixtureFiles.includes(path)).map(({ path }) => path);
    const isCommit = typeof scenario.task.fixture === 'object';
    const fixture = scenario.fixtureFiles.filter((path) => !isCommit || !isHarnessPath(project, host, path));
    return [
      ...(isCommit ? [] : checkClashes(scenario, laid, loaded.built)),
      ...checkShadows(scenario, host, fixture, harness),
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
      const message = `The harness's ${path} replaces the fixture's file of that name.`;
      return [warning('fixture-file-replaced', message, { at, next })];
    }
    return [error('fixture-collision', `The fixture's ${clash} collides with the harness's ${path}.`, { at, next })];
  });
}

/** Warns of each of the harness's instructions that a file of the fixture keeps the host from reading. */
export function checkShadows({ locate }: Scenario, host: string, fixture: string[], harness: string[]): Diagnostic[] {
  const own = new Set(fixture.filter((path) => path.endsWith('.md') && !harness.includes(path)));
  const { fallbacks } = findHostFiles(host);
  return (own.size > 0 ? harness : []).flatMap((path) => {
    const where = findPlace(path, fallbacks);
    const [shadow] = where ? listShadows(host, where.folder, where.place, own) : [];
    if (shadow === undefined) return [];
    const message = `The fixture's ${shadow} keeps ${host} from reading the harness's ${path}.`;
    const details = { at: locate(['task', 'fixture']), next: 'Remove it from the fixture, or rename it.' };
    return [warning('instructions-not-read', message, details)];
  });
}

function checkUnchangedPaths(scenario: Scenario, baseline: string[]): Diagnostic[] {
  if (scenario.task.setup?.length) return [];
  return listComparedPaths(scenario).flatMap(({ path, at }) => {
    if (baseline.some((item) => isWithin(path.normalize(), item.normalize()))) return [];
    const next = suggestNear(path, baseline) ?? 'To require that it stays absent, use "file-absent".';
    const message = `"${path}" is in neither the fixture nor the harness, so "file-unchanged" would prove nothing.`;
    return [error('path-not-in-baseline', message, { at, next })];
  });
}

/** A plugin is tested without its maintainers' instructions, which a task on the project's own code would be about. */
export function checkOwnInstructions(
  project: Project,
  scenarios: Scenario[],
  { harness }: LoadedHarness,
  host: string,
): Diagnostic[] {
  const { instructions } = findHostFiles(host);
  const task = usesDefaults(project) && scenarios.find((scenario) => typeof scenario.task.fixture === 'object');
  if (!task || harness.files.some(({ path }) => instructions.includes(path))) return [];
  const file = instructions.find((path) => inspect(join(project.root, path)) && !findExclusion(project, path));
  const message = `${task.name} works on this project's code, but trials do not get ${file}, since a plugin's users would not.`;
  const next = `To test it, add to trialbook.jsonc: "harness": { "files": ["${file}"] }`;
  return file ? [warning('instructions-not-read', message, { at: task.locate(['task', 'fixture']), next })] : [];
}
