import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, realpathSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { globSync } from 'tinyglobby';
import { error, InputError } from '../common/diagnostic.ts';
import { LIMITS } from '../common/limits.ts';
import { formatBytes, formatNumber, plural } from '../common/units.ts';
import { openTemporaryFolder } from '../process/temporary.ts';
import { listTrials } from '../schema/report.ts';
import { sum } from '../stats/interval.ts';
import { listNames } from '../store/layout.ts';
import type { StoredRun } from '../store/runs.ts';
import { runsFolder, tryReadRun } from '../store/runs.ts';
import { buildSite } from './build.ts';

/** What is left of a link whose page or download is not in the file. */
const STYLE =
  'a:not([href],[class*=series],.status){color:inherit}a:not([href]){text-decoration:none}:is(nav,.actions,.note) a:not([href]),a[download]{display:none}';

/** One HTML file of a run, or of its whole experiment: the site's own pages, of which all but the first are compressed. */
export async function exportRun(run: StoredRun): Promise<string> {
  const members = listMembers(run);
  const trials = members.flatMap(({ report }) => listTrials(report)).length;
  if (trials > LIMITS.exportedTrials) {
    const message = `This has ${plural(trials, 'trial')}, and one file holds at most ${formatNumber(LIMITS.exportedTrials)}.`;
    throw new InputError(error('export-failed', message, { next: 'Publish it as a site: trialbook site' }));
  }
  const { root, close } = openTemporaryFolder();
  try {
    const [content, out] = [join(root, 'content'), join(root, 'out')];
    const runs = runsFolder({ content });
    mkdirSync(runs, { recursive: true });
    for (const { folder, report } of members) symlinkSync(realpathSync(folder), join(runs, report.runId));
    await buildSite({ root, content, title: 'Trialbook', base: '/' }, out, () => {});
    const read = (path: string): string => readFileSync(join(out, path), 'utf8');
    const all = new Set(
      globSync('{runs,experiments}/*/**/index.html', { cwd: out }).map((path) => `${dirname(path)}/`),
    );
    // A folded trial is here whole, since nothing can be fetched later.
    const files = new Map(
      [...all]
        .sort()
        .filter((route) => !/\/\d+\/whole\/$/.test(route))
        .map((route) => [
          route,
          `${route}${/\/\d+\/$/.test(route) && all.has(`${route}whole/`) ? 'whole/' : ''}index.html`,
        ]),
    );
    const routes = [...files.keys()];
    const bytes = sum([...files.values()].map((file) => statSync(join(out, file)).size));
    if (bytes > LIMITS.exportedBytes) {
      const message = `Its pages have ${formatBytes(bytes)}, and one file holds at most ${formatBytes(LIMITS.exportedBytes)}.`;
      throw new InputError(error('export-failed', message, { next: 'Publish it as a site: trialbook site' }));
    }
    const first = [`experiments/${run.report.experiment?.id}/`, `runs/${run.report.runId}/`].find((route) =>
      routes.includes(route),
    );
    if (!first)
      throw new InputError(
        error('export-failed', `Run ${run.report.runId} has no folder of its own.`, {
          next: 'Name the folder that holds its report.json.',
        }),
      );
    const pages = Object.fromEntries([...files].map(([route, file]) => [route, cutPage(read(file), route, files)]));
    const page = read(`${first}index.html`);
    const style =
      [...page.matchAll(/<link rel="stylesheet" href="\/([^"]+)"/g)].map(([, path = '']) => read(path)).join('') +
      STYLE;
    const script = `(${browse})(${JSON.stringify(first)})`;
    const policy = `default-src 'none'; script-src ${allow(script)}; style-src ${allow(style)}; img-src data:; base-uri 'none'; form-action 'none'`;
    return [
      '<!doctype html><html lang="en"><head><meta charset="utf-8">',
      `<meta http-equiv="content-security-policy" content="${policy}">`,
      '<meta name="viewport" content="width=device-width, initial-scale=1"><meta name="color-scheme" content="light dark">',
      `${/<title>[^<]*<\/title>/.exec(page)?.[0]}<link rel="icon" href="data:,"><style>${style}</style></head><body>`,
      `<header class="masthead"><a class="brand" href="#/${first}">${/class="brand"[^>]*>([^<]*)/.exec(page)?.[1]}</a></header>`,
      `<main id="main">${pages[first]}</main>`,
      `<script type="text/plain" id="pages">${gzipSync(JSON.stringify(pages), { level: 9 }).toString('base64')}</script>`,
      `<script>${script}</script></body></html>\n`,
    ].join('');
  } finally {
    close();
  }
}

/** The run, and those beside it that belong to its experiment. */
function listMembers(run: StoredRun): StoredRun[] {
  const id = run.report.experiment?.id;
  const others =
    id === undefined ? [] : listNames(dirname(run.folder)).map((name) => tryReadRun(join(dirname(run.folder), name)));
  const members = others.flatMap((other) => ('report' in other && other.report.experiment?.id === id ? other : []));
  return [...new Map([...members, run].map((member) => [member.report.runId, member])).values()];
}

/** A page's content, with each link to a page of the file as an address after `#`. Text never holds a bare quotation mark. */
function cutPage(html: string, own: string, routes: Map<string, string>): string {
  const main = html.slice(html.indexOf('>', html.indexOf('<main')) + 1, html.lastIndexOf('</main>'));
  return main.replace(/ href="(?=[/#])\/?([^"#]*)(#[^"]*)?"/g, (whole, path: string, anchor = '') => {
    const route = whole.startsWith(' href="#') ? own : path;
    return routes.has(route) ? ` href="#/${route}${anchor.slice(1)}"` : '';
  });
}

function allow(text: string): string {
  return `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
}

/** Runs in the browser, so it can use nothing else of this file. */
async function browse(first: string): Promise<void> {
  const bytes = Uint8Array.from(atob(document.getElementById('pages')?.textContent ?? ''), (character) =>
    character.charCodeAt(0),
  );
  const pages = new Map<string, string>(
    Object.entries(await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).json()),
  );
  let shown = first;
  const show = (): void => {
    const [, wanted = '', anchor = ''] = /^#\/(.*\/)(.*)$/.exec(location.hash) ?? [];
    const route = pages.has(wanted) ? wanted : first;
    if (route !== shown) (document.getElementById('main') as HTMLElement).innerHTML = pages.get(route) ?? '';
    shown = route;
    const target = document.getElementById(anchor);
    for (let fold = target?.closest('details'); fold; fold = fold.parentElement?.closest('details')) fold.open = true;
    target?.querySelector(':scope > details')?.setAttribute('open', '');
    target?.closest('.lines')?.closest('.file')?.querySelector<HTMLElement>('[value=source]')?.click();
    if (target) target.scrollIntoView();
    else scrollTo(0, 0);
  };
  addEventListener('hashchange', show);
  show();
}
