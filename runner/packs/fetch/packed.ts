// A thread loads this module again, so it imports little.
import type { Manifest } from '../manifest.ts';
import { callInThread } from './thread.ts';

/** A pattern of `files` that would have npm search outside the pack. It could ship nothing from there. */
const LEAVES_PACK = /\.\.|\/\/|[{,]\//;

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
  return callInThread(new URL('./packed.ts', import.meta.url), walkTree, tree, signal);
}

/** @public The thread calls it by name. */
export async function walkTree(tree: object): Promise<string[]> {
  const { default: packlist } = await import('npm-packlist');
  return packlist(tree as Parameters<typeof packlist>[0]);
}
