import { join, posix } from 'node:path';
import { attempt } from '../project/attempt.ts';
import { NATIVE_HOSTS, type NativeHost } from '../schema/atlante.ts';
import { type Diagnostic, warning } from '../schema/diagnostic.ts';
import type { FileContent } from '../schema/files.ts';
import { isWithin, normalizePath } from '../schema/safe-path.ts';
import type { Collector } from './collector.ts';
import { CONVENTIONS, OPENCODE_CONFIGS } from './conventions.ts';
import { listSkillFolders, parseConfig } from './opencode-config.ts';

const LIKELY_FOLDERS = [
  ...new Set([...NATIVE_HOSTS.flatMap((host) => CONVENTIONS[host].skills), '.claude/skill', 'skills']),
];

/** Warns of each skill that the host will not load from where it lies. With `search`, also those outside the harness. */
export function checkSkills(
  collector: Collector,
  host: NativeHost,
  files: FileContent[],
  search: boolean,
): Diagnostic[] {
  const others = search ? LIKELY_FOLDERS.flatMap((folder) => collector.find(folder)) : [];
  const paths = [...new Set([...files, ...others].map(({ path }) => path))].filter(looksLikeSkill);
  const configs = files.filter(({ path }) => host === 'opencode' && OPENCODE_CONFIGS.includes(path));
  const named = configs.flatMap((file) => listSkillFolders(attempt([], () => parseConfig(file)))).map(normalizePath);
  const loaded = paths.filter((path) => isRead(host, path) || named.some((folder) => isWithin(folder, path)));
  const [home] = CONVENTIONS[host].skills;
  return paths
    .filter((path) => !loaded.some((skill) => nameOf(skill) === nameOf(path) || isWithin(posix.dirname(skill), path)))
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

/** OpenCode looks at any depth; Claude Code only in the folders right below its own. */
function isRead(host: NativeHost, path: string): boolean {
  const parent = posix.dirname(posix.dirname(path));
  const isInPlace = (folder: string): boolean => (host === 'opencode' ? isWithin(folder, parent) : folder === parent);
  const { skills, nested } = CONVENTIONS[host];
  const isNested = skills.some((folder) => nested.includes(folder) && parent.endsWith(`/${folder}`));
  return posix.basename(path) === 'SKILL.md' && (isNested || skills.some(isInPlace));
}

function nameOf(path: string): string {
  return /\/skill\.md$/i.test(path) ? posix.basename(posix.dirname(path)) : posix.basename(path, '.md');
}
