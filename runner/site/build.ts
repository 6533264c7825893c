import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type Diagnostic, error, InputError } from '../common/diagnostic.ts';
import { isWithin } from '../common/safe-path.ts';
import { listFiles } from './files.ts';
import { checkDestination, publish, type SiteFile } from './publish.ts';
import { renderSite } from './render.ts';
import type { SiteSettings } from './settings.ts';
import { stageSite } from './stage.ts';
import { cacheFolder, openWorkspace } from './workspace.ts';

/** What src/pages/outcome.build.json.ts tells the command. */
export interface SiteOutcome {
  runs: number;
  trials: number;
  packs: number;
  warnings: Diagnostic[];
}

/** Builds the site into `out`, an absolute path. `onWait` is called if another build of the project goes first. */
export async function buildSite(settings: SiteSettings, out: string, onWait: () => void): Promise<SiteOutcome> {
  const inputs = [join(settings.content, 'runs'), join(settings.content, 'packs'), cacheFolder(settings.root)];
  if (inputs.some((own) => isWithin(own, out) || isWithin(out, own))) {
    const next = 'Give --out a folder of its own, such as dist.';
    const message = "The site's destination overlaps the folder of the content or of the cache";
    throw new InputError(error('foreign-output', message, { at: { file: out }, next }));
  }
  const workspace = await openWorkspace(settings.root, onWait);
  try {
    checkDestination(out);
    const finish = stageSite(workspace.folder, settings);
    const output = await renderSite(workspace.folder, settings);
    finish();
    await publish(collectFiles(output), out);
    return JSON.parse(readFileSync(join(output, 'outcome.build.json'), 'utf8'));
  } finally {
    workspace.release();
  }
}

/**
 * Files named `*.build.json` are the pages' messages to this module, and are not published. Those under raw/ list a
 * run's evidence, which is copied from where it lies: through Astro it would cost more than the pages do.
 */
function collectFiles(output: string): Map<string, SiteFile> {
  const files = new Map<string, SiteFile>();
  for (const path of listFiles(output)) {
    const source = join(output, path);
    if (!path.endsWith('.build.json')) {
      const { size, mtimeMs } = statSync(source);
      files.set(path, { source, stamp: `${size}-${mtimeMs}` });
    } else if (path.startsWith('raw/')) {
      const downloads: [string, SiteFile][] = JSON.parse(readFileSync(source, 'utf8'));
      for (const [route, file] of downloads) files.set(route, file);
    }
  }
  return files;
}
