import { existsSync, readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { toolchainEnvironment } from '../../runner/process/toolchains.ts';
import { createFolder, createShellProject, scenario, writeFiles } from '../support/project.ts';
import { readStored } from '../support/runs.ts';

const PNPM = join(dirname(createRequire(import.meta.url).resolve('pnpm')), 'bin/pnpm.cjs');

/** Laid out as asdf lays it out: a shim on PATH, versions in a data folder, and the default in HOME. */
const MANAGED = {
  '.asdf/shims/lint': `#!/bin/sh
exec "\${ASDF_DATA_DIR:-$HOME/.asdf}/installs/lint/$(cut -d ' ' -f 2 "$HOME/.tool-versions")/lint"`,
  '.asdf/installs/lint/2.0/lint': '#!/bin/sh\necho lint 2.0',
  '.tool-versions': 'lint 2.0\n',
};

afterEach(() => vi.unstubAllEnvs());

test.each([[[]], [['--isolate']]])('setup, the agent and checks share toolchains and one store: %j', async (flags) => {
  const project = createShellProject({
    agent: 'lint; pnpm add --offline ./b > /dev/null && echo added',
    scenarios: [
      scenario({
        task: { setup: ['sh', '-c', 'lint && pnpm install --offline'] },
        checks: [{ type: 'command', run: ['sh', '-c', 'lint && pnpm remove a'] }],
      }),
    ],
    files: {
      'eval/fixture/package.json': { dependencies: { a: 'file:a' } },
      'eval/fixture/.gitignore': 'node_modules\n',
      'eval/fixture/a/package.json': { name: 'a', version: '1.0.0' },
      'eval/fixture/b/package.json': { name: 'b', version: '1.0.0' },
    },
  });
  writeFiles(project.home, { ...MANAGED, 'bin/pnpm': `#!/bin/sh\nexec node '${PNPM}' "$@"` });
  const folders = [join(project.home, '.asdf/shims'), join(project.home, 'bin'), join(PNPM, '../../../.bin')];
  project.env.PATH = [...folders, project.env.PATH].join(':');

  const { json: report } = await project.json(['eval', ...flags]);
  const [trial] = report.scenarios.review.trials;
  expect(trial.error).toBeUndefined();
  expect([trial.verdict, readStored(project, report, trial.answer)]).toEqual(['pass', 'lint 2.0\nadded\n']);
  expect(existsSync(join(project.home, '.local/share/pnpm/store'))).toBe(flags.length === 0);
  expect(readdirSync(project.temp).filter((name) => name !== 'node-compile-cache')).toEqual([]);
});

function stubHome(files) {
  const home = createFolder('home');
  writeFiles(home, files);
  for (const name of Object.keys(process.env)) vi.stubEnv(name, undefined);
  vi.stubEnv('HOME', home);
  return home;
}

test("a toolchain is named where it is installed, and the user's own variables win", () => {
  const home = stubHome({ '.rustup/settings.toml': '', '.volta/bin/node': '' });
  vi.stubEnv('VOLTA_HOME', '/opt/volta');
  vi.stubEnv('ASDF_NODEJS_VERSION', '24.1.0');
  vi.stubEnv('MISE_GITHUB_TOKEN', 'private');
  const env = toolchainEnvironment();
  expect(env).toMatchObject({
    RUSTUP_HOME: join(home, '.rustup'),
    CARGO_HOME: join(home, '.cargo'),
    VOLTA_HOME: '/opt/volta',
    ASDF_NODEJS_VERSION: '24.1.0',
  });
  expect([env.PYENV_ROOT, env.MISE_GITHUB_TOKEN]).toEqual([undefined, undefined]);
});

test('a HOME that cannot be written lends no cache', () => {
  vi.stubEnv('HOME', join(stubHome({}), 'missing'));
  expect(toolchainEnvironment()).toEqual({});
});

test.runIf(process.platform === 'linux').each([
  ['.npmrc', '_authToken=private\r\nstore-dir = ~/store\r\n'],
  ['.config/pnpm/config.yaml', 'storeDir: "~/store"\n'],
])("the store that %s sets is the agent's too", (file, text) => {
  const store = join(stubHome({ [file]: text }), 'store');
  expect(toolchainEnvironment()).toMatchObject({ npm_config_store_dir: store, pnpm_config_store_dir: store });
});
