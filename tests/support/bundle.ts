import { hash } from 'node:crypto';
import { existsSync, readFileSync, renameSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { globSync } from 'tinyglobby';

const REPOSITORY = join(import.meta.dirname, '..', '..');
const PARENT = join(REPOSITORY, '.trialbook');
const BUNDLER = 'scripts/bundle-runner.ts';

/** No run of the tests lasts this long, so none still uses a bundle of this age. */
const STALE_MS = 3_600_000;

/** Bundles the CLI as the package ships it. A bundle is named for its sources, so it is never stale. */
export default async function setup(project) {
  const provide = async () => project.provide('bundle', await findBundle());
  project.onTestsRerun(provide);
  await provide();
}

async function findBundle() {
  const sources = globSync(['runner/**', 'package*.json', BUNDLER], { cwd: REPOSITORY }).sort();
  const stamp = hash('sha256', sources.map((path) => path + readFileSync(join(REPOSITORY, path))).join());
  const folder = join(PARENT, `bundle-${stamp.slice(0, 12)}`);
  if (!existsSync(folder)) {
    const draft = `${folder}-${process.pid}`;
    await execa(process.execPath, [BUNDLER, draft], { cwd: REPOSITORY });
    // Another run may have finished the same one meanwhile.
    if (existsSync(folder)) rmSync(draft, { recursive: true });
    else renameSync(draft, folder);
  }
  utimesSync(folder, new Date(), new Date());
  for (const path of globSync('bundle-*', { cwd: PARENT, onlyDirectories: true, absolute: true })) {
    if (Date.now() - statSync(path).mtimeMs > STALE_MS) rmSync(path, { recursive: true, force: true });
  }
  return folder;
}
