import { posix } from 'node:path';
import { type Fields, fields, list, string } from '../../common/json.ts';

/** One result in a runner's report. A skipped test has not passed. */
interface Reported {
  /** Absolute, where the report names it. */
  file?: string;
  name: string;
  passed: boolean;
}

/** How a test runner is asked for a report, and how that is read. */
interface Runner {
  /**
   * `each` has no time limit for a test, or does not name files in its report, so it is started once for each file.
   * `all` cannot be told which files to run.
   */
  takes: 'each' | 'several' | 'all';
  /** It runs all files in one process, which may be far quicker than a start for each. */
  sharesProcess?: boolean;
  /** What follows the check's own command, before the files. */
  flags(report: string): string[];
  /** What makes it print `<file>::<name>` for each test that its own settings select. */
  collect?: string[];
  /** `printed` is the runner's stdout. */
  read(report: string, printed: string): Reported[] | Promise<Reported[]>;
}

export const RUNNER_NAMES = [
  'node',
  'mocha',
  'jest',
  'vitest',
  'ava',
  'pytest',
  'go',
  'cargo',
  'junit',
  'exit',
] as const;

export type RunnerName = (typeof RUNNER_NAMES)[number];

export const RUNNERS: Record<RunnerName, Runner> = {
  node: {
    takes: 'each',
    flags: (report) => [
      '--test-reporter=spec',
      '--test-reporter-destination=stdout',
      '--test-reporter=junit',
      `--test-reporter-destination=${report}`,
    ],
    // It escapes the quotation marks of a name twice.
    read: (report) => readJunit(report.replaceAll('&amp;quot;', '&quot;'), 'suites'),
  },
  mocha: {
    takes: 'each',
    sharesProcess: true,
    flags: (report) => ['--exit', '--no-bail', '--reporter', 'xunit', '--reporter-options', `output=${report}`],
    read: (report) => readJunit(report, 'class'),
  },
  jest: {
    takes: 'several',
    flags: (report) => [
      '--ci',
      '--forceExit',
      '--bail=0',
      '--coverage=false',
      '--json',
      `--outputFile=${report}`,
      '--runTestsByPath',
    ],
    read: readJest,
  },
  vitest: {
    takes: 'several',
    flags: (report) => [
      '--run',
      '--coverage.enabled=false',
      '--reporter=default',
      '--reporter=json',
      `--outputFile=${report}`,
    ],
    read: readJest,
  },
  ava: { takes: 'each', flags: () => ['--tap', '--no-fail-fast'], read: (_report, printed) => readTap(printed) },
  pytest: {
    takes: 'each',
    collect: ['--collect-only', '--verbosity=-1'],
    flags: (report) => ['--maxfail=0', `--junitxml=${report}`],
    read: (report) => readJunit(report, 'class'),
  },
  go: { takes: 'each', flags: () => ['-json', '-count=1'], read: (_report, printed) => readGo(printed) },
  // Its JSON needs a nightly compiler.
  cargo: { takes: 'all', flags: () => ['--no-fail-fast'], read: (_report, printed) => readCargo(printed) },
  junit: { takes: 'all', flags: () => [], read: (report) => readJunit(report, 'class') },
  exit: { takes: 'all', flags: () => [], read: () => [] },
};

/** What the runner is given in order to run this file's tests. Go runs folders. */
export function toTarget(runner: RunnerName, path: string): string {
  return runner === 'go' ? `./${posix.dirname(path)}` : path;
}

/** Node puts every test in the class "test", and its place in nested suites. The others have a class for that. */
async function readJunit(report: string, namedBy: 'suites' | 'class'): Promise<Reported[]> {
  const { XMLParser } = await import('fast-xml-parser');
  const options = {
    ignoreAttributes: false,
    attributeNamePrefix: '',
    attributesGroupName: '$',
    isArray: (name: string, _path: unknown, _leaf: boolean, isAttribute: boolean) => !isAttribute && name !== '$',
    stopNodes: ['*.failure', '*.error', '*.system-out', '*.system-err'],
    htmlEntities: true,
    processEntities: { maxTotalExpansions: report.length },
  };
  const visit = (node: Fields, above: string[]): Reported[] => [
    ...list(node.testcase).map((item) => {
      const { name, classname, file } = fields(item, '$');
      const passed = !['failure', 'error', 'skipped'].some((key) => key in fields(item));
      return {
        file: string(file),
        name: [...(namedBy === 'suites' ? above : [classname]), name].filter(Boolean).join(' '),
        passed,
      };
    }),
    ...[...list(node.testsuites), ...list(node.testsuite)].flatMap((suite) =>
      visit(fields(suite), [...above, string(fields(suite, '$').name) ?? '']),
    ),
  ];
  return visit(new XMLParser(options).parse(report), []);
}

function readJest(report: string): Reported[] {
  return list(JSON.parse(report).testResults).flatMap((suite) =>
    list(fields(suite).assertionResults).map((test) => ({
      file: string(fields(suite).name),
      name: String(fields(test).fullName),
      passed: fields(test).status === 'passed',
    })),
  );
}

function readTap(printed: string): Reported[] {
  return [...printed.matchAll(/^(not )?ok \d+ - (.*?)( # (?:SKIP|TODO))?$/gm)].map(([, not, name = '', skip]) => ({
    name,
    passed: !not && !skip,
  }));
}

function readGo(printed: string): Reported[] {
  const events = (printed.match(/^\{.*"Action":"(pass|fail|skip)".*\}$/gm) ?? []).map((line) =>
    fields(JSON.parse(line)),
  );
  return events.flatMap(({ Test, Action }) => (Test ? { name: String(Test), passed: Action === 'pass' } : []));
}

/** A documentation test is named by its line, which any edit above it changes. */
function readCargo(printed: string): Reported[] {
  return [...printed.matchAll(/^test (.+?)(?: \(line \d+\).*?)? \.\.\. (ok|FAILED)$/gm)].map(
    ([, name = '', result]) => ({
      name,
      passed: result === 'ok',
    }),
  );
}
