import { join, relative } from 'node:path';
import { error, suggestNear, warning } from '../common/diagnostic.ts';
import { isGlob } from '../common/glob.ts';
import { isWithin } from '../common/safe-path.ts';
import { inspect, listAlternatives, listPrefixes } from '../disk/disk.ts';
import { findRepositoryRoot } from '../git/ignored.ts';
import { findHostFiles, HOST_NAMES } from '../hosts/registry.ts';
import type { Project } from '../project/types.ts';
import type { Collector } from './collector.ts';
import { addImports } from './imports.ts';
import { addInstructions } from './instructions.ts';
import { coversPath, listReadPlaces } from './paths.ts';
import { addDeclared, listDeclaredPaths } from './settings.ts';

/** Adds what `harness.files` lists. With `lenient`, an entry may match nothing, as in an older commit. */
export function addListed(collector: Collector, entries: NonNullable<Project['harnessFiles']>, lenient = false): void {
  for (const entry of entries) {
    const { pattern, at } = entry;
    const matches = collector.find(pattern);
    collector.add(matches, entry);
    if (matches.length > 0 || lenient) continue;
    const near = suggestNear(pattern, listAlternatives(collector.root, pattern));
    const next = near ?? 'Create it, or remove the entry. Paths are relative to the project root.';
    const report = isGlob(pattern) ? warning : error;
    collector.diagnostics.push(report('harness-file-not-found', `No file matches "${pattern}".`, { at, next }));
  }
}

/** Adds what the host would read in the project: instructions with their imports, rules, agents and whole skills. */
export function addConventional(collector: Collector, host: string): void {
  const { rules, agents, skills, settings } = findHostFiles(host);
  const texts = [...addInstructions(collector, host), ...collector.add(rules.flatMap((path) => collector.find(path)))];
  collector.add([...(agents?.folders ?? []), ...skills].flatMap((path) => collector.find(path)));
  addImports(collector, texts);
  if (settings) addDeclared(collector, settings);
}

/** Drops the listed files that the host would read in a trial and not in the project, unless its settings name them. */
export function dropUnread(collector: Collector, host: string): void {
  for (const path of findHostFiles(host).unread.filter((unread) => collector.files.has(unread))) {
    const isNamed = listDeclaredPaths([...collector.files.values()], host, 'instructions').some((name) =>
      coversPath(name, path),
    );
    if (!isNamed) collector.leaveOut(path, `${path}: ${host} does not read it`);
  }
}

/** What the project has for its hosts that is not in this harness, each with the reason. */
export function listLeftOut(collector: Collector, host: string, paths: string[], isDefault: boolean): string[] {
  const { instructions, optional } = findHostFiles(host);
  const read = listReadPlaces(host);
  const others = HOST_NAMES.flatMap(listReadPlaces);
  const unread = [...findHostFiles(host).unread, ...others.filter((path) => !read.includes(path))];
  const preferred = instructions.find((path) => paths.includes(path)) ?? instructions[0];
  const unlisted = isDefault ? `${host} reads ${preferred} instead` : 'harness.files does not list it';
  const reasons = [
    ...read.map((path) => [path, unlisted]),
    ...optional.map(([path, what]) => [path, `${what} are used only when harness.files lists them`]),
    ...(isDefault ? unread.map((path) => [path, `${host} does not read it`]) : []),
  ];
  const lines = reasons.flatMap(([place = '', reason]) => {
    const missing = collector
      .find(place)
      .flatMap(({ path }) => (paths.includes(path) || collector.excluded.has(path) ? [] : [path]));
    const isWhole = missing.length > 1 && !paths.some((path) => isWithin(place, path));
    return (isWhole ? [`${place}/`] : missing).map((path) => `${path}: ${reason}`);
  });
  return [...new Set([...lines, ...listAbove(collector.root, instructions), ...collector.leftOut])];
}

/** A host also reads the instructions of the folders between the project and the root of its repository. */
function listAbove(root: string, instructions: string[]): string[] {
  const steps = listPrefixes(relative(findRepositoryRoot(root) ?? root, root)).filter(Boolean);
  return steps
    .flatMap((_, up) => instructions.map((name) => '../'.repeat(up + 1) + name))
    .flatMap((path) => (inspect(join(root, path)) ? `${path}: it lies above the project's folder` : []));
}
