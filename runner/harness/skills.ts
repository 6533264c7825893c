import { join, posix } from 'node:path';
import { type Diagnostic, warning } from '../common/diagnostic.ts';
import { isWithin } from '../common/safe-path.ts';
import { listPrefixes } from '../disk/disk.ts';
import { findHostFiles, HOST_NAMES } from '../hosts/registry.ts';
import type { FileContent } from '../schema/files.ts';
import type { Collector } from './collector.ts';
import { listDeclaredPaths } from './settings.ts';

const LIKELY_FOLDERS = [
  ...new Set(HOST_NAMES.map(findHostFiles).flatMap(({ skills, misplacedSkills }) => [...skills, ...misplacedSkills])),
  'skills',
];

/** Warns of each skill that the host will not load from where it lies. With `search`, also those outside the harness. */
export function checkSkills(collector: Collector, host: string, files: FileContent[], search: boolean): Diagnostic[] {
  if (findHostFiles(host).skills.length === 0) return [];
  const others = search ? LIKELY_FOLDERS.flatMap((folder) => collector.find(folder)) : [];
  const paths = [...new Set([...files, ...others].map(({ path }) => path))].filter(
    (path) => looksLikeSkill(path) && !collector.excluded.has(path),
  );
  const named = listDeclaredPaths(files, host, 'skills');
  const loaded = paths.filter((path) => isRead(host, path) || named.some((folder) => isWithin(folder, path)));
  const [home] = findHostFiles(host).skills;
  const [names, folders] = [new Set(loaded.map(nameOf)), new Set(loaded.map((path) => posix.dirname(path)))];
  return paths
    .filter((path) => !names.has(nameOf(path)) && !listPrefixes(path).some((folder) => folders.has(folder)))
    .map((path) =>
      warning('skill-not-loaded', `The skill "${nameOf(path)}" is not loaded: ${host} does not read ${path}.`, {
        at: { file: join(collector.root, path) },
        next: `It belongs at ${home}/${nameOf(path)}/SKILL.md.`,
      }),
    );
}

/** A `SKILL.md` in any letter case, or a Markdown file that lies loose in a folder of skills. */
function looksLikeSkill(path: string): boolean {
  const isLoose = path.startsWith('.') && LIKELY_FOLDERS.includes(posix.dirname(path)) && !/\/readme\.md$/i.test(path);
  return /\/skill\.md$/i.test(path) || (isLoose && path.endsWith('.md'));
}

function isRead(host: string, path: string): boolean {
  const parent = posix.dirname(posix.dirname(path));
  const { skills, nested, deepSkills, plugins } = findHostFiles(host);
  if (plugins && isWithin(plugins, path)) return true;
  const isInPlace = (folder: string): boolean => (deepSkills ? isWithin(folder, parent) : folder === parent);
  const isNested = skills.some((folder) => nested.includes(folder) && parent.endsWith(`/${folder}`));
  return posix.basename(path) === 'SKILL.md' && (isNested || skills.some(isInPlace));
}

function nameOf(path: string): string {
  return /\/skill\.md$/i.test(path) ? posix.basename(posix.dirname(path)) : posix.basename(path, '.md');
}
