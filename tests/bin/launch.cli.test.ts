import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProject, REPOSITORY } from '../support/project.ts';
import { isAlive, waitFor } from '../support/runs.ts';

const RUN = join(REPOSITORY, 'bin/run.js');
const OLD = ['--import', 'data:text/javascript,Object.defineProperty(process.versions, "node", { value: "20.1.0" })'];

const FILES = {
  'say.mjs': 'console.log(process.pid, process.argv.slice(2).join()); process.exitCode = 5;',
  'wait.mjs': `import { writeFileSync } from 'node:fs';
    process.on('SIGTERM', () => process.exit(42));
    writeFileSync('pid', String(process.pid));
    setInterval(() => {}, 1000);`,
  // It stands in for the download alone: what it installs is this Node.
  'bin/micromamba': `#!/bin/sh
    [ "$1" = create ] || exit 0
    echo "$*" >> "$HOME/calls"; /bin/mkdir -p "$5/bin"; /bin/ln -s '${process.execPath}' "$5/bin/node"`,
};

const launchOld = (project, args, path = join(project.root, 'bin')) =>
  project.exec(process.execPath, [...OLD, RUN, ...args], { env: { PATH: path } });

test('a supported Node adds no process', async () => {
  const child = createProject(FILES).exec(process.execPath, [RUN, 'say.mjs', 'a b']);
  expect(await child).toMatchObject({ exitCode: 5, stdout: `${child.pid} a b`, stderr: '' });
});

test('an old Node without micromamba says in one line which is needed', async () => {
  const project = createProject(FILES);
  expect(await launchOld(project, ['say.mjs'], project.home)).toMatchObject({
    exitCode: 3,
    stderr:
      'Trialbook needs Node 22.23.4 or later, and this is 20.1.0: install it, or put micromamba on PATH to fetch it.',
  });
});

test('an old Node fetches Node 24 once, says so, and hands over', async () => {
  const project = createProject(FILES);
  const [first, second] = [await launchOld(project, ['say.mjs', 'a b']), await launchOld(project, ['say.mjs'])];
  expect(first).toMatchObject({
    exitCode: 5,
    stdout: expect.stringMatching(/ a b$/),
    stderr: expect.stringContaining('fetching Node 24'),
  });
  expect(second).toMatchObject({ exitCode: 5, stderr: '' });
  expect(project.read('../home/calls')).toMatch(/^create .* --override-channels -c conda-forge nodejs=24\n$/);
});

test.each([
  ['SIGTERM', 42],
  ['SIGKILL', undefined],
])('%s reaches the Node that was handed over to', async (signal, exitCode) => {
  const project = createProject(FILES);
  const launcher = launchOld(project, ['wait.mjs']);
  await waitFor(() => existsSync(join(project.root, 'pid')) && project.read('pid'));
  process.kill(launcher.pid, signal);
  expect((await launcher).exitCode).toBe(exitCode);
  await expect.poll(() => isAlive(project, project.read('pid')), { timeout: 60_000 }).toBe(false);
});
