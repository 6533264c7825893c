import type { AstroUserConfig } from 'astro';
import type { SiteSettings } from './settings.ts';

const SETTINGS_MODULE = 'virtual:trialbook/settings';

/** What a build and the development server share. */
export function createAstroConfig(settings: SiteSettings): AstroUserConfig {
  return {
    base: decodeURI(settings.base),
    // The content security policy allows no inline style or script. With concurrency, pages render while others are written.
    build: { assets: 'assets', inlineStylesheets: 'never', concurrency: 8 },
    // The default drops the line break between two inline elements, and the space between their words with it.
    compressHTML: true,
    devToolbar: { enabled: false },
    vite: {
      build: { assetsInlineLimit: 0 },
      // A built site often lies in a project whose own linter would read it.
      environments: {
        client: {
          build: { rolldownOptions: { output: { postBanner: '/* eslint-disable */' } } },
        },
      },
      // Otherwise a PostCSS configuration of the user's project is found, and run.
      css: { postcss: {} },
      plugins: [
        {
          name: SETTINGS_MODULE,
          resolveId: (id) => (id === SETTINGS_MODULE ? `\0${id}` : undefined),
          load: (id) => (id === `\0${SETTINGS_MODULE}` ? `export default ${JSON.stringify(settings)}` : undefined),
        },
      ],
    },
  };
}
