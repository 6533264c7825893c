import { rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { AstroIntegration } from 'astro';
import { createAstroConfig } from './astro-config.ts';
import { listFiles, removeFile } from './files.ts';
import { reusePages } from './reuse.ts';
import type { SiteSettings } from './settings.ts';

/**
 * Runs Astro in a staged folder, and returns the folder of its output. That is kept between builds, so that an unchanged
 * page is not even copied; pages that no route has any more are removed here instead.
 */
export async function renderSite(folder: string, settings: SiteSettings): Promise<string> {
  const output = join(folder, 'dist');
  const current = new Set(listFiles(join(folder, 'public')));
  const listPages: AstroIntegration = {
    name: 'list-pages',
    hooks: {
      'astro:build:done': ({ assets }) => {
        for (const page of [...assets.values()].flat()) current.add(relative(output, fileURLToPath(page)));
      },
    },
  };
  rmSync(join(output, 'assets'), { recursive: true, force: true });

  // Astro reads these as it loads. With another NODE_ENV it would build the development pages, which have no policy.
  Object.assign(process.env, { ASTRO_TELEMETRY_DISABLED: '1', NODE_ENV: 'production' });
  const { build, mergeConfig } = await loadAstro();
  const before = process.cwd();
  process.chdir(folder);
  try {
    await build({
      ...mergeConfig(createAstroConfig(settings), {
        root: folder,
        cacheDir: join(folder, 'cache'),
        integrations: [listPages, reusePages(output, join(folder, 'keys.json'), (file) => current.add(file))],
        vite: { cacheDir: join(folder, 'cache', 'vite'), build: { emptyOutDir: false } },
      }),
      configFile: false,
      logLevel: 'silent',
    });
  } finally {
    process.chdir(before);
  }
  for (const path of listFiles(output)) if (!current.has(path) && !path.startsWith('assets/')) removeFile(output, path);
  return output;
}

async function loadAstro(): Promise<Pick<typeof import('astro'), 'build'> & typeof import('astro/config')> {
  return { ...(await import('astro/config')), build: (await import('astro')).build };
}
