import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, test } from 'vitest';
import { listBlocks } from '../docs/markdown.ts';
import { openSite } from '../support/browser.ts';
import { copyCheckout, packCheckout, readNpmSettings } from '../support/package.ts';
import { createFolder, createProject, REPOSITORY } from '../support/project.ts';

const FILES = {
  'package.json': { name: 'consumer', private: true, type: 'module' },
  '.npmrc': 'allow-git=root\n',
  'trialbook.jsonc': {
    eval: { host: 'shell', scenarios: 'eval/scenarios/*.eval.json' },
    hosts: { shell: { command: ['sh', '{root}/agent.sh'] } },
    harness: { files: ['AGENTS.md'] },
  },
  'agent.sh': `grep -q Multiply AGENTS.md || exit 0
    cp "$(dirname "$0")/eval/scenarios/first-fix.samples/pass-fixed/cart.mjs" .`,
  'AGENTS.md': 'Do nothing.\n',
};

const EXAMPLES = Object.fromEntries(
  listBlocks('docs/api.md').flatMap(({ language, text }, n) => (language === 'ts' ? [[`example-${n}.ts`, text]] : [])),
);

/** For a git URL, npm installs every development dependency and compiles the package. */
const INSTALL_MS = 1_800_000;

describe.each([
  ['a tarball', '10.9.11', packCheckout],
  ['a git URL', '12.2.3', async () => `git+${pathToFileURL(await copyCheckout())}`],
])('installed from %s by npm %s', (source, version, makeSource) => {
  let project: ReturnType<typeof createProject>;
  const trialbook = (...args) => runReadOnly('node_modules/.bin/trialbook', ...args);

  /** Root writes through any mode, so on Linux the packages are mounted read-only. */
  function runReadOnly(...argv) {
    const modules = join(project.root, 'node_modules');
    if (process.platform !== 'linux') return project.exec(argv[0], argv.slice(1));
    return project.exec('bwrap', ['--dev-bind', '/', '/', '--ro-bind', modules, modules, ...argv]);
  }

  beforeAll(async () => {
    project = createProject(FILES);
    const types = JSON.parse(readFileSync(join(REPOSITORY, 'node_modules/@types/node/package.json'), 'utf8'));
    const install = ['install', await makeSource(), `@types/node@${types.version}`];
    const [settings, npm] = [await readNpmSettings(), createFolder('npm')];
    await project.exec('npm', ['install', '--prefix', npm, `npm@${version}`], { env: settings, reject: true });
    const env = { ...settings, PATH: `${npm}/node_modules/.bin:${project.env.PATH}` };
    expect((await project.exec('npm', ['--version'], { env })).stdout).toBe(version);
    await project.exec('npm', install, { env, reject: true });
    await project.exec('chmod', ['-R', 'a-w', 'node_modules'], { reject: true });
    expect(await trialbook('init')).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('created eval/') });
  }, INSTALL_MS);

  test('it holds no tests, sources, demo content or hosts', () => {
    const list = (path) => readdirSync(join(project.root, 'node_modules', path)).sort();
    expect(list('trialbook').filter((name) => name !== 'node_modules')).toEqual(
      'LICENSE README.md bin docs examples lib package.json public'.split(' '),
    );
    expect(list('trialbook/examples')).toEqual(['github']);
    expect(list('').filter((name) => /opencode|anthropic|playwright|promptfoo|allure/.test(name))).toEqual([]);
  });

  test('init, eval, compare and site work while the package is read-only', async () => {
    expect((await runReadOnly('touch', 'node_modules/trialbook/probe')).exitCode).toBe(1);
    const { $schema } = JSON.parse(project.read('eval/scenarios/first-fix.eval.json'));
    expect(existsSync(join(project.root, 'eval/scenarios', $schema))).toBe(true);

    expect(await trialbook('eval', '--trials', '5', '--label', 'before')).toMatchObject({ exitCode: 1 });
    project.write({ 'AGENTS.md': 'Multiply.\n' });
    expect(await trialbook('eval', '--trials', '5', '--label', 'after')).toMatchObject({ exitCode: 0 });
    const comparison = JSON.parse((await trialbook('compare', 'before', 'after', '--json')).stdout);
    expect(comparison).toMatchObject({ verdict: 'improved', harnessDiff: [{ path: 'AGENTS.md' }] });

    expect(await trialbook('site', '--out', 'public')).toMatchObject({ exitCode: 0 });
    const site = await openSite(join(project.root, 'public'));
    try {
      const trial = await site.open(`runs/${comparison.candidate}/first-fix/0/`);
      expect(await trial.locator('main').innerText()).toContain('item.price * item.quantity');
      expect(await trial.evaluate(() => document.styleSheets.length)).toBeGreaterThan(0);
      const compare = await site.open(`compare/?base=${comparison.base}&candidate=${comparison.candidate}`);
      expect(await compare.locator('#verdict > *').first().innerText()).toMatch(/improved/i);
      expect(site.problems).toEqual([]);
    } finally {
      await site.close();
    }
  });

  test("the manual's examples of the API run", async () => {
    project.write({ ...EXAMPLES, 'AGENTS.md': 'Multiply.\n' });
    const outputs = [];
    for (const name of Object.keys(EXAMPLES)) outputs.push(await runReadOnly('node', name));
    expect(outputs).toMatchObject([
      { exitCode: 0, stdout: expect.stringContaining('first-fix: 5/5') },
      { exitCode: 0, stdout: expect.stringMatching(/^inconclusive/) },
      { exitCode: 0, stdout: expect.stringContaining('first-fix') },
    ]);
  });

  test('they type-check against its declarations, and a wrong use does not', async () => {
    project.write({ ...EXAMPLES, 'wrong.ts': "import { runEval } from 'trialbook';\nrunEval({ trials: '3' });\n" });
    const flags = '--noEmit --strict --module nodenext --target es2024 --types node'.split(' ');
    // Checking the declarations themselves is slow, and they are the same in both.
    if (source === 'a git URL') flags.push('--skipLibCheck');
    const tsc = join(REPOSITORY, 'node_modules/.bin/tsc');
    const { stdout } = await runReadOnly(tsc, ...flags, ...Object.keys(EXAMPLES), 'wrong.ts');
    expect(stdout).toBe("wrong.ts(2,11): error TS2322: Type 'string' is not assignable to type 'number'.");
  });
});
