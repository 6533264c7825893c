import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { error, InputError, messageOf } from '../../common/diagnostic.ts';
import { formatDuration, formatList, plural } from '../../common/units.ts';
import { loadProject } from '../../project/load.ts';
import type { SiteSummary } from '../../schema/site.ts';
import { buildSite } from '../../site/build.ts';
import { readSettings } from '../../site/settings.ts';
import { stampContent, watchContent } from '../../site/watch.ts';
import { packsFolder } from '../../store/layout.ts';
import { runsFolder } from '../../store/runs.ts';
import { sweepProject } from '../../store/sweep.ts';
import { whileReading } from '../locks.ts';
import { inform, print, printDiagnostics, shortenPath, styled } from '../terminal.ts';

interface Flags {
  out?: string;
  base?: string;
  serve?: boolean;
  port?: number;
  sessions?: boolean;
}

export async function run(path: string | undefined, flags: Flags): Promise<number> {
  if (flags.port !== undefined && !flags.serve) {
    throw new InputError(error('invalid-flags', '--port has no effect without --serve', { next: 'Add --serve.' }));
  }
  if (flags.sessions && flags.out !== undefined) {
    const next = 'Leave out --out, and add --serve to look at them.';
    throw new InputError(
      error('invalid-flags', 'Past sessions are private, so --sessions writes only its own preview', { next }),
    );
  }
  const project = await loadProject(path);
  const settings = readSettings(project, flags.base);
  if (flags.sessions) settings.sessions = await (await import('../past-sessions.ts')).observeSessions(project);
  const out =
    flags.out === undefined
      ? join(project.root, '.trialbook', flags.sessions ? 'preview' : 'site')
      : resolve(flags.out);

  const started = performance.now();
  inform(styled('dim', 'Building the site.'));
  sweepProject(project);
  const inputs = [runsFolder(project), packsFolder(project.content)];
  const onWait = (): void => inform('Waiting for another build of this site to finish.');
  const build = (): Promise<SiteSummary> => whileReading(inputs, () => buildSite(settings, out, onWait));
  const stamp = flags.serve ? stampContent(project.content) : '';
  const { runs, trials, packs, warnings } = await build();
  if (flags.sessions) writeFileSync(join(out, '.gitignore'), '*\n');
  printDiagnostics(warnings);
  const time = formatDuration(performance.now() - started);
  const counts = [plural(runs, 'run'), plural(trials, 'trial'), ...(packs > 0 ? [plural(packs, 'pack')] : [])];
  print(`Built the site of ${formatList(counts)} in ${time}: ${shortenPath(out)}`);
  if (runs + packs === 0) inform('There are no runs yet. To make one, run: trialbook eval');
  if (!flags.serve) {
    inform(styled('dim', 'Add --serve to look at it.'));
    return 0;
  }

  const { serveSite } = await import('../../site/serve.ts');
  const { server, url } = await serveSite(out, settings.base, flags.port);
  const stopper = new AbortController();
  Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]).then(() => stopper.abort());
  print(['Serving at ', styled('cyan', url), ' until Ctrl-C.']);
  const rebuild = (): Promise<void> =>
    build().then(
      (summary) =>
        inform(styled('dim', `Updated: ${plural(summary.runs, 'run')} and ${plural(summary.trials, 'trial')}.`)),
      (thrown) => inform(styled('yellow', `The site could not be updated: ${messageOf(thrown)}`)),
    );
  await watchContent(project.content, stamp, rebuild, stopper.signal);
  server.close().closeAllConnections();
  return 0;
}
