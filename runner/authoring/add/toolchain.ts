import { parse as parseToml } from 'smol-toml';
import { ignoreFailure } from '../../common/failures.ts';
import { fields, list, string, strings } from '../../common/json.ts';
import { formatCommand } from '../../common/units.ts';
import { listCommit } from '../../git/commit.ts';
import { readGit } from '../../git/read.ts';
import { parseFields } from '../../hosts/files.ts';
import type { Task } from '../../schema/scenario.ts';

/** How a project's packages are installed and its tests run. */
export interface Toolchain {
  setup?: string[];
  test?: string[];
  /** The scripts of package.json. */
  scripts?: Record<string, string>;
  /** What starts a package's program, where node_modules/.bin does not hold it. */
  launcher?: string[];
}

/** `--setup` and `--test`. */
export interface Commands {
  setup?: string;
  test?: string;
}

interface Files {
  has(path: string): boolean;
  some(pattern: RegExp): boolean;
  read(path: string): Promise<string>;
}

const FOR_TESTS = ['test', 'tests', 'testing', 'dev'];

/** By the files that the project has at a commit. Of several kinds, the first that has tests. */
export async function findToolchain(root: string, commit: string): Promise<Toolchain> {
  const paths = (await listCommit(root, commit)).files.map(({ path }) => path);
  const files: Files = {
    has: (path) => paths.includes(path),
    some: (pattern) => paths.some((path) => pattern.test(path)),
    read: async (path) => (paths.includes(path) ? readGit(root, ['cat-file', 'blob', `${commit}:./${path}`]) : ''),
  };
  const found = [await findCompiled(files), await findNode(files), await findPython(files)];
  return found.find((toolchain) => toolchain?.test) ?? found.find(Boolean) ?? {};
}

async function findCompiled({ has, read }: Files): Promise<Toolchain | undefined> {
  if (has('go.mod')) return { setup: ['go', 'mod', 'download'], test: ['go', 'test', './...'] };
  const members = /^\[workspace\]/m.test(await read('Cargo.toml')) ? ['--workspace'] : [];
  return has('Cargo.toml') ? { setup: ['cargo', 'fetch'], test: ['cargo', 'test', ...members] } : undefined;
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
  const scripts = Object.fromEntries(
    Object.entries(fields(manifest, 'scripts')).map(([name, line]) => [name, String(line)]),
  );
  const found = { setup, scripts, launcher: has('.yarnrc.yml') ? ['yarn'] : undefined };
  return !scripts.test || scripts.test.includes('no test specified')
    ? found
    : { ...found, test: [setup?.[0] ?? 'npm', 'test'] };
}

async function findPython({ has, some, read }: Files): Promise<Toolchain | undefined> {
  if (!some(/(^|\/)(test_[^/]+|[^/]+_test|tests)\.py$/)) return undefined;
  const test = ['.venv/bin/python', '-m', 'pytest'];
  const text = await read('pyproject.toml');
  const manifest = fields(ignoreFailure(() => parseToml(text)));
  const groups = fields(manifest, 'dependency-groups');
  const pickNames = (table: object): string[] => FOR_TESTS.filter((name) => name in table);
  // Other extras and groups may conflict with each other.
  const extras = pickNames(fields(fields(manifest, 'project'), 'optional-dependencies'));
  if (has('uv.lock')) {
    const wanted = [...extras.map((name) => `--extra=${name}`), ...pickNames(groups).map((name) => `--group=${name}`)];
    return { setup: ['uv', 'sync', '--frozen', ...wanted], test };
  }
  if (has('poetry.lock'))
    return { setup: ['env', 'POETRY_VIRTUALENVS_IN_PROJECT=true', 'poetry', 'install', '--all-extras'], test };
  const lists = [
    'requirements.txt',
    'requirements-dev.txt',
    'requirements-test.txt',
    'dev-requirements.txt',
    'test-requirements.txt',
  ].filter(has);
  // Only a recent pip reads groups itself. A Set visits each of a loop of groups once.
  const included = new Set(pickNames(groups));
  for (const name of included)
    for (const item of list(groups[name])) included.add(string(fields(item)['include-group']) ?? name);
  const isPackage = has('setup.py') || 'project' in manifest || 'build-system' in manifest;
  const wanted = [
    ...(isPackage ? ['-e', extras.length > 0 ? `.[${extras.join()}]` : '.'] : []),
    ...lists.flatMap((file) => ['-r', file]),
    ...[...included].flatMap((name) => strings(groups[name])),
  ];
  if (wanted.length === 0) return { test: ['python3', '-m', 'pytest'] };
  const install = formatCommand(['.venv/bin/pip', 'install', ...wanted, 'pytest']);
  return { setup: ['sh', '-c', `python3 -m venv .venv && echo '*' > .venv/.gitignore && ${install}`], test };
}

/** `--setup` and `--test` replace what was found. A line with a shell's signs is run by one, and an empty one is none. */
export function overrideToolchain(found: Toolchain, { setup, test }: Commands): Toolchain {
  const toWords = (line: string): string[] | undefined =>
    line.trim() === ''
      ? undefined
      : /^[\w./@+-]+( +[\w./@:=,+-]+)*$/.test(line.trim())
        ? line.trim().split(/ +/)
        : ['sh', '-c', line];
  return {
    ...found,
    test: test === undefined ? found.test : toWords(test),
    setup: setup === undefined ? found.setup : toWords(setup),
  };
}

/** The checks that its tests pass, and that they are still the project's. */
export function listTestChecks({ test, scripts }: Toolchain): object[] {
  const script = test?.at(-1) === 'test' && scripts?.test;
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

export function describeTask(commit: string, { setup }: Toolchain, prompt: string): Task {
  return { fixture: { commit }, ...(setup && { setup, setupOnce: true }), prompt };
}
