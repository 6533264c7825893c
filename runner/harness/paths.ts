import { posix } from 'node:path';
import { matchesGlob } from '../common/glob.ts';
import { isWithin, normalizePath } from '../common/safe-path.ts';
import { listPrefixes } from '../disk/disk.ts';
import { findNode, itemsOf } from '../document/json-node.ts';
import { findHostFiles, HOST_NAMES } from '../hosts/registry.ts';
import { nameKind } from '../project/host.ts';
import type { Project } from '../project/types.ts';
import { wasUnknownToVersion1 } from '../store/versions/v1.ts';

/**
 * Whether a harness for this host could occupy a path: `harness.files` covers it, or the host reads it as
 * instructions, agents, skills, hooks or settings. A commit that serves as a fixture loses these files.
 */
export function isHarnessPath(project: Project, name: string, path: string): boolean {
  const host = nameKind(project, name);
  if (isListed(project, path)) return true;
  const { instructions } = findHostFiles(host);
  if (listPlaces(host).some((place) => isWithin(place, path))) return true;
  // Where the disk ignores case, the host reads claude.md too.
  if (instructions.some((file) => file.toLowerCase() === path.toLowerCase())) return true;
  return findOwner(project, name, path) !== undefined;
}

/** The folder whose instructions a path is among. They are replaced only where the defaults gather today's. */
export function findOwner(project: Project, name: string, path: string): string | undefined {
  const { instructions, nested } = findHostFiles(nameKind(project, name));
  return usesDefaults(project) ? findPlace(path, [...instructions, ...nested])?.folder : undefined;
}

/** What the first release took out of a commit, which the fingerprints of its runs depend on. */
export function wasHarnessPath(project: Project, host: string, path: string): boolean {
  return isListed(project, path) || (!wasUnknownToVersion1(path) && isHarnessPath(project, host, path));
}

/** Whether one of the host's places, or an entry of `harness.files`, lies in this folder. */
export function holdsHarness(project: Project, host: string, folder: string): boolean {
  const { harnessFiles = [] } = project;
  const places = [...harnessFiles.map(({ pattern }) => pattern), ...listPlaces(nameKind(project, host))];
  return places.some((place) => isWithin(folder, place));
}

/** Which of `places` a path lies at, counting from the root or from a subfolder whose instructions count. */
export function findPlace(path: string, places: string[]): { folder: string; place: string } | undefined {
  for (const place of places) {
    const start = `/${path}/`.indexOf(`/${place}/`);
    const folder = path.slice(0, Math.max(0, start - 1));
    if (start >= 0 && !isForeign(folder)) return { folder, place };
  }
  return undefined;
}

/** The `evals` folder of a skill that holds this path. It has the skill's own tests, with their answers. */
export function findEvalsFolder(path: string, isSkill: (folder: string) => boolean): string | undefined {
  const folders = path.includes('evals/') ? listPrefixes(posix.dirname(path)) : [];
  return folders.find((folder) => posix.basename(folder) === 'evals' && isSkill(posix.dirname(folder)));
}

export function usesDefaults({ sources, harnessFiles }: Project): boolean {
  return !sources && !harnessFiles;
}

/** The entry of `harness.exclude` that covers a path. */
export function findExclusion({ settings }: Project, path: string): string | undefined {
  const patterns = itemsOf(findNode(settings, ['harness', 'exclude'])).map(({ value }) => normalizePath(String(value)));
  return patterns.find((pattern) => matchesGlob(`${pattern}/**`, path));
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
  return names.length > DEEPEST || names.some((name) => FOREIGN.test(name)) || OUTPUT.test(folder);
}

const DEEPEST = 10;
const FOREIGN = /^(\..+|vendor|third_party|venv|_*fixtures?_*|testdata)$/;

/** Among a project's sources or packages, such a name is that of one more. */
const OUTPUT =
  /(^|(?<!\b(src|internal|pkg|cmd|packages|apps|crates|libs|services))\/)(dist|build|target|evals?|trials)(\/|$)/;

/** Where a host looks unasked. */
export function listReadPlaces(host: string): string[] {
  const { instructions, rules, agents, skills } = findHostFiles(host);
  return [...instructions, ...rules, ...(agents?.folders ?? []), ...skills];
}

function listPlaces(host: string): string[] {
  const { optional, unread } = findHostFiles(host);
  return [...listReadPlaces(host), ...unread, ...optional.map(([place]) => place)];
}

/** Whether some host reads a path as its own. */
export function isHostPath(path: string): boolean {
  const places = HOST_NAMES.flatMap((host) => findHostFiles(host).own);
  return places.some((place) => isWithin(place, path) || (place.endsWith('.md') && posix.basename(path) === place));
}

/** Whether some host would start a file at this path, or what it declares, in a project at any depth. */
export function isProgramPath(path: string): boolean {
  if (/\.(md|txt)$/i.test(path)) return false;
  const places = HOST_NAMES.flatMap((host) => findHostFiles(host).optional).filter(([, , runs]) => runs);
  return [...places.map(([place]) => place), 'hooks/hooks.json'].some((place) => `/${path}/`.includes(`/${place}/`));
}
