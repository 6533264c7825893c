import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { openMachine } from '../../runner/machine/machine.ts';
import { baseEnvironment } from '../../runner/process/environment.ts';
import { createProject, writeFiles } from '../support/project.ts';

afterEach(() => vi.unstubAllEnvs());

/** `run` starts a shell script in a sandbox, with the variables that a trial would give it. */
async function open(project, options = {}) {
  for (const name of Object.keys(process.env)) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(project.env)) vi.stubEnv(name, value);
  const workspace = join(project.temp, 'w');
  const [lent, caches, cwd, HOME, temporary] = ['lent', 'caches', 'sandbox', 'home', 't'].map((name) => {
    mkdirSync(join(workspace, name), { recursive: true });
    return join(workspace, name);
  });
  const machine = await openMachine({ root: project.root, hidden: [], workspace, lent, caches, ...options });
  const run = (role, script, more) =>
    machine.createLauncher(role, { writable: [cwd, HOME], network: true, temporary }).run({
      argv: ['/bin/sh', '-c', script],
      cwd,
      env: { ...baseEnvironment(), HOME },
      timeoutMs: 120_000,
      maxOutputBytes: 10_000,
      ...more,
    });
  return { machine, run, cwd };
}

test("nothing in a session's variables leads to the project, and a certificate there still works", async () => {
  const project = createProject({ 'ca.pem': 'certificate', '.venv/bin/python': '', 'node_modules/.bin/lint': '' });
  const { root, home } = project;
  symlinkSync(join(root, '.venv'), join(home, 'venv'));
  const { machine } = await open(project, { isolate: false });
  const { SSL_CERT_FILE, ...rest } = machine.project.hideFrom({
    PATH: `${root}/node_modules/.bin:${dirname(root)}/node_modules/.bin:${home}/venv/bin:/usr/bin:bin`,
    npm_config_cache: `${root}/.npm`,
    NODE_OPTIONS: `--require ${root}/hook.js`,
    SSL_CERT_FILE: `${root}/ca.pem`,
    NEIGHBOUR: `${root}-2`,
    HTTPS_PROXY: 'http://proxy:8080',
  });
  expect(rest).toEqual({ PATH: '/usr/bin:bin', NEIGHBOUR: `${root}-2`, HTTPS_PROXY: 'http://proxy:8080' });
  expect([SSL_CERT_FILE.startsWith(root), readFileSync(SSL_CERT_FILE, 'utf8')]).toEqual([false, 'certificate']);
});

test('without bubblewrap a session runs unconfined, and an isolated run is not resumed', async () => {
  const project = createProject();
  project.env.PATH = project.home;
  const { machine, run } = await open(project);
  expect(machine.describe('session')).toEqual({ confinement: 'none' });
  expect((await run('session', 'echo ran')).stdout).toBe('ran\n');
  await expect(open(project, { earlier: [{ isolated: true }] })).rejects.toThrow('--isolate cannot work here');
});

describe.runIf(process.platform === 'linux')('a confined session', () => {
  test.each([
    [[], 'sessions'],
    [[{}], 'none'],
    [[{ confinement: 'none' }, { confinement: 'sessions' }], 'sessions'],
    [[{ isolated: true }], 'all'],
  ])('follows the stored conditions %j', async (earlier, confinement) => {
    expect((await open(createProject(), { earlier })).machine.describe('session').confinement).toBe(confinement);
  });

  test('finds in /tmp what its last turn left, and may say a last word when it is stopped', async () => {
    const { run } = await open(createProject());
    await run('session', 'echo kept > /tmp/note');
    const stop = new AbortController();
    const script = 'trap "sleep 0.2; cat /tmp/note; exit" TERM; echo ready >&2; while :; do sleep 0.05; done';
    const { stdout } = await run('session', script, { signal: stop.signal, onStderr: () => stop.abort() });
    expect(stdout).toBe('kept\n');
  });

  test('sees no other worktree, and keeps the tools of a HOME that is a repository', async () => {
    const project = createProject({ answer: 'PRIVATE' });
    for (const args of [
      ['init'],
      ['add', '.'],
      ['commit', '-m', 'x'],
      ['worktree', 'add', join(project.home, 'other')],
    ]) {
      await project.git(...args);
    }
    writeFiles(project.home, { 'bin/tool': '#!/bin/sh\necho ran', '.git/HEAD': 'PRIVATE', 'app/answer': 'PRIVATE' });
    project.env.PATH = `${project.home}/bin:${project.env.PATH}`;
    const look = async (root, paths) =>
      (await (await open(project, { root })).run('session', `tool; cd ${project.home}; cat ${paths}`)).stdout;
    expect(await look(project.root, 'other/answer')).toBe('ran\n');
    expect(await look(join(project.home, 'app'), 'app/answer .git/HEAD')).toBe('ran\n');
  });

  test('adds to what pnpm installed in setup, from the same store', async () => {
    const project = createProject();
    const modules = join(dirname(createRequire(import.meta.url).resolve('pnpm')), '..');
    project.env.PATH = `${modules}/.bin:${project.env.PATH}`;
    const { run, cwd } = await open(project);
    const library = (name) => ({ [`${name}/package.json`]: { name, version: '1.0.0' } });
    writeFiles(cwd, { 'package.json': { dependencies: { a: 'file:a' } }, ...library('a'), ...library('b') });
    const steps = [
      await run('script', 'pnpm install --offline'),
      await run('session', 'pnpm add --offline ./b'),
      await run('script', 'pnpm remove a'),
    ];
    expect(steps).toMatchObject(Array(3).fill({ exitCode: 0 }));
    expect(existsSync(join(cwd, '.pnpm-store'))).toBe(false);
  });

  test.each([undefined, true])("runs uv's Pythons and may add one, but changes none (isolate: %s)", async (isolate) => {
    const project = createProject();
    writeFiles(project.home, { '.local/share/uv/python/cpython-3.13/bin/python': '#!/bin/sh\necho 3.13' });
    const { run } = await open(project, { isolate });
    const script =
      'cd "$UV_PYTHON_INSTALL_DIR"; */bin/python; mkdir cpython-3.14 && echo added; touch cpython-3.13/x || echo kept';
    expect((await run('session', script)).stdout).toBe('3.13\nadded\nkept\n');
  });
});
