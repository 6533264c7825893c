import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { LIMITS } from '../../common/limits.ts';
import { removePath } from '../../disk/disk.ts';
import { readStartOrNothing } from '../../process/open-file.ts';
import type { ProcessResult } from '../../process/run.ts';
import { avoidClash, usesFixedPort } from './ports.ts';
import { RUNNERS, type RunnerName } from './runners.ts';

/** How a project's tests are run. */
export interface Suite {
  runner: RunnerName;
  run: string[];
  /** What must run first, after each change to the code. */
  build?: string[];
}

export interface TestPlace {
  sandbox: string;
  run(argv: readonly string[], timeoutMs: number): Promise<ProcessResult>;
}

export interface TestRun {
  files: string[];
  /** Whether each test passed, by `<file>::<name>`. Tests of one name pass only together. */
  tests: Map<string, boolean>;
  /** The files that ran out of time. */
  late: string[];
  /** What the programs that failed printed. */
  output: string;
  /** The program that could not be started, or was interrupted. */
  stopped?: { argv: string[]; result: ProcessResult };
}

/** In a command for `junit`, the file that it must write. */
export const REPORT = '{report}';

const SEPARATOR = '::';

/** Up to this many files are not worth trying together. */
const FEW_FILES = 8;

/** The files of these tests. The one file of a runner that takes none is empty. */
export function listTestFiles(tests: Iterable<string>): string[] {
  return [...new Set([...tests].map((test) => test.slice(0, Math.max(0, test.indexOf(SEPARATOR)))))];
}

/** Runs the files, and reads the runner's report. Each start of the runner has the time limit. */
export async function runTests(place: TestPlace, suite: Suite, files: string[], timeoutMs: number): Promise<TestRun> {
  const { takes, sharesProcess } = RUNNERS[suite.runner];
  const outcome: TestRun = { files, tests: new Map(), late: [], output: '' };
  const start = async (argv: string[], batch: string[], counts = true): Promise<ProcessResult> => {
    const result = await avoidClash(usesFixedPort(place.sandbox, batch), () => place.run(argv, timeoutMs));
    if (result.startError || result.aborted) outcome.stopped = { argv, result };
    if (counts && result.timedOut) outcome.late.push(...batch);
    if (counts && result.exitCode !== 0)
      outcome.output = `${outcome.output}${result.stdout}\n${result.stderr}\n`.slice(-LIMITS.outputBytes);
    return result;
  };
  if (files.length === 0 || (suite.build && (await start(suite.build, files)).exitCode !== 0)) return outcome;
  if (sharesProcess && files.length > FEW_FILES)
    outcome.tests = await runBatch(place, suite, files, (argv) => start(argv, files, false));
  // One file can spoil a shared process for the others, so any that did not wholly pass there is run alone.
  const failed = listTestFiles([...outcome.tests].flatMap(([test, passed]) => (passed ? [] : test)));
  const done = new Set(listTestFiles(outcome.tests.keys()).filter((file) => !failed.includes(file)));
  for (const batch of takes === 'each' ? files.flatMap((file) => (done.has(file) ? [] : [[file]])) : [files]) {
    if (outcome.stopped) break;
    for (const [test, passed] of await runBatch(place, suite, batch, (argv) => start(argv, batch)))
      outcome.tests.set(test, passed || outcome.tests.get(test) === true);
  }
  return outcome;
}

/** One start of the runner. */
async function runBatch(
  { sandbox }: TestPlace,
  { runner, run }: Suite,
  batch: string[],
  start: (argv: string[]) => Promise<ProcessResult>,
): Promise<TestRun['tests']> {
  const { takes, flags, read } = RUNNERS[runner];
  const report = join(sandbox, `.report-${randomUUID()}`);
  const result = await start([
    ...run.map((word) => word.replaceAll(REPORT, report)),
    ...flags(report),
    ...(takes === 'all' ? [] : batch),
  ]);
  const written = readStartOrNothing(report, LIMITS.patchBytes).toString();
  removePath(report);
  const tests: TestRun['tests'] = new Map();
  if (result.startError || result.aborted) return tests;
  if (runner === 'exit') tests.set('the tests', result.exitCode === 0 && !result.timedOut);
  // A runner that crashed leaves no report, or half of one.
  const reported = await (async () => read(written, result.stdout))().catch(() => []);
  for (const { file: named, name, passed } of reported) {
    const file = takes === 'each' && batch.length === 1 ? batch[0] : named;
    // An older Mocha names no files.
    if (file === undefined && takes !== 'all') continue;
    const test = (takes === 'all' ? name.replaceAll(SEPARATOR, ' ') : `${file}${SEPARATOR}${name}`)
      .replaceAll(`${sandbox}/`, '')
      .replace(/\s+/g, ' ')
      .trim();
    tests.set(test, passed && (tests.get(test) ?? true));
  }
  return tests;
}
