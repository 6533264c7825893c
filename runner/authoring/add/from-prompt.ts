import { join } from 'node:path';
import type { Diagnostic } from '../../common/diagnostic.ts';
import { error, InputError, warning } from '../../common/diagnostic.ts';
import { formatList } from '../../common/units.ts';
import { inspect } from '../../disk/disk.ts';
import { readGit } from '../../git/read.ts';
import { splitItems } from '../../git/run.ts';
import { isHarnessPath } from '../../harness/paths.ts';
import { listReadableScenarios } from '../../project/scenarios.ts';
import type { Project } from '../../project/types.ts';
import { Layout, writeFiles } from '../layout.ts';
import { readHistory } from './commits.ts';
import { type Commands, describeTask, findToolchain, listTestChecks, overrideToolchain } from './toolchain.ts';

/** Writes a scenario on the project's own code at HEAD. It runs nothing. */
export async function addFromPrompt(
  project: Project,
  name: string,
  prompt: string,
  options: Commands,
): Promise<{ file: string; warnings: Diagnostic[] }> {
  const { root } = project;
  const layout = new Layout(project);
  const { file } = await requireFreeName(project, layout, name);
  const [head] = await readHistory(root, 'HEAD');
  const commit = head?.hash ?? '';
  const toolchain = overrideToolchain(await findToolchain(root, commit), options);
  const changes = { type: 'diff-contains', name: 'Something is written', pattern: '\\S', regex: true };
  const document = {
    name,
    task: describeTask(commit, toolchain, prompt),
    checks: [changes, ...listTestChecks(toolchain)],
  };
  writeFiles(root, [[file, layout.formatScenario(file, document)]]);
  const at = { file: join(root, file) };
  const edited = splitItems(await readGit(root, ['diff', '-z', '--name-only', '--relative', 'HEAD'])).filter(
    (path) => !isHarnessPath(project, project.eval.host ?? '', path),
  );
  const warnings = [
    ...(toolchain.test
      ? []
      : [
          warning('no-test-command', 'No command for the tests was found, so the scenario runs none.', {
            at,
            next: 'Add a "command" check, or add the scenario again with --test.',
          }),
        ]),
    ...(edited.length > 0
      ? [
          warning('uncommitted-changes', `Trials start from HEAD, without your changes to ${formatList(edited)}.`, {
            at,
            next: 'To include them, commit, and put that commit in task.fixture.',
          }),
        ]
      : []),
  ];
  return { file, warnings: [...warnings, ...layout.checkSelected(name)] };
}

export async function requireFreeName(
  project: Project,
  layout: Layout,
  name: string,
): Promise<{ file: string; stem: string }> {
  const place = layout.placeScenario(name);
  const rival = (await listReadableScenarios(project)).find((other) => other.name === name)?.file;
  if (!rival && !inspect(join(project.root, place.file))) return place;
  const details = { at: { file: rival ?? join(project.root, place.file) }, next: 'Choose another name.' };
  throw new InputError(error('duplicate-scenario-name', `There is already a scenario "${name}".`, details));
}
