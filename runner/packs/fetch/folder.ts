import { lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { PRESET_NAMES } from '../../atlante/sources/presets.ts';
import { isWithin } from '../../common/safe-path.ts';
import { inspect } from '../../disk/disk.ts';
import { createIgnoreTest } from '../../git/ignored.ts';
import { Contents } from '../contents.ts';
import type { Manifest } from '../manifest.ts';
import { findKind, parseManifest } from '../manifest.ts';
import type { FetchContext, Fetched } from './context.ts';
import { callInThread } from './thread.ts';

/** A pattern of `files` that would have npm search outside the pack. It could ship nothing from there. */
const LEAVES_PACK = /\.\.|\/\/|[{,]\//;

/** The files of a folder that `npm pack` would ship, were it to run no script. `folder` is a real path. */
export async function readFolder(
  folder: string,
  { project, limits, signal }: Pick<FetchContext, 'project' | 'limits'> & { signal?: AbortSignal },
): Promise<Omit<Fetched, 'source'>> {
  // A project that lists itself would otherwise store each snapshot in the next. An author's stored runs are no part of a pack.
  const own = [project.content, join(project.root, '.trialbook'), join(folder, '.trialbook')].filter(
    (path) => !isWithin(path, folder),
  );
  const contents = new Contents(limits);
  for (const path of await listShipped(folder, signal)) {
    const file = join(folder, path);
    const stats = lstatSync(file);
    if (!stats.isFile() || own.some((other) => isWithin(other, file))) continue;
    contents.reserve(stats.size);
    contents.add({ path, content: readFileSync(file), executable: (stats.mode & 0o100) !== 0 });
  }
  return contents.finish();
}

async function listShipped(folder: string, signal?: AbortSignal): Promise<string[]> {
  const file = join(folder, 'package.json');
  // A plugin or a repository of skills is used as a whole folder, whatever npm would take of it.
  const isWhole =
    !PRESET_NAMES.some((preset) => inspect(join(folder, preset))) &&
    findKind(globSync(['.claude-plugin/*.json', '{,*/,skills/*/,skills/*/*/}SKILL.md'], { cwd: folder, dot: true })) !==
      undefined;
  if (!isWhole)
    return listPacked(folder, parseManifest(inspect(file)?.isFile() ? readFileSync(file) : undefined), signal);
  // npm knows nothing of the rules above the folder, or outside the working tree.
  const isIgnored = createIgnoreTest(folder);
  return (await listPacked(folder, {}, signal)).filter((path) => !isIgnored(path));
}

/** The paths that `npm pack` would take of a folder with this package.json. */
export function listPacked(
  folder: string,
  { name = '', files, main, browser, bin = {} }: Partial<Manifest>,
  signal?: AbortSignal,
): Promise<string[]> {
  const manifest = {
    main,
    browser,
    bin: typeof bin === 'string' ? { [name]: bin } : bin,
    files: files?.filter((pattern) => !LEAVES_PACK.test(pattern)),
  };
  // All that the walker needs of an Arborist tree. Bundled dependencies are no part of a pack.
  const tree = { path: folder, package: manifest, isProjectRoot: true, edgesOut: new Map() };
  return callInThread(new URL('./folder.ts', import.meta.url), walkTree, tree, signal);
}

/** @public The thread calls it by name. */
export async function walkTree(tree: object): Promise<string[]> {
  const { default: packlist } = await import('npm-packlist');
  return packlist(tree as Parameters<typeof packlist>[0]);
}
