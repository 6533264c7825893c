import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { PACKAGE_ROOT } from '../common/version.ts';
import { listFolder } from '../disk/disk.ts';
import { withDraft } from '../disk/draft.ts';
import { waitForLock } from '../disk/wait-for-lock.ts';
import { fingerprint, sha256, shortHash } from '../schema/fingerprint.ts';
import { listFiles } from './files.ts';
import { cacheFolder } from './workspace.ts';

/** What scripts/bundle-renderer.ts writes as renderer.json. */
export interface RendererRecord {
  /** Changes with the code of the pages. */
  id: string;
  /** The stylesheets of each of Astro's routes. */
  pages: [string, { styles: unknown[] }][];
}

/** The site's compiled pages: `thread.mjs` renders them, and `public/` has the files that every site gets. */
export interface Renderer extends RendererRecord {
  folder: string;
}

/** The folders that a renderer is compiled from. */
export const SOURCE_FOLDERS = ['src', 'public', 'runner'];

const BUNDLER = 'scripts/bundle-renderer.ts';

/** A package has its renderer in lib/. A checkout that is run from source compiles one whenever the source has changed. */
export async function findRenderer(): Promise<Renderer> {
  const shipped = join(import.meta.dirname, '../renderer');
  const folder = existsSync(shipped) ? shipped : await compileRenderer();
  return { folder, ...JSON.parse(readFileSync(join(folder, 'renderer.json'), 'utf8')) };
}

export function stampSources(): string {
  const paths = SOURCE_FOLDERS.flatMap((name) => listFiles(join(PACKAGE_ROOT, name)).map((path) => join(name, path)));
  const others = [BUNDLER, 'scripts/astro-config.ts', 'package.json', 'package-lock.json'].filter((path) =>
    existsSync(join(PACKAGE_ROOT, path)),
  );
  const read = (path: string): string[] => [path, sha256(readFileSync(join(PACKAGE_ROOT, path)))];
  return shortHash(fingerprint([...paths.sort(), ...others].map(read)));
}

/** Of two builds that need it at once, the second waits and finds it there. */
function compileRenderer(): Promise<string> {
  const cache = join(cacheFolder(PACKAGE_ROOT), 'renderer');
  const stamp = stampSources();
  mkdirSync(cache, { recursive: true });
  return waitForLock([cache], {}, async () => {
    if (existsSync(join(cache, stamp))) return join(cache, stamp);
    const stale = listFolder(cache).flatMap(({ name }) => (name.startsWith('.') ? [] : { path: name }));
    await withDraft(cache, async (draft) => {
      const staged = draft.reserve();
      await execa(process.execPath, [join(PACKAGE_ROOT, BUNDLER), draft.locate(staged)]);
      draft.commit([...stale, { path: stamp, staged }]);
    });
    return join(cache, stamp);
  });
}
