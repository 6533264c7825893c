import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { PRESET_NAMES } from '../../atlante/sources/presets.ts';
import { type LoadedHarness, renderHarnessAt } from '../../harness/load.ts';
import type { Listing } from '../../project/commit.ts';
import type { Project } from '../../project/types.ts';
import { type Checkout, LINK } from '../../sandbox/checkout.ts';

/**
 * The harness of a commit, for which only the files that it is made of are checked out. Which those are shows only in
 * loading it: a configuration lists a file, and that imports another. So every file starts out empty, and those that
 * were read are filled in until a load reads no empty one.
 */
export async function loadHarnessAt(
  project: Project,
  host: string,
  { files }: Listing,
  checkout: Checkout,
): Promise<LoadedHarness> {
  const empty = new Map(files.map((file) => [file.path, file]));
  for (const folder of new Set(files.map(({ path }) => dirname(path)))) {
    mkdirSync(join(checkout.folder, folder), { recursive: true });
  }
  for (const path of empty.keys()) writeFileSync(join(checkout.folder, path), '');

  // A build looks into packages and manifests without saying so.
  const isBuilt = PRESET_NAMES.some((name) => empty.has(name));
  const isBookkeeping = (path: string): boolean => basename(path) === 'package.json' || dirname(path) === '.atlante';
  let wanted = files.filter(({ path, mode }) => mode === LINK || (isBuilt && isBookkeeping(path)));
  while (true) {
    await checkout.write(wanted);
    for (const { path } of wanted) empty.delete(path);
    const reads = new Set<string>();
    const loading = renderHarnessAt(project, checkout.folder, host, reads);
    await Promise.allSettled([loading]);
    wanted = [...reads].flatMap((file) => empty.get(relative(checkout.folder, file)) ?? []);
    if (wanted.length === 0) return loading;
  }
}
