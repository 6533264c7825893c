import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { codeOf } from '../common/diagnostic.ts';
import { holds } from '../disk/disk.ts';
import { changeFiles } from '../disk/draft.ts';
import { waitForTurn } from '../disk/wait-for-lock.ts';

/** What a project keeps between builds of its site: the entries of the content collections. */
export interface Workspace {
  /** Undefined unless the last build wrote them with the same key. */
  readEntries(key: string): Uint8Array[] | undefined;
  writeEntries(key: string, entries: Uint8Array[]): void;
  release(): void;
}

export function cacheFolder(root: string): string {
  return join(root, '.trialbook', 'cache');
}

/** One build at a time holds it. A project that is read-only keeps nothing. */
export async function openWorkspace(root: string, onWait: () => void): Promise<Workspace> {
  const cache = cacheFolder(root);
  if (!createCache(cache)) return { readEntries: () => undefined, writeEntries() {}, release() {} };
  const { release } = await waitForTurn(cache, { onWait });
  const folder = join(cache, 'site');
  return {
    readEntries: (key) => (existsSync(join(folder, key)) ? deserialize(readFileSync(join(folder, key))) : undefined),
    writeEntries(key, parts) {
      const entries = serialize(parts);
      if (holds(join(folder, key), entries)) return;
      rmSync(folder, { recursive: true, force: true });
      changeFiles(cache, [{ path: `site/${key}`, content: entries }], true);
    },
    release,
  };
}

function createCache(cache: string): boolean {
  try {
    mkdirSync(cache, { recursive: true });
    writeFileSync(join(cache, '.gitignore'), '*\n');
    return true;
  } catch (thrown) {
    if (['EACCES', 'EPERM', 'EROFS'].includes(codeOf(thrown) ?? '')) return false;
    throw thrown;
  }
}
