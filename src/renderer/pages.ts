import { posix } from 'node:path';
import settings from 'virtual:trialbook/settings';
import type { PathWithRoute } from 'astro';
import { app } from 'astro/entrypoints/prerender';
import { StaticPaths } from 'astro/runtime/prerender/static-paths.js';
import { forgetLines } from '../render/highlight.ts';
import { PageResponse } from './page-response.ts';

/** The stylesheets of each route, as the bundler recorded them from Astro's build. */
export type RouteStyles =
  Parameters<typeof app.setInternals>[0]['pagesByKeys'] extends Map<string, infer Page> ? [string, Page][] : never;

let pages: Promise<Map<string, PathWithRoute>> | undefined;

/** Gives Astro's app what its own build would. Routes stay at the root, and only links carry the base. */
export function openApp(styles: RouteStyles): void {
  app.manifest.assetsPrefix = settings.base;
  app.setInternals({ pagesByKeys: new Map(styles), entrySpecifierToBundleMap: new Map() });
  // Astro imports a route's module for every page, and Node resolves it again each time.
  for (const [component, load] of app.manifest.pageMap ?? []) {
    let module: ReturnType<typeof load> | undefined;
    app.manifest.pageMap?.set(component, () => (module ??= load()));
  }
  app.setOptions({
    settings: { scripts: [], redirectPage: false },
    logger: { options: { destination: { write() {} } } },
  });
}

/** Every page and endpoint, by the path of its file. */
export function listPages(): Promise<Map<string, PathWithRoute>> {
  pages ??= new StaticPaths(app).getAll().then((all) => new Map(all.map((page) => [nameFile(page), page])));
  return pages;
}

export async function renderPage(path: string): Promise<Uint8Array<ArrayBuffer>> {
  const { pathname, route } = (await listPages()).get(path) as PathWithRoute;
  forgetLines();
  const response = await app.render(new Request(`http://localhost${encodeURI(pathname)}`), { routeData: route });
  return (response instanceof PageResponse && response.page) || new Uint8Array(await response.arrayBuffer());
}

function nameFile({ pathname, route }: PathWithRoute): string {
  if (route.route === '/404') return '404.html';
  return posix.join('.', pathname, route.type === 'page' ? 'index.html' : '');
}
