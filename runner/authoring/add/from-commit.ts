import { join } from 'node:path';
import { shapesTests } from '../../checks/tests/paths.ts';
import { type Diagnostic, InputError, warning } from '../../common/diagnostic.ts';
import { formatList } from '../../common/units.ts';
import { inspect } from '../../disk/disk.ts';
import { listCommit } from '../../git/commit.ts';
import { readGitBytes } from '../../git/read.ts';
import { findFixInHarness } from '../../harness/fix.ts';
import { isHarnessPath } from '../../harness/paths.ts';
import { createAnswerTest, createScenarioTest } from '../../project/answers.ts';
import { checkIgnoredSamples } from '../../project/ignored.ts';
import type { Project, Scenario } from '../../project/types.ts';
import { applySavedPatch } from '../../sandbox/apply.ts';
import { readOverlay } from '../../sandbox/fixture.ts';
import { layFiles } from '../../sandbox/overlay.ts';
import type { FileContent } from '../../schema/files.ts';
import type { RunContext } from '../../trial/context.ts';
import { readInputs, type ScenarioInputs } from '../../trial/inputs.ts';
import { SetupFailure } from '../../trial/setup.ts';
import { Layout, toSlug } from '../layout.ts';
import { type Benches, LOCKS } from './benches.ts';
import type { Commit } from './commits.ts';
import { checkMessage } from './hints.ts';
import { findTimeLimit, PassedOver, type Proof, type Prover } from './prove.ts';
import { type FoundSuite, findSuite } from './suite.ts';
import { type Commands, describeTask, findToolchain, overrideToolchain } from './toolchain.ts';

/** What the commits of one `add` share. */
export interface Mine {
  project: Project;
  context: RunContext;
  harness: readonly FileContent[];
  benches: Benches;
  prover: Prover;
  commands: Commands;
}

/** A scenario that is ready to be written. Its own file is the last, and paths are from the project's root. */
export interface Mined {
  file: string;
  files: [string, string | Buffer][];
  warnings: Diagnostic[];
}

const KEEPS = 'passing-tests.txt';

export function nameScenario({ subject, hash }: Commit): string {
  return [toSlug(subject), hash.slice(0, 7)].filter(Boolean).join('-');
}

/** Makes a scenario of a past fix, if some test fails on the parent and passes with the fix. Throws PassedOver. */
export async function mineCommit(
  mine: Mine,
  commit: Commit,
  name: string,
  onPhase: (phase: string) => void,
): Promise<Mined> {
  const { project, context } = mine;
  const { root } = project;
  const { hash, parent = '' } = commit;
  const layout = new Layout(project);
  const { file, stem } = layout.placeScenario(name);
  if ([file, `${stem}.hidden`, `${stem}.samples`].some((path) => inspect(join(root, path))))
    throw new PassedOver(`${file} is already there`);
  const [before, after] = [await findToolchain(root, parent), await findToolchain(root, hash)];
  // A project's first test is as good as any, unless it needs a script that the agent would have to guess.
  const toolchain = overrideToolchain(before.test || after.scripts ? before : after, mine.commands);
  if (!toolchain.test) throw new PassedOver('no command for its tests was found: give one with --test');
  const { patch, hidden } = await splitCommit(mine, commit);
  const paths = (await listCommit(root, hash)).files.map(({ path }) => path);
  const suite = findSuite(toolchain, paths);
  const task = describeTask(parent, toolchain, `Make this change:\n\n${commit.message}`);

  onPhase('installing');
  const proof = await (async () => {
    const scenario: Scenario = {
      name,
      task,
      checks: [],
      tags: [],
      samples: [],
      fixtureFiles: [],
      root,
      file: join(root, file),
      locate: () => ({ file: join(root, file) }),
    };
    const [inputs] = (await readInputs(context.workspace, project, [scenario], project.eval.host)) as [ScenarioInputs];
    const restored = readOverlay(
      inputs.fixture.folder,
      (path) => path !== 'package.json' || listChangeable(commit, suite).includes(path),
    );
    return mine.benches.lend(inputs, (bench) =>
      mine.prover.prove({
        ...bench,
        suite,
        // A commit may change only the data that older tests read.
        own: suite.pickFiles(suite.pickFiles(commit.tests).length > 0 ? commit.tests : paths),
        all: suite.pickFiles(paths),
        manifests: commit.code.filter((path) => LOCKS.test(path)),
        onPhase,
        async switchTo(side) {
          bench.reset();
          const fault = side === 'after' && (await applySavedPatch(context.workspace, bench.sandbox, patch));
          if (fault) throw new PassedOver(`its fix does not apply: ${fault}`);
          layFiles(bench.sandbox, [...restored, ...hidden]);
        },
      }),
    );
  })().catch((thrown) => {
    if (thrown instanceof SetupFailure) throw new PassedOver(`its setup failed: ${thrown.message}`);
    throw thrown instanceof InputError
      ? new PassedOver(thrown.diagnostics.map(({ message }) => message).join(' '))
      : thrown;
  });

  const description = `Commit ${hash.slice(0, 7)}, done again from its message.`;
  const document = {
    name,
    description,
    tags: ['commit'],
    task: { ...task, exclusive: proof.usesFixedPort || undefined },
    checks: [describeCheck(commit, suite, proof)],
  };
  const at = { file: join(root, file) };
  return {
    file,
    files: [
      [`${stem}.samples/pass-fix.patch`, patch],
      ...hidden.map(({ path, content }): [string, Buffer] => [
        `${stem}.hidden/${path.replace(/[^/]\.\w+$/, '$&.hidden')}`,
        content,
      ]),
      ...(proof.keeps.length > 0
        ? [[`${stem}.hidden/${KEEPS}`, `${proof.keeps.join('\n')}\n`] as [string, string]]
        : []),
      [file, layout.formatScenario(file, document)],
    ],
    warnings: [
      ...(await checkMessage(root, commit, patch.toString(), at)),
      ...warnOfGaps(suite, proof, at),
      ...layout.checkSelected(name),
      ...checkIgnoredSamples(root, [join(root, `${stem}.samples/pass-fix.patch`)]),
    ],
  };
}

/** Its tests, which become hidden files, and the rest, which becomes the passing sample. */
async function splitCommit(
  { project, harness }: Mine,
  { hash, parent = '', tests, code }: Commit,
): Promise<{ patch: Buffer; hidden: FileContent[] }> {
  const { root } = project;
  const holdsAnswers = createAnswerTest(root, createScenarioTest(project), code);
  const readPatch = async (paths: string[]): Promise<Buffer> => {
    if (paths.length === 0) throw new PassedOver('it changes tests and the harness, and no other code');
    return readGitBytes(root, [
      '--literal-pathspecs',
      'diff-tree',
      '-p',
      '--binary',
      '--relative',
      '--no-renames',
      parent,
      hash,
      '--',
      ...paths,
    ]);
  };
  const own = code.filter((path) => !isHarnessPath(project, project.eval.host ?? '', path) && !holdsAnswers(path));
  const held = findFixInHarness((await readPatch(own)).toString(), harness);
  if (held) throw new PassedOver(`the harness holds its fix: ${held}`);
  const hidden: FileContent[] = [];
  for (const path of tests) {
    const content = await readGitBytes(root, ['cat-file', '--filters', `${hash}:./${path}`]);
    hidden.push({ path, content, executable: content.indexOf('#!') === 0 });
  }
  // A trial has today's harness, with the documents that it imports, which a patch for that day's would not fit.
  return { patch: await readPatch(own.filter((path) => !harness.some((file) => file.path === path))), hidden };
}

/** The tests' settings that the fix changes too. With no report, only package.json's script says that tests ran. */
function listChangeable({ code }: Commit, { runner }: FoundSuite): string[] {
  return code.filter((path) => shapesTests(path) && !(runner === 'exit' && path === 'package.json'));
}

function describeCheck(commit: Commit, suite: FoundSuite, { fixes, keeps }: Proof): object {
  const { runner, run, build } = suite;
  const mayChange = listChangeable(commit, suite);
  return {
    type: 'tests',
    name: 'The tests pass',
    runner,
    run,
    build,
    fixes,
    keeps: keeps.length > 0 ? KEEPS : undefined,
    mayChange: mayChange.length > 0 ? mayChange : undefined,
    // Trials share the machine with each other.
    timeoutMs: Math.min(2 * findTimeLimit(suite), 600_000),
  };
}

function warnOfGaps({ runner, others = [] }: FoundSuite, { late }: Proof, at: { file: string }): Diagnostic[] {
  const unnamed = warning(
    'tests-not-named',
    'The test runner is not one whose report Trialbook reads, so only its exit code counts.',
    {
      at,
      next: 'Give --test a command that writes JUnit XML to {report}.',
    },
  );
  const left = warning('tests-left-out', `Tests that hang or are slow are left out: ${formatList(late)}`, {
    next: 'If a change could break them, check them with a "command" check.',
  });
  const unrun = warning(
    'tests-left-out',
    `Only the tests that ${runner} runs are checked, and not those of ${formatList(others)}.`,
    { next: 'Add a "command" check for them.' },
  );
  return [
    ...(others.length > 0 ? [unrun] : []),
    ...(runner === 'exit' ? [unnamed] : []),
    ...(late.length > 0 ? [left] : []),
  ];
}
