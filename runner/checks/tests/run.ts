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

/** The files of these tests. The one file of a runner that takes none is empty. */
export function listTestFiles(tests: Iterable<string>): string[] {
  return [...new Set([...tests].map((test) => test.slice(0, Math.max(0, test.indexOf(SEPARATOR)))))];
}

/** Runs the files, and reads the runner's report. Each start of the runner has the time limit. */
export async function runTests(
  place: TestPlace,
  { runner, run, build }: Suite,
  files: string[],
  timeoutMs: number,
): Promise<TestRun> {
  const { takes, flags, read } = RUNNERS[runner];
  const outcome: TestRun = { files, tests: new Map(), late: [], output: '' };
  const start = async (argv: string[], batch: string[]): Promise<ProcessResult> => {
    const result = await avoidClash(usesFixedPort(place.sandbox, batch), () => place.run(argv, timeoutMs));
    if (result.startError || result.aborted) outcome.stopped = { argv, result };
    if (result.timedOut) outcome.late.push(...batch);
    if (result.exitCode !== 0)
      outcome.output = `${outcome.output}${result.stdout}\n${result.stderr}\n`.slice(-LIMITS.outputBytes);
    return result;
  };
  if (files.length === 0 || (build && (await start(build, files)).exitCode !== 0)) return outcome;
  for (const batch of takes === 'each' ? files.map((file) => [file]) : [files]) {
    const report = join(place.sandbox, `.report-${randomUUID()}`);
    const argv = [
      ...run.map((word) => word.replaceAll(REPORT, report)),
      ...flags(report),
      ...(takes === 'all' ? [] : batch),
    ];
    const result = await start(argv, batch);
    if (outcome.stopped) break;
    const written = readStartOrNothing(report, LIMITS.patchBytes).toString();
    removePath(report);
    if (runner === 'exit') outcome.tests.set('the tests', result.exitCode === 0 && !result.timedOut);
    // A runner that crashed leaves no report, or half of one.
    const reported = await (async () => read(written, result.stdout))().catch(() => []);
    for (const { file = batch[0], name, passed } of reported) {
      const test = (takes === 'all' ? name.replaceAll(SEPARATOR, ' ') : `${file}${SEPARATOR}${name}`)
        .replaceAll(`${place.sandbox}/`, '')
        .replace(/\s+/g, ' ')
        .trim();
      outcome.tests.set(test, passed && (outcome.tests.get(test) ?? true));
    }
  }
  return outcome;
}
