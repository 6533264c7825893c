// Reads a project's test command, to find the runner behind it and the files that it runs.
import { basename } from 'node:path';
import { type Command, forEachChild, parse, type SyntaxNode } from 'unbash';
import { isTestPath } from '../../checks/tests/paths.ts';
import { REPORT, type Suite } from '../../checks/tests/run.ts';
import { RUNNERS, type RunnerName, toTarget } from '../../checks/tests/runners.ts';
import { isGlob, matchesGlob } from '../../common/glob.ts';
import { isWithin, normalizePath } from '../../common/safe-path.ts';
import { formatCommand } from '../../common/units.ts';
import type { Toolchain } from './toolchain.ts';

export interface FoundSuite extends Suite {
  /** What the runner can be given, of these paths. */
  pickFiles(paths: string[]): string[];
  /** The other runners that the command starts. */
  others?: string[];
}

const SETS_VARIABLE = /^\w+=|^(cross-)?env$/;
const SCRIPT = /\.[cm]?[jt]sx?$/;
const NAMED_AS_TEST = /[._-](test|spec)\.\w+$|(^|\/)test([._-][^/]*)?\.\w+$/;
const HELPER = /(^|\/)_*(fixtures?|helpers?|support|mocks?|stubs?|snapshots)_*[/.]|\.d\.ts$/;

/** Options that would hide a result or slow the run. The first kind takes a value. */
const REPORTS_TO = /^(-R|-O|--(test-)?reporters?(-options?|-destination)?|--outputFile|--junit-?xml|--cov(-report)?)$/;
const NEEDLESS =
  /^(-b|-x|run|watch|--(bail|watch\w*|(experimental-test-)?coverage[\w.]*|json|run|ci|exit|forceExit|recursive|(test-)?reporter[\w-]*|outputFile|junit-?xml|cov[\w-]*)(=.*)?)$/;
/** Options whose value may look like a test's file. */
const LOADS =
  /^(-r|-c|-p|--(require|import|file|config|(experimental-)?loader|root(Dir|dir)?|dir|ignore|exclude|setup\w*))$/;

/** `paths` are the files of the commit. A command whose runner is not known is judged by its exit code. */
export function findSuite({ test = [], scripts = {}, launcher }: Toolchain, paths: string[]): FoundSuite {
  const whole = { run: test, pickFiles: () => [''] };
  if (test.some((word) => word.includes(REPORT))) return { runner: 'junit', ...whole };
  const commands = listCommands(formatCommand(test), scripts);
  const found = commands.flatMap((words, at) => {
    const call = readCall(words, launcher);
    return call ? { ...call, at } : [];
  });
  const [call] = found;
  // A command that leaves the project's folder cannot be given paths from its root.
  if (!call || commands.some(([program]) => program === 'cd')) return { runner: 'exit', ...whole };
  const { runner, start, args, at } = call;
  if (RUNNERS[runner].takes === 'all') return { runner, ...whole, run: [...start, ...args] };

  const isSelection = (word: string, index: number, words: string[] = args): boolean =>
    !word.startsWith('-') &&
    !LOADS.test(words[index - 1] ?? '') &&
    !REPORTS_TO.test(words[index - 1] ?? '') &&
    (/[*$`]|\.\.\.$/.test(word) || paths.some((path) => isWithin(normalizePath(word) || path, path)));
  const options = args.filter(
    (word, index) =>
      !isSelection(word, index) &&
      !NEEDLESS.test(word) &&
      !REPORTS_TO.test(word) &&
      !(REPORTS_TO.test(args[index - 1] ?? '') && !word.startsWith('-')),
  );
  const selections = found.flatMap((other) => (other.runner === runner ? [other.args.filter(isSelection)] : []));
  const builds = commands
    .slice(0, at)
    .filter(
      (words) =>
        /\b(build|compile|tsc|rollup|tsup|webpack|babel)\b/.test(words.join(' ')) && !words.includes('--noEmit'),
    );
  const script = `PATH="$PWD/node_modules/.bin:$PATH"; ${builds.map(formatCommand).join(' && ')}`;
  return {
    runner,
    run: [...start, ...options],
    build: builds.length > 0 ? ['sh', '-c', script] : undefined,
    others: found.flatMap((other) => (other.runner === runner ? [] : other.runner)),
    pickFiles(given) {
      const cases = new Set(selections.flatMap((selection) => listCases(runner, selection, paths)));
      return [...new Set(given.filter((path) => cases.has(path)).map((path) => toTarget(runner, path)))];
    },
  };
}

/** The files that hold tests, as the command selects them or else as the runner's users name them. */
function listCases(runner: RunnerName, selection: string[], paths: string[]): string[] {
  if (runner === 'go') return paths.filter((path) => path.endsWith('_test.go') && !path.includes('testdata/'));
  const isPlain = selection.length > 0 && selection.every((word) => !/[$`{(]/.test(word));
  const selects = (path: string): boolean =>
    selection
      .map(normalizePath)
      .some((word) => (isGlob(word) ? matchesGlob(word, path) : word === '' || isWithin(word, path)));
  const selected = paths.filter((path) => (isPlain ? selects(path) : isTestPath(path)));
  if (runner === 'pytest') return selected.filter((path) => /(^|\/)(test_[^/]+|[^/]+_test|tests)\.py$/.test(path));
  const scripts = selected.filter((path) => SCRIPT.test(path) && !path.includes('node_modules/'));
  // These two pass over a file that their own settings do not select.
  if (RUNNERS[runner].takes === 'several') return scripts;
  const named = scripts.filter((path) => NAMED_AS_TEST.test(path));
  const others = scripts.filter((path) => !HELPER.test(path) && (isPlain || isTestPath(path)));
  return named.length > others.length / 2 ? named : others;
}

/** The words of each command that a line runs, through package.json's scripts and `sh -c`. */
function listCommands(line: string, scripts: Record<string, string>, depth = 0): string[][] {
  const nodes: Command[] = [];
  const visit = (node: SyntaxNode): void =>
    node.type === 'Command' ? void nodes.push(node) : forEachChild(node, visit);
  visit(parse(line));
  return nodes.flatMap(({ prefix, name, args }) => {
    const words = [
      ...prefix.flatMap((item) => (item.type === 'Assignment' ? item.text.replace(/['"]/g, '') : [])),
      ...(name ? [name, ...args] : []).map((word) => (word.type === 'Assignment' ? word.text : word.value)),
    ];
    const start = words.findIndex((word) => !SETS_VARIABLE.test(word));
    const [program = '', ...rest] = words.slice(start);
    const follow = (inner: string): string[][] =>
      listCommands(inner, scripts, depth + 1).map((own) => [...words.slice(0, start), ...own]);
    if (depth > 4) return [words];
    if (/^(ba)?sh$/.test(program) && rest[0] === '-c') return follow(rest[1] ?? '');
    const plain = rest.filter((word) => !/^(-|run(-script)?$)/.test(word));
    const called = /^(npm|pnpm|yarn)$/.test(program)
      ? plain.slice(0, 1)
      : /^(run-[sp]|npm-run-all)$/.test(program)
        ? plain
        : [];
    const names = called.flatMap((glob) => Object.keys(scripts).filter((script) => matchesGlob(glob, script)));
    const extra = rest.includes('--') ? ` ${formatCommand(rest.slice(rest.indexOf('--') + 1))}` : '';
    return names.length > 0
      ? names.flatMap((script) => follow(`${scripts[`pre${script}`] ?? ''}\n${scripts[script]}${extra}`))
      : [words];
  });
}

/** Splits a command at its runner. What only wraps that, such as a tool for coverage, is left out. */
function readCall(
  words: string[],
  launcher: string[] | undefined,
): { runner: RunnerName; start: string[]; args: string[] } | undefined {
  const first = words.findIndex((word) => !SETS_VARIABLE.test(word));
  const variables = words.slice(0, first).filter((word) => word.includes('='));
  const env = variables.length > 0 ? ['env', ...variables] : [];
  const installed = (name: string): string[] => (launcher ? [...launcher, name] : [`node_modules/.bin/${name}`]);
  for (const [at, word] of words.entries()) {
    const [name, args] = [basename(word).replace(/^_|(-3|\.m?js)$/g, ''), words.slice(at + 1)];
    const written = [...env, ...words.slice(first, at + 1)];
    if (at < first) continue;
    if (name === 'jest' || name === 'vitest' || name === 'mocha' || name === 'ava')
      return {
        runner: name,
        start: word.includes('/') && words[first] === 'node' ? written : [...env, ...installed(name)],
        args,
      };
    if (name === 'pytest') return { runner: name, start: written, args };
    if ((name === 'go' || name === 'cargo') && args[0] === 'test')
      return { runner: name, start: [...written, 'test'], args: args.slice(1) };
    if ((name === 'node' || name === 'tsx') && args.includes('--test'))
      return { runner: 'node', start: [...env, ...(name === 'node' ? [word] : installed(name))], args };
  }
  return undefined;
}
