import { copyFileSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { PRESET_NAMES } from '../../atlante/sources/presets.ts';
import { inspect, listPrefixes } from '../../disk/disk.ts';
import type { Listing } from '../../git/commit.ts';
import { followPath } from '../../git/ignored.ts';
import { type LoadedHarness, renderHarnessAt } from '../../harness/load.ts';
import type { Project } from '../../project/types.ts';
import { type Checkout, LINK } from '../../sandbox/checkout.ts';

/**
 * The harness of a commit, for which only the files that it is made of are checked out. Which those are shows only in
 * loading it: a configuration lists a file, and that imports another. So every file starts out empty, and those that
 * were read are filled in until a load reads no empty one. No commit has the `ignored` files, so they are today's.
 */
export async function loadHarnessAt(
  project: Project,
  host: string,
  { files }: Listing,
  checkout: Checkout,
  ignored: string[],
): Promise<LoadedHarness> {
  const empty = new Map(files.map((file) => [file.path, file]));
  for (const folder of new Set(files.map(({ path }) => dirname(path)))) {
    mkdirSync(join(checkout.folder, folder), { recursive: true });
  }
  for (const path of empty.keys()) writeFileSync(join(checkout.folder, path), '');

  const untracked = new Set(ignored);
  const isIgnored = (path: string): boolean => untracked.has(path);
  for (const path of ignored) {
    // What the commit has there stands, and so does a file or link that it has on the way.
    if (inspect(join(checkout.folder, path)) || listPrefixes(path).some((prefix) => empty.has(prefix))) continue;
    const [source, copy] = [join(project.root, path), join(checkout.folder, path)];
    mkdirSync(dirname(copy), { recursive: true });
    if (inspect(source)?.isFile()) copyFileSync(source, copy);
    else symlinkSync(relative(dirname(path), followPath(project.root, path)) || '.', copy);
  }

  // A build looks into packages and manifests without saying so.
  const isBuilt = PRESET_NAMES.some((name) => empty.has(name));
  const isBookkeeping = (path: string): boolean => basename(path) === 'package.json' || dirname(path) === '.atlante';
  let wanted = files.filter(({ path, mode }) => mode === LINK || (isBuilt && isBookkeeping(path)));
  while (true) {
    await checkout.write(wanted);
    for (const { path } of wanted) empty.delete(path);
    const reads = new Set<string>();
    const loading = renderHarnessAt(project, checkout.folder, host, { isIgnored, reads });
    await Promise.allSettled([loading]);
    wanted = [...reads].flatMap((file) => empty.get(relative(checkout.folder, file)) ?? []);
    if (wanted.length === 0) return loading;
  }
}
