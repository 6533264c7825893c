import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { PRESET_NAMES } from '../../atlante/sources/presets.ts';
import { isWithin } from '../../common/safe-path.ts';
import { findRealPath, inspect } from '../../disk/disk.ts';
import { createIgnoreTest, followPath } from '../../git/ignored.ts';
import { type Item, walkFolder } from '../../sandbox/scan.ts';
import { Contents } from '../contents.ts';
import { findKind, parseManifest } from '../manifest.ts';
import type { FetchContext, Fetched } from './context.ts';
import { listPacked } from './packed.ts';

const NEVER_SHIPPED = /(^|\/)(node_modules|\.git|\.trialbook|\.npmrc|\.DS_Store)(\/|$)/;

/** The files of a folder that its users would get. `folder` is a real path. With `isCommit`, git ignores none of them. */
export async function readFolder(
  folder: string,
  { project, limits, signal }: Pick<FetchContext, 'project' | 'limits'> & { signal?: AbortSignal },
  isCommit = false,
): Promise<Omit<Fetched, 'source'>> {
  // A project that lists itself would otherwise store each snapshot in the next. An author's stored runs are no part of a pack.
  const own = [project.content, join(project.root, '.trialbook')].filter((path) => !isWithin(path, folder));
  const contents = new Contents(limits);
  for (const path of await listShipped(folder, isCommit, signal)) {
    const file = findRealPath(join(folder, path)) ?? '';
    const stats = inspect(file);
    if (
      !stats?.isFile() ||
      !isWithin(folder, file) ||
      NEVER_SHIPPED.test(path) ||
      own.some((other) => isWithin(other, file))
    )
      continue;
    contents.reserve(stats.size);
    contents.add({ path, content: readFileSync(file), executable: (stats.mode & 0o100) !== 0 });
  }
  return contents.finish();
}

async function listShipped(folder: string, isCommit: boolean, signal?: AbortSignal): Promise<string[]> {
  const file = join(folder, 'package.json');
  const marks = ['.claude-plugin/*.json', '{,*/,skills/*/,skills/*/*/,.claude/skills/*/,.agents/skills/*/}SKILL.md'];
  const isWhole =
    !PRESET_NAMES.some((preset) => inspect(join(folder, preset))) &&
    findKind(globSync(marks, { cwd: folder, dot: true })) !== undefined;
  if (!isWhole)
    return listPacked(folder, parseManifest(inspect(file)?.isFile() ? readFileSync(file) : undefined), signal);
  // A plugin or a repository of skills is used as a whole folder, with its links, whatever npm would take of it.
  const isIgnored = isCommit ? () => false : createIgnoreTest(folder);
  const list = (base: string): Item[] => [
    ...walkFolder(join(folder, base), (path) => NEVER_SHIPPED.test(path) || isIgnored(join(base, path))),
  ];
  return list('').flatMap(({ path, kind }) => {
    if (kind !== 'link') return path;
    const target = followPath(folder, path);
    if (!target || target.startsWith('..') || NEVER_SHIPPED.test(target) || isIgnored(target)) return [];
    return inspect(join(folder, target))?.isDirectory()
      ? list(target).flatMap((item) => (item.kind === 'file' ? `${path}/${item.path}` : []))
      : path;
  });
}
