import { posix } from 'node:path';
import { formatCommand } from '../../common/units.ts';
import { listCommit } from '../../git/commit.ts';
import { readGit } from '../../git/read.ts';
import { parseFields } from '../../hosts/files.ts';
import { fields, string } from '../../hosts/json.ts';

/** How a project's packages are installed and its tests run. */
export interface Toolchain {
  setup?: string[];
  test?: string[];
  /** The command for only some of the test files. */
  narrow?(tests: string[]): string[];
  /** The `test` script of package.json, which an agent could replace. */
  script?: string;
}

interface Files {
  has(path: string): boolean;
  some(pattern: RegExp): boolean;
  read(path: string): Promise<string>;
}

/** By the files that the project has at a commit. Of several kinds, the first that has tests. */
export async function findToolchain(root: string, commit: string): Promise<Toolchain> {
  const paths = (await listCommit(root, commit)).files.map(({ path }) => path);
  const files: Files = {
    has: (path) => paths.includes(path),
    some: (pattern) => paths.some((path) => pattern.test(path)),
    read: async (path) => (paths.includes(path) ? readGit(root, ['cat-file', 'blob', `${commit}:./${path}`]) : ''),
  };
  const found = [findCompiled(files), await findNode(files), await findPython(files)];
  return found.find((toolchain) => toolchain?.test) ?? found.find(Boolean) ?? {};
}

function findCompiled({ has }: Files): Toolchain | undefined {
  if (has('go.mod')) {
    const listPackages = (tests: string[]): string[] => [
      ...new Set(tests.filter((path) => path.endsWith('_test.go')).map((path) => `./${posix.dirname(path)}`)),
    ];
    return {
      setup: ['go', 'mod', 'download'],
      test: ['go', 'test', './...'],
      narrow: (tests) => ['go', 'test', ...listPackages(tests)],
    };
  }
  const listTargets = (tests: string[]): string[] =>
    tests.flatMap((path) => /^tests\/([^/]+)\.rs$/.exec(path)?.[1] ?? []).map((name) => `--test=${name}`);
  return has('Cargo.toml')
    ? {
        setup: ['cargo', 'fetch'],
        test: ['cargo', 'test'],
        narrow: (tests) => ['cargo', 'test', ...listTargets(tests)],
      }
    : undefined;
}

async function findNode({ has, read }: Files): Promise<Toolchain | undefined> {
  if (!has('package.json')) return undefined;
  const manifest = parseFields(await read('package.json'));
  const hasPackages = ['dependencies', 'devDependencies', 'workspaces'].some(
    (key) => Object.keys(manifest[key] ?? {}).length > 0,
  );
  const choices: [boolean, string[] | undefined][] = [
    [has('pnpm-lock.yaml'), ['pnpm', 'install', '--frozen-lockfile']],
    [has('yarn.lock'), ['yarn', 'install', has('.yarnrc.yml') ? '--immutable' : '--frozen-lockfile']],
    [!hasPackages, undefined],
    [has('package-lock.json'), ['npm', 'ci', '--no-audit', '--no-fund']],
    [true, ['npm', 'install', '--no-audit', '--no-fund', '--no-package-lock']],
  ];
  const setup = choices.find(([fits]) => fits)?.[1];
  const script = string(fields(manifest, 'scripts').test);
  if (!script || script.includes('no test specified')) return { setup };
  const manager = setup?.[0] ?? 'npm';
  const narrow = (tests: string[]): string[] => [
    manager,
    'test',
    ...(manager === 'npm' ? ['--'] : []),
    ...tests.filter((path) => /\.[cm]?[jt]sx?$/.test(path)),
  ];
  return { setup, test: [manager, 'test'], narrow, script };
}

async function findPython({ has, some, read }: Files): Promise<Toolchain | undefined> {
  if (!some(/(^|\/)(test_[^/]+|[^/]+_test)\.py$/)) return undefined;
  const use = (setup: string[] | undefined, python: string[]): Toolchain => {
    const test = [...python, '-m', 'pytest'];
    return {
      setup,
      test,
      narrow: (tests) => [...test, ...tests.filter((path) => /(?<!conftest|__init__)\.py$/.test(path))],
    };
  };
  if (has('uv.lock')) return use(['uv', 'sync', '--frozen', '--all-extras'], ['.venv/bin/python']);
  if (has('poetry.lock'))
    return use(
      ['env', 'POETRY_VIRTUALENVS_IN_PROJECT=true', 'poetry', 'install', '--all-extras'],
      ['.venv/bin/python'],
    );
  const project = await read('pyproject.toml');
  const extras = ['test', 'tests', 'testing', 'dev'].filter((name) =>
    new RegExp(`^${name} *= *\\[`, 'm').test(project),
  );
  const lists = [
    'requirements.txt',
    'requirements-dev.txt',
    'requirements-test.txt',
    'dev-requirements.txt',
    'test-requirements.txt',
  ].filter(has);
  const isPackage = has('setup.py') || /^\[(project|build-system)\]/m.test(project);
  const wanted = [
    ...(isPackage ? ['-e', extras.length > 0 ? `.[${extras.join()}]` : '.'] : []),
    ...lists.flatMap((list) => ['-r', list]),
  ];
  if (wanted.length === 0) return use(undefined, ['python3']);
  const install = formatCommand(['.venv/bin/pip', 'install', ...wanted, 'pytest']);
  return use(['sh', '-c', `python3 -m venv .venv && echo '*' > .venv/.gitignore && ${install}`], ['.venv/bin/python']);
}

/** `--setup` and `--test` replace what was found. A line with a shell's signs is run by one, and an empty one is none. */
export function overrideToolchain(found: Toolchain, { setup, test }: { setup?: string; test?: string }): Toolchain {
  const toWords = (line: string): string[] | undefined =>
    line.trim() === ''
      ? undefined
      : /^[\w./@+-]+( +[\w./@:=,+-]+)*$/.test(line.trim())
        ? line.trim().split(/ +/)
        : ['sh', '-c', line];
  return {
    ...(test === undefined ? found : { test: toWords(test) }),
    setup: setup === undefined ? found.setup : toWords(setup),
  };
}

/** The checks that its tests pass, and that they are still the project's. */
export function listTestChecks({ test, script }: Toolchain): object[] {
  return [
    ...(test ? [{ type: 'command', name: 'The tests pass', run: test, timeoutMs: 600_000 }] : []),
    ...(script
      ? [
          {
            type: 'json-value',
            name: 'The test script is unchanged',
            path: 'package.json',
            pointer: '/scripts/test',
            equals: script,
          },
        ]
      : []),
  ];
}

export function describeTask(commit: string, { setup }: Toolchain, prompt: string): object {
  return { fixture: { commit }, ...(setup && { setup, setupOnce: true }), prompt };
}
