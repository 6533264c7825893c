import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createFolder, createShellProject, REPOSITORY, scenario } from '../support/project.ts';
import { verdictsOf } from '../support/runs.ts';

const vitest = (name) =>
  `import { expect, test } from 'vitest';\nimport { double } from '${name}';\ntest('doubles', () => expect(double(3)).toBe(6));\n`;
const BROKEN = 'export const double = (n) => n + 2;\n';
const FIX = (file) => `sed 's/n + 2/n * 2/' ${file} > ../fixed; cat ../fixed > ${file}`;

/** Each kind of project leaves caches behind when its tests run, and installs files that hold their own path. */
const PROJECTS = {
  'npm and Vitest': {
    setup: ['npm', 'install', '--offline', '--no-package-lock', '--ignore-scripts', '--no-audit'],
    tests: 'npm test',
    source: 'double.js',
    cache: 'node_modules',
    files: {
      '.gitignore': 'node_modules\n',
      'package.json': {
        type: 'module',
        scripts: { test: 'vitest run' },
        devDependencies: { vitest: `file:${REPOSITORY}/node_modules/vitest` },
      },
      'double.js': BROKEN,
      'double.test.js': vitest('./double.js'),
    },
  },
  pnpm: {
    setup: ['pnpm', 'install', '--offline', '--no-lockfile'],
    tests: 'pnpm install --offline --no-lockfile && pnpm test',
    source: 'double.js',
    cache: 'node_modules',
    files: {
      '.gitignore': 'node_modules\n',
      'package.json': { type: 'module', scripts: { test: 'check' }, devDependencies: { check: 'file:check' } },
      'check/package.json': { name: 'check', version: '1.0.0', type: 'module', bin: 'index.js' },
      'check/index.js': `#!/usr/bin/env node
        const { double } = await import(process.cwd() + '/double.js');
        process.exit(Number(double(3) !== 6 || !import.meta.filename.startsWith(process.cwd()) || !process.env.NODE_PATH.includes(process.cwd())));`,
      'double.js': BROKEN,
    },
  },
  'Python and pytest': {
    setup: [
      'sh',
      '-c',
      'python3 -m venv --without-pip --system-site-packages .venv && echo "$PWD/src" > "$(echo .venv/lib/*/site-packages)/own.pth"',
    ],
    tests: '. .venv/bin/activate && python -m pytest -q && test "$VIRTUAL_ENV" = "$PWD/.venv"',
    source: 'src/double.py',
    cache: '.pytest_cache',
    files: {
      '.gitignore': '.venv\n__pycache__\n.pytest_cache\n',
      'src/double.py': 'def double(n):\n    return n + 2\n',
      'test_double.py': 'from double import double\n\ndef test_doubles():\n    assert double(3) == 6\n',
    },
  },
};

test.each(Object.entries(PROJECTS))(
  'with %s, running the tests is no regression, and a regrade agrees',
  async (_, kind) => {
    const { setup, tests, source, files } = kind;
    const checks = [
      { type: 'command', run: ['sh', '-c', tests] },
      { type: 'diff-allowlist', allow: [source] },
    ];
    const project = createShellProject({
      agent: `test "$TRIALBOOK_TRIAL" = 0 || exit 0; ${FIX(source)}; test ! -e AGENTS.md || { ${tests}; }`,
      scenarios: [scenario({ task: { setup, setupOnce: true }, checks })],
      files: Object.fromEntries(Object.entries(files).map(([path, content]) => [`eval/fixture/${path}`, content])),
    });
    const bin = createFolder('bin');
    symlinkSync(join(REPOSITORY, 'node_modules/.bin/pnpm'), join(bin, 'pnpm'));
    project.env.PATH = `${bin}:${project.env.PATH}`;

    const { json, stderr } = await project.json(['eval', '--against', 'none', '--trials', '2']);
    expect(verdictsOf(json), stderr).toEqual(['pass', 'fail']);
    expect(json.comparison.scenarios.review.difference).toBe(0);
    const [fixed] = json.scenarios.review.trials;
    expect(fixed).toMatchObject({ sharedSetup: true, changes: [{ path: source }] });
    expect(fixed.ignored.map(({ path }) => path)).toContain(kind.cache);

    // Reworded, so that no stored result can stand in.
    checks[0].run[2] += ' # again';
    project.write({ 'eval/review.eval.json': scenario({ task: { setup, setupOnce: true }, checks }) });
    expect(verdictsOf((await project.json(['regrade', 'latest'])).json)).toEqual(['pass', 'fail']);
  },
);
