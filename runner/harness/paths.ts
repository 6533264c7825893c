import { posix } from 'node:path';
import type { Project } from '../project/types.ts';
import { isNativeHost } from '../schema/atlante.ts';
import { matchesGlob } from '../schema/glob.ts';
import { isWithin } from '../schema/safe-path.ts';
import { CONVENTIONS } from './conventions.ts';

/**
 * Whether a harness for this host could occupy a path: `harness.files` covers it, or the host reads it as
 * instructions, agents, skills, hooks or settings. A commit that serves as a fixture loses these files.
 */
export function isHarnessPath(project: Project, host: string, path: string): boolean {
  if (isListed(project, path)) return true;
  if (!isNativeHost(host)) return false;
  const { instructions, rules, agents, skills, optional } = CONVENTIONS[host];
  const places = [...instructions, ...rules, ...agents, ...skills, ...optional.map(([place]) => place)];
  if (places.some((place) => isWithin(place, path))) return true;
  // A subfolder's instructions are replaced only where the defaults gather today's. Otherwise they are the fixture's.
  const isDefault = !project.sources && !project.harnessFiles;
  return isDefault && instructions.includes(posix.basename(path)) && !isForeign(posix.dirname(path));
}

export function isListed({ harnessFiles = [] }: Project, path: string): boolean {
  return harnessFiles.some(({ pattern }) => coversPath(pattern, path));
}

export function coversPath(pattern: string, path: string): boolean {
  return isWithin(pattern, path) || matchesGlob(pattern, path);
}

/** Whether a folder is too deep, or holds tools' output, others' code or test data, for its instructions to count. */
export function isForeign(folder: string): boolean {
  const names = folder.split('/');
  return names.length > 4 || names.some((name) => FOREIGN.test(name));
}

const FOREIGN = /^(\..+|vendor|third_party|dist|build|target|venv|_*fixtures?_*|testdata|evals?|trials)$/;
