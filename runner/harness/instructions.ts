import { join, posix } from 'node:path';
import type { Diagnostic } from '../common/diagnostic.ts';
import { warning } from '../common/diagnostic.ts';
import { inspect } from '../disk/disk.ts';
import { findHostFiles, HOST_NAMES } from '../hosts/registry.ts';
import type { Match } from '../project/walk.ts';
import type { FileContent } from '../schema/files.ts';
import type { Collector } from './collector.ts';
import { findPlace, isForeign } from './paths.ts';
import { listDeclaredPaths } from './settings.ts';

/** Adds the instructions that the host reads in any folder, and subfolders' rules and skills. Returns all but skills. */
export function addInstructions(collector: Collector, host: string): FileContent[] {
  const { instructions, nested, rules } = findHostFiles(host);
  const hostFolders = instructions.map((name) => posix.dirname(name));
  const skip = (folder: string): boolean => isForeign(folder) && findPlace(folder, hostFolders)?.place === undefined;
  const all = collector.find('**', skip);

  const found = all.flatMap((match) => {
    const path = spellAsHost(collector, match, instructions);
    const where = findPlace(path, instructions);
    return where && path.endsWith(where.place) ? [{ ...match, path, ...where }] : [];
  });
  const present = new Set(found.map(({ path }) => path).filter((path) => !collector.isExcluded(path)));
  const read = found.filter(({ folder, place }) => listShadows(host, folder, place, present).length === 0);
  const inner = all.filter(({ path }) => findPlace(path, nested)?.folder);
  const texts = collector.add([...read, ...inner.filter(({ path }) => findPlace(path, rules))]);
  collector.add(inner);
  return texts;
}

/** The host asks the disk for `CLAUDE.md`, so it gets `claude.md` only where the disk ignores case. */
function spellAsHost(collector: Collector, { path }: Match, instructions: string[]): string {
  const name = instructions.find((other) => other.toLowerCase() === posix.basename(path).toLowerCase());
  const proper = name && posix.join(posix.dirname(path), name);
  if (!proper || proper === path) return path;
  if (inspect(join(collector.root, proper))) return proper;
  // Deeper down, an agents.md is more likely a page of the documentation.
  if (proper === name) {
    const details = { at: { file: join(collector.root, path) }, next: `Rename it to ${name}.` };
    const message = `${path} is not read: the host looks for ${name}, and file names are case-sensitive on this disk.`;
    collector.diagnostics.push(warning('instructions-not-read', message, details));
  }
  return path;
}

/** The paths among `present` that keep the host from reading the instructions `name` of `folder`. */
export function listShadows(host: string, folder: string, name: string, present: Set<string>): string[] {
  const { instructions, fallbacks, rootDecides } = findHostFiles(host);
  const preferred = fallbacks.includes(name) ? instructions.filter((other) => !fallbacks.includes(other)) : [];
  const paths = [...preferred.map((other) => posix.join(folder, other)), ...(rootDecides ? preferred : [])];
  return paths.filter((path) => present.has(path));
}

/** Warns when the host reads no instructions, though there are some for another. With `search`, also outside the harness. */
export function checkInstructions(
  collector: Collector,
  host: string,
  files: FileContent[],
  search: boolean,
): Diagnostic[] {
  const { instructions } = findHostFiles(host);
  const read = [...instructions, ...listDeclaredPaths(files, host, 'instructions')];
  const [home] = instructions;
  if (!home || files.some(({ path }) => read.includes(path))) return [];
  const others = HOST_NAMES.flatMap((name) => findHostFiles(name).instructions).filter((path) => !read.includes(path));
  const unread = others.find(
    (path) =>
      files.some((file) => file.path === path) ||
      (search && !collector.isExcluded(path) && inspect(join(collector.root, path))),
  );
  const details = {
    at: { file: join(collector.root, unread ?? '') },
    next: `Link it as ${home}: ln -s ${unread} ${home}`,
  };
  return unread ? [warning('instructions-not-read', `${unread} is not read: ${host} reads ${home}.`, details)] : [];
}
