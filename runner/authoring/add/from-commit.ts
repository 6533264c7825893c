import { join, relative } from 'node:path';
import type { Diagnostic } from '../../common/diagnostic.ts';
import { InputError, throwIfErrors } from '../../common/diagnostic.ts';
import { inspect } from '../../disk/disk.ts';
import { Draft } from '../../disk/draft.ts';
import { readGitBytes } from '../../git/read.ts';
import { isHarnessPath } from '../../harness/paths.ts';
import { createAnswerTest, createScenarioTest } from '../../project/answers.ts';
import { checkIgnoredSamples } from '../../project/ignored.ts';
import { readScenarios } from '../../project/scenario.ts';
import type { Project } from '../../project/types.ts';
import { verifyLoaded } from '../../verify/verify.ts';
import { Layout, toSlug, writeFiles } from '../layout.ts';
import type { Commit } from './commits.ts';
import { findObstacle } from './commits.ts';
import { checkMessage } from './hints.ts';
import { describeTask, findToolchain, listTestChecks, overrideToolchain } from './toolchain.ts';

export interface AddOptions {
  setup?: string;
  test?: string;
  isolate?: boolean;
  signal?: AbortSignal;
}

/** Either the scenario's file, from the project's root, or why there is none. */
export type Mined = { file: string; warnings: Diagnostic[] } | { reason: string };

/** Makes a scenario of a past fix, and keeps it if its tests fail on the parent and pass with the fix. */
export async function addFromCommit(
  project: Project,
  commit: Commit,
  options: AddOptions & { name?: string },
): Promise<Mined> {
  const { root } = project;
  const { hash, parent = '', subject } = commit;
  const layout = new Layout(project);
  const name = options.name ?? [toSlug(subject), hash.slice(0, 7)].filter(Boolean).join('-');
  const { file, stem } = layout.placeScenario(name);
  const obstacle = findObstacle(commit);
  if (obstacle) return { reason: obstacle };
  if ([file, `${stem}.hidden`, `${stem}.samples`].some((path) => inspect(join(root, path))))
    return { reason: `${file} is already there` };
  const [before, after] = [await findToolchain(root, parent), await findToolchain(root, hash)];
  // A project's first test is as good as any, unless it needs a script that the agent would have to guess.
  const toolchain = overrideToolchain(before.test || after.script ? before : after, options);
  if (!toolchain.test) return { reason: 'no command for its tests was found: give one with --test' };

  const companions = await listCompanions(project, commit);
  const describe = (test: string[]): object => ({
    name,
    description: `Commit ${hash.slice(0, 7)}, done again from its message.`,
    tags: ['commit'],
    task: describeTask(parent, toolchain, `Make this change:\n\n${commit.message}`),
    checks: listTestChecks({
      ...toolchain,
      test,
      script: commit.code.includes('package.json') ? undefined : toolchain.script,
    }),
  });
  let document = describe(toolchain.test);
  let fault = await tryScenario(project, document, companions, options);
  // Other tests may have been broken at that time, or may need what a sandbox lacks.
  const narrowed = fault?.isFixFailing && toolchain.narrow?.(commit.tests);
  if (narrowed) {
    document = describe(narrowed);
    fault = await tryScenario(project, document, companions, options);
  }
  if (fault) return { reason: fault.reason };
  writeFiles(root, [
    ...companions.map(([end, content]): [string, Buffer] => [stem + end, content]),
    [file, layout.formatScenario(file, document)],
  ]);
  const warnings = await checkMessage(root, commit, { file: join(root, file) });
  return {
    file,
    warnings: [
      ...warnings,
      ...layout.checkSelected(name),
      ...(await checkIgnoredSamples(root, [join(root, `${stem}.samples/pass-fix.patch`)])),
    ],
  };
}

/** The tests as hidden files, and the rest as the passing sample, each by the end of its path. */
async function listCompanions(
  project: Project,
  { hash, parent = '', tests, code }: Commit,
): Promise<[string, Buffer][]> {
  const {
    root,
    eval: { host = '' },
  } = project;
  const holdsAnswers = createAnswerTest(root, createScenarioTest(project), code);
  // A trial has today's harness, which a patch for that day's would not fit.
  const fixed = code.filter((path) => !isHarnessPath(project, host, path) && !holdsAnswers(path));
  const patch = await readGitBytes(root, [
    '--literal-pathspecs',
    'diff-tree',
    '-p',
    '--binary',
    '--relative',
    '--no-renames',
    parent,
    hash,
    '--',
    ...fixed,
  ]);
  const companions: [string, Buffer][] = [['.samples/pass-fix.patch', patch]];
  for (const path of tests) {
    companions.push([
      `.hidden/${path.replace(/[^/]\.\w+$/, '$&.hidden')}`,
      await readGitBytes(root, ['cat-file', '--filters', `${hash}:./${path}`]),
    ]);
  }
  return companions;
}

/** Grades the fix and the untouched parent, with the scenario in a folder that no glob finds. */
async function tryScenario(
  project: Project,
  document: object,
  companions: [string, Buffer][],
  options: AddOptions,
): Promise<{ reason: string; isFixFailing?: boolean } | undefined> {
  const { root } = project;
  const draft = new Draft(join(root, '.trialbook'));
  const folder = draft.locate(draft.reserve());
  try {
    writeFiles(folder, [
      ...companions.map(([end, content]): [string, Buffer] => [`new${end}`, content]),
      ['new.eval.json', JSON.stringify({ version: '0.1', ...document })],
    ]);
    const faults: Diagnostic[] = [];
    const found = await readScenarios(join(folder, 'new.eval.json'), { root, glob: project.settings }, faults);
    throwIfErrors(faults);
    const { scenarios } = await verifyLoaded(
      project,
      found.flatMap(({ scenario }) => scenario ?? []),
      { ...options, skipsEcho: true },
    );
    const [fix, untouched] = scenarios[0]?.probes ?? [];
    if (fix?.verdict === 'error') return { reason: `its tests could not run: ${fix.reasons[0]}` };
    if (fix?.verdict !== 'pass')
      return { reason: `its tests fail even with the fix: ${fix?.reasons[0]}`, isFixFailing: true };
    return untouched?.verdict === 'fail' ? undefined : { reason: 'its tests pass without the fix' };
  } catch (thrown) {
    if (!(thrown instanceof InputError)) throw thrown;
    return {
      reason: thrown.diagnostics.map(({ message }) => message.replaceAll(relative(root, folder), '')).join(' '),
    };
  } finally {
    draft.close();
  }
}
