import { existsSync, mkdirSync, mkdtempSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { codeOf } from '../common/diagnostic.ts';
import { tryLock } from '../store/lock.ts';

export interface Workspace {
  /** With links resolved: under a linked root, Astro's pages lose their styles. */
  folder: string;
  release: () => void;
}

/** Vite reads these in a path as parts of a URL or a glob. */
const UNFIT_PATH = /[#?%*\\"'`]|\/node_modules\//;

export function cacheFolder(root: string): string {
  return join(root, '.trialbook', 'cache');
}

/** The folder that a project's site is built in, held by one build at a time. */
export async function openWorkspace(root: string, onWait: () => void): Promise<Workspace> {
  const cache = createCache(root);
  const unlock = cache ? await lock(join(cache, 'site.lock'), onWait) : () => {};
  if (cache && !UNFIT_PATH.test(cache)) {
    // Between builds it lies where the project's own linter and test runner do not look. Vite cannot build there.
    const [active, stored] = [join(cache, 'site'), join(cache, 'node_modules', 'site')];
    move(stored, active);
    const store = (): void => {
      move(active, stored);
      unlock();
    };
    return { folder: active, release: store };
  }
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'trialbook-site-')));
  const release = (): void => {
    rmSync(folder, { recursive: true, force: true });
    unlock();
  };
  return { folder, release };
}

function move(from: string, to: string): void {
  if (!existsSync(from)) return;
  rmSync(to, { recursive: true, force: true });
  mkdirSync(dirname(to), { recursive: true });
  renameSync(from, to);
}

/** Undefined for a project that is read-only. */
function createCache(root: string): string | undefined {
  try {
    mkdirSync(cacheFolder(root), { recursive: true });
    writeFileSync(join(cacheFolder(root), '.gitignore'), '*\n');
    return realpathSync(cacheFolder(root));
  } catch (thrown) {
    if (['EACCES', 'EPERM', 'EROFS'].includes(codeOf(thrown) ?? '')) return undefined;
    throw thrown;
  }
}

async function lock(file: string, onWait: () => void): Promise<() => void> {
  for (let tries = 0; !tryLock(file); tries++) {
    if (tries === 0) onWait();
    await setTimeout(200);
  }
  return () => rmSync(file, { force: true });
}
