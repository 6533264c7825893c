import { checkIgnored } from '../../atlante/build/ignored.ts';
import { planBuild } from '../../atlante/build/plan.ts';
import { publish } from '../../atlante/build/publish.ts';
import { waitForChange } from '../../atlante/build/watch.ts';
import { compile } from '../../atlante/render/compile.ts';
import { Resolver } from '../../atlante/sources/resolver.ts';
import { hasErrors } from '../../common/collect-errors.ts';
import { error, InputError } from '../../common/diagnostic.ts';
import { findRoot, inspectProject } from '../../project/load.ts';
import { sweepProject } from '../../store/sweep.ts';
import { reportFailure } from '../failure.ts';
import { whileChanging } from '../locks.ts';
import { inform, print, printDiagnostics } from '../terminal.ts';

interface Flags {
  watch?: boolean;
  dryRun?: boolean;
}

export async function run(path: string | undefined, { watch = false, dryRun = false }: Flags): Promise<number> {
  if (watch && dryRun) {
    const next = 'Leave one of them out.';
    throw new InputError(error('invalid-options', '--watch and --dry-run cannot be used together.', { next }));
  }
  const root = findRoot(path);
  if (watch) await keepBuilding(root);
  else if (dryRun) build(new Resolver(root), true);
  else await whileChanging(root, () => build(new Resolver(root), false));
  return 0;
}

function build(resolver: Resolver, dryRun: boolean): void {
  const { project, diagnostics } = inspectProject(resolver);
  const { root, sources } = project;
  if (hasErrors(diagnostics)) {
    throw new InputError([...diagnostics, ...(sources?.complete ? compile(sources).diagnostics : [])]);
  }
  printDiagnostics(diagnostics);
  if (!dryRun) sweepProject(project);
  if (!sources) {
    print(`nothing to build: ${root} has no atlante.jsonc, so its files are used as they are`);
    return;
  }
  const { changes, owned, warnings } = planBuild(sources);
  if (!dryRun) publish(root, changes);
  const shown = changes.filter(({ bookkeeping }) => !bookkeeping);
  printDiagnostics([...warnings, ...(shown.length > 0 ? checkIgnored(root, owned) : [])]);
  const [wrote, removed, built] = dryRun
    ? ['would write', 'would remove', 'would build']
    : ['wrote', 'removed', 'built'];
  print(...shown.map(({ host, path, content }) => `${content ? wrote : removed} ${host}: ${path}`), `${built} ${root}`);
}

async function keepBuilding(root: string): Promise<void> {
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());
  while (!stop.signal.aborted) {
    const resolver = new Resolver(root);
    try {
      await whileChanging(root, () => build(resolver, false));
    } catch (thrown) {
      reportFailure(thrown);
    }
    inform('watching for changes; Ctrl-C stops');
    await waitForChange(resolver.touched, stop.signal);
  }
}
