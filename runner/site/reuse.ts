import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { AstroIntegration, AstroPrerenderer, PathWithRoute } from 'astro';
import { compareText } from '../common/text.ts';
import { fingerprint } from '../schema/fingerprint.ts';
import { listFiles } from './files.ts';

/**
 * Leaves a page in `output` as it is while its `cacheKey` stays the same, and tells `onKeep`. Astro's own incremental
 * build does that too, but writes a second copy of each page and cannot order them. `keysFile` must go when the site's
 * code changes or a build fails, as it does with the staged folder.
 */
export function reusePages(output: string, keysFile: string, onKeep: (file: string) => void): AstroIntegration {
  const before = new Map<string, string>(existsSync(keysFile) ? JSON.parse(readFileSync(keysFile, 'utf8')) : []);
  const keys = new Map<string, string>();

  const pickChanged = (paths: PathWithRoute[]): PathWithRoute[] => {
    // A page names the styles and scripts by their hashes.
    const assets = fingerprint(listFiles(join(output, 'assets')).sort());
    const changed = paths.filter(({ pathname, route, cacheKey }) => {
      if (cacheKey === undefined) return true;
      const file = join('.', pathname, route.type === 'page' ? 'index.html' : '');
      keys.set(file, `${assets} ${cacheKey}`);
      if (before.get(file) !== keys.get(file) || !existsSync(join(output, file))) return true;
      onKeep(file);
      return false;
    });
    // Keys start with a run's stamp, so its pages come together and its report is read once.
    return changed.sort((a, b) => compareText(a.cacheKey ?? '', b.cacheKey ?? ''));
  };

  const wrap = (astro: AstroPrerenderer): AstroPrerenderer => ({
    ...astro,
    async getStaticPaths() {
      const all = await astro.getStaticPaths();
      return Array.isArray(all) ? pickChanged(all) : { ...all, paths: pickChanged(all.paths) };
    },
  });
  return {
    name: 'reuse-pages',
    hooks: {
      'astro:build:start': ({ setPrerenderer }) => setPrerenderer(wrap),
      'astro:build:done': () => writeFileSync(keysFile, JSON.stringify([...keys])),
    },
  };
}
