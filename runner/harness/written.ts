import { listAlternatives } from '../project/disk.ts';
import { suggestNear } from '../project/near.ts';
import type { Project } from '../project/types.ts';
import type { NativeHost } from '../schema/atlante.ts';
import { error, warning } from '../schema/diagnostic.ts';
import { isGlob } from '../schema/glob.ts';
import { isWithin } from '../schema/safe-path.ts';
import type { Collector } from './collector.ts';
import { CONVENTIONS } from './conventions.ts';
import { addImports } from './imports.ts';
import { addInstructions } from './instructions.ts';
import { addOpenCodeRules, listNamedInstructions } from './opencode-config.ts';
import { coversPath } from './paths.ts';

/** Adds what `harness.files` lists. With `lenient`, an entry may match nothing, as in an older commit. */
export function addListed(collector: Collector, entries: NonNullable<Project['harnessFiles']>, lenient = false): void {
  for (const entry of entries) {
    const { pattern, at } = entry;
    const matches = collector.find(pattern);
    collector.add(matches, entry);
    if (matches.length > 0 || lenient) continue;
    const near = suggestNear(pattern, listAlternatives(collector.root, pattern));
    const next = near ?? 'Create it, or remove the entry. It counts from the project root.';
    const report = isGlob(pattern) ? warning : error;
    collector.diagnostics.push(report('harness-file-not-found', `No file matches "${pattern}".`, { at, next }));
  }
}

/** Adds what the host would read in the project: instructions with their imports, rules, agents and whole skills. */
export function addConventional(collector: Collector, host: NativeHost): void {
  const { rules, agents, skills } = CONVENTIONS[host];
  const texts = [...addInstructions(collector, host), ...collector.add(rules.flatMap((path) => collector.find(path)))];
  collector.add([...agents, ...skills].flatMap((path) => collector.find(path)));
  addImports(collector, texts);
  if (host === 'opencode') addOpenCodeRules(collector);
}

/** Drops the listed files that the host would read in a trial and not in the project, unless its settings name them. */
export function dropUnread(collector: Collector, host: NativeHost): void {
  for (const path of CONVENTIONS[host].unread.filter((unread) => collector.files.has(unread))) {
    const isNamed = listNamedInstructions([...collector.files.values()]).some((name) => coversPath(name, path));
    if (!isNamed) collector.leaveOut(path, `${path}: ${host} does not read it`);
  }
}

/** What the project has for its hosts that is not in this harness, each with the reason. */
export function listLeftOut(collector: Collector, host: NativeHost, paths: string[], isDefault: boolean): string[] {
  const { instructions, rules, agents, skills, optional } = CONVENTIONS[host];
  const other = CONVENTIONS[host === 'opencode' ? 'claude-code' : 'opencode'];
  const read = [...instructions, ...rules, ...agents, ...skills];
  const others = [...other.instructions, ...other.rules, ...other.agents, ...other.skills];
  const unread = [...CONVENTIONS[host].unread, ...others.filter((path) => !read.includes(path))];
  const preferred = instructions.find((path) => paths.includes(path)) ?? instructions[0];
  const unlisted = isDefault ? `${host} reads ${preferred} instead` : 'harness.files does not list it';
  const reasons = [
    ...read.map((path) => [path, unlisted]),
    ...optional.map(([path, what]) => [path, `${what} count only when harness.files lists them`]),
    ...(isDefault ? unread.map((path) => [path, `${host} does not read it`]) : []),
  ];
  const lines = reasons.flatMap(([place = '', reason]) => {
    const missing = collector
      .find(place)
      .flatMap(({ path }) => (paths.includes(path) || collector.excluded.has(path) ? [] : [path]));
    const isWhole = missing.length > 1 && !paths.some((path) => isWithin(place, path));
    return (isWhole ? [`${place}/`] : missing).map((path) => `${path}: ${reason}`);
  });
  return [...new Set([...lines, ...collector.leftOut])];
}
