import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { PACKAGE_ROOT } from '../common/version.ts';
import { fingerprint, sha256 } from '../schema/fingerprint.ts';
import { listFiles } from './files.ts';
import type { SiteSettings } from './settings.ts';

/** Holds the fingerprint of what was staged, and exists only while the folder is that of a finished build. */
const STAMP_FILE = 'staged';

/**
 * Lays out an Astro project in `folder`, since Astro writes beside its sources and the package may be read-only.
 * The folder keeps its caches when the last build finished with the same sources and settings. Call the result once
 * this build has finished.
 */
export function stageSite(folder: string, settings: SiteSettings): () => void {
  const sources = readSources();
  const packages = locatePackages();
  const stamp = fingerprint({
    folder,
    settings,
    sources: [...sources].map(([path, content]) => [path, sha256(content)]),
    packages: [...packages].map(([, path]) => [path, sha256(readFileSync(join(path, 'package.json')))]),
  });
  const stampFile = join(folder, STAMP_FILE);
  if (existsSync(stampFile) && readFileSync(stampFile, 'utf8') === stamp) {
    rmSync(stampFile);
  } else {
    rmSync(folder, { recursive: true, force: true });
    for (const [path, content] of sources) writeFileSync(prepare(join(folder, path)), content);
    for (const [name, path] of packages) symlinkSync(path, prepare(join(folder, 'node_modules', name)));
  }
  return () => writeFileSync(stampFile, stamp);
}

function readSources(): Map<string, Buffer | string> {
  const read = (from: string, to: string): [string, Buffer][] =>
    listFiles(from)
      .sort()
      .map((path) => [join(to, path), readFileSync(join(from, path))]);
  // An installed package has runner/ compiled, as lib/. JavaScript is TypeScript too, so it takes the sources' names.
  const library = ['common', 'schema', 'process', 'atlante', 'checks', 'store', 'stats']
    .flatMap((name) => read(join(import.meta.dirname, '..', name), join('runner', name)))
    .filter(([path]) => !path.endsWith('.d.ts'))
    .map(([path, content]) => [path.replace(/\.js$/, '.ts'), content] as const);
  return new Map<string, Buffer | string>([
    ...read(join(PACKAGE_ROOT, 'src'), 'src'),
    ...read(join(PACKAGE_ROOT, 'public'), 'public'),
    ...library,
    // These two keep Astro and Vite from reading those of the user's project.
    ['package.json', '{ "type": "module" }'],
    ['tsconfig.json', '{ "compilerOptions": { "verbatimModuleSyntax": true } }'],
  ]);
}

/** Where each dependency really is, however the package manager laid them out. */
function locatePackages(): Map<string, string> {
  const manifest = join(PACKAGE_ROOT, 'package.json');
  const { resolve } = createRequire(manifest);
  return new Map(
    Object.keys(JSON.parse(readFileSync(manifest, 'utf8')).dependencies).flatMap((name) => {
      const found = resolve.paths(name)?.find((parent) => existsSync(join(parent, name, 'package.json')));
      return found ? [[name, realpathSync(join(found, name))]] : [];
    }),
  );
}

function prepare(file: string): string {
  mkdirSync(dirname(file), { recursive: true });
  return file;
}
