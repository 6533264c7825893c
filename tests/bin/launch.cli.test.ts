import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import satisfies from 'semver/functions/satisfies.js';
import { expect, test } from 'vitest';
import { isSupported } from '../../bin/launch.js';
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

test('the launcher accepts the versions of Node that `engines` does', () => {
  const { engines } = JSON.parse(readFileSync(join(REPOSITORY, 'package.json'), 'utf8'));
  const versions = [8, 20, 21, 22, 23, 24, 25, 26, 27, 100].flatMap((major) =>
    ['0.0', '9.0', '14.9', '15.0', '23.3', '23.4', '23.10', '100.0'].map((rest) => `${major}.${rest}`),
  );
  expect(versions.filter(isSupported)).toEqual(versions.filter((version) => satisfies(version, engines.node)));
});

test('Windows is refused in one line that points at WSL', async () => {
  const windows = ['--import', 'data:text/javascript,Object.defineProperty(process, "platform", { value: "win32" })'];
  expect(await createProject(FILES).exec(process.execPath, [...windows, RUN, 'say.mjs'])).toMatchObject({
    exitCode: 3,
    stdout: '',
    stderr: 'Trialbook does not run on Windows itself. Run it inside WSL: "wsl --install" sets that up.',
  });
});

test('an old Node without micromamba says in one line which is needed', async () => {
  const project = createProject(FILES);
  expect(await launchOld(project, ['say.mjs'], project.home)).toMatchObject({
    exitCode: 3,
    stderr:
      'Trialbook needs Node ^22.23.4, ^24.15.0 or 26 and later, and this is 20.1.0. Install one of those, or put micromamba on PATH and Trialbook will fetch Node 24.',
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
  expect(project.read('../home/calls')).toMatch(
    /^create .* --override-channels -c conda-forge nodejs>=24\.15\.0,<25\n$/,
  );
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
  await expect.poll(() => isAlive(project, project.read('pid'))).toBe(false);
});
