// Compiles src/ with Astro into the folder given, and keeps the program that Astro would render the pages with. That
// program, the renderer, builds the site of any project without Astro's compiler or Vite.
import { cpSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { AstroIntegration, AstroUserConfig } from 'astro';
import { PACKAGE_ROOT } from '../runner/common/version.ts';
import { openTemporaryFolder } from '../runner/process/temporary.ts';
import { type RendererRecord, SOURCE_FOLDERS, stampSources } from '../runner/site/renderer.ts';
import { createAstroConfig } from './astro-config.ts';

/** All else is bundled, which loads in half the time. These are shiki's 300 grammars. */
const EXTERNAL = ['shiki/langs'];

const destination = resolve(process.argv[2] ?? 'lib/renderer');

// Astro writes beside its sources, and Vite misreads a path with # or % in it, so they work on a copy.
const { root, close } = openTemporaryFolder();
try {
  for (const name of SOURCE_FOLDERS) cpSync(join(PACKAGE_ROOT, name), join(root, name), { recursive: true });
  symlinkSync(join(PACKAGE_ROOT, 'node_modules'), join(root, 'node_modules'));
  writeFileSync(join(root, 'package.json'), '{ "type": "module" }');
  writeFileSync(join(root, 'tsconfig.json'), '{ "compilerOptions": { "verbatimModuleSyntax": true } }');
  process.chdir(root);

  // Astro reads these as it loads. With another NODE_ENV it would compile the development pages, which have no policy.
  Object.assign(process.env, { ASTRO_TELEMETRY_DISABLED: '1', NODE_ENV: 'production' });
  const [{ build }, { mergeConfig }] = await Promise.all([import('astro'), import('astro/config')]);
  const own = { root, cacheDir: join(root, 'cache'), integrations: [keepRenderer()], vite: configureVite() };
  await build({ ...mergeConfig(createAstroConfig(writeSettings), own), configFile: false, logLevel: 'error' });
} finally {
  close();
}

/** The renderer gets its settings with its thread. While it compiles, Astro loads the collections of an empty project. */
function writeSettings(environment: string): string {
  if (environment === 'prerender') return "export { workerData as default } from 'node:worker_threads'";
  return `export default ${JSON.stringify(environment === 'client' ? {} : { root, content: root })}`;
}

function configureVite(): AstroUserConfig['vite'] {
  return {
    cacheDir: join(root, 'cache', 'vite'),
    build: { assetsInlineLimit: 0 },
    // Styles and scripts must work under any base.
    experimental: { renderBuiltUrl: () => ({ relative: true }) },
    environments: {
      // A built site often lies in a project whose own linter would read it.
      client: { build: { rolldownOptions: { output: { postBanner: '/* eslint-disable */' } } } },
      prerender: {
        resolve: { noExternal: true, external: EXTERNAL },
        // Every build loads every route, which is quicker from one file than from a hundred.
        build: {
          rolldownOptions: { output: { codeSplitting: { groups: [{ name: 'pages', test: /\/src\/pages\// }] } } },
        },
      },
    },
    plugins: [
      {
        name: 'renderer',
        enforce: 'pre',
        applyToEnvironment: ({ name }) => name === 'prerender',
        configEnvironment: (name) =>
          name === 'prerender' ? { build: { license: { fileName: 'LICENSES.md' } } } : null,
        buildStart() {
          this.emitFile({ type: 'chunk', id: join(root, 'src/renderer/thread.ts'), fileName: 'thread.mjs' });
        },
        transform: {
          filter: { id: /@astrojs\/runtime\/.*\/server\/render\/page\.js$/ },
          handler: (code) =>
            `import { PageResponse as Response } from ${JSON.stringify(join(root, 'src/renderer/page-response.ts'))};${code}`,
        },
        // Astro would put the entries of the collections here, as they were when it compiled.
        resolveId: {
          order: 'pre',
          handler: (id) => (id === 'astro:data-layer-content' ? join(root, 'src/renderer/entries.ts') : undefined),
        },
      },
    ],
  };
}

/** Takes the place of Astro's rendering, at which point its bundle and the assets are complete. */
function keepRenderer(): AstroIntegration {
  let pages: Map<string, { styles: unknown[] }>;
  const keep = async (): Promise<never[]> => {
    const [output, bundle] = [join(root, 'dist'), join(root, 'dist', '.prerender')];
    const record: RendererRecord = {
      id: stampSources(),
      pages: [...pages].map(([key, { styles }]) => [key, { styles }]),
    };
    const filter = (path: string): boolean => path !== bundle && !path.endsWith('/.vite');
    rmSync(destination, { recursive: true, force: true });
    cpSync(output, join(destination, 'public'), { recursive: true, filter });
    cpSync(`${bundle}/`, destination, { recursive: true, filter });
    writeFileSync(join(destination, 'renderer.json'), JSON.stringify(record));
    return [];
  };
  return {
    name: 'keep-renderer',
    hooks: {
      'astro:build:setup': (options) => {
        pages = options.pages;
      },
      'astro:build:start': ({ setPrerenderer }) =>
        setPrerenderer((astro) => ({ ...astro, setup: undefined, getStaticPaths: keep })),
    },
  };
}
