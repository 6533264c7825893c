import { usesFixedPort } from '../../checks/tests/ports.ts';
import { listTestFiles, runTests, type Suite, type TestPlace, type TestRun } from '../../checks/tests/run.ts';
import { RUNNERS } from '../../checks/tests/runners.ts';
import { formatCommand, formatList } from '../../common/units.ts';
import { dropNoise, lastWords } from '../../hosts/session/words.ts';

/** A commit in a sandbox, which can be put in the state before its fix or after it. */
export interface Subject extends TestPlace {
  suite: Suite;
  /** The commit's own test files, and all of them. */
  own: string[];
  all: string[];
  /** The files that the fix changes and that say which packages to install. */
  manifests: string[];
  switchTo(side: 'before' | 'after'): Promise<void>;
  onPhase(phase: string): void;
}

export interface Proof {
  /** The tests that always failed before the fix and always passed with it. */
  fixes: string[];
  /** The others that passed with it. */
  keeps: string[];
  /** The files that are left out because they ran out of time. */
  late: string[];
  /** No two trials can run these tests at once. */
  usesFixedPort: boolean;
}

/** Why a commit gives no scenario. */
export class PassedOver extends Error {}

/** Quick tests are repeated up to this often, while they have taken less than this. */
const MOST_RUNS = 6;
const QUICK_MS = 5000;

/** A fix that is needed by more test files than this, and by most of them, is a migration. */
const MANY_FILES = 5;

/** For one start of the runner. Every commit and trial would pay for a slow file that is no part of the task. */
export function findTimeLimit({ runner }: Suite, isOwn = true): number {
  return RUNNERS[runner].takes === 'each' ? (isOwn ? 120_000 : 30_000) : 600_000;
}

/** Finds the tests that show a fix. What it learns of a project's suite at one commit spares runs at the others. */
export class Prover {
  /** The files that ran out of time, with the limit that they had. */
  readonly #late = new Map<string, number>();
  /** The tests that have passed. A name that is never seen twice may have a time or a port in it. */
  readonly #passed = new Set<string>();
  #firstSuite?: Promise<unknown>;

  async prove(subject: Subject): Promise<Proof> {
    const { own, all, onPhase } = subject;
    if (own.length === 0) throw new PassedOver('the test command selects no test file');
    onPhase('its own tests');
    await subject.switchTo('after');
    const after = [await this.#run(subject, own)];
    const [first] = after as [TestRun];
    const before: TestRun[] = [];
    const listFixes = (): string[] =>
      [...first.tests.keys()].filter(
        (test) => passes(test)(first) && !varies(test, after) && !before.some(passes(test)),
      );
    const repeat = async (runs: TestRun[], least: number, isAfter: boolean): Promise<void> => {
      const end = Date.now() + QUICK_MS;
      while (runs.length < least || (runs.length < MOST_RUNS && Date.now() < end)) {
        // A file that hangs without the fix has failed, and is not waited for again.
        const files = listTestFiles(listFixes()).filter((file) => !runs.some(({ late }) => late.includes(file)));
        if (files.length === 0) return;
        runs.push(await this.#run(subject, files, isAfter));
      }
    };
    if (listFixes().length > 0) {
      await subject.switchTo('before');
      before.push(await this.#run(subject, listTestFiles(listFixes()), false));
    }
    const { length } = listTestFiles(listFixes());
    if (length > Math.max(MANY_FILES, all.length / 2))
      throw new PassedOver(
        `${length} of its ${all.length} test files fail without it, so any change that lets them load might pass`,
      );
    await repeat(before, 3, false);
    if (listFixes().length > 0) await subject.switchTo('after');
    await repeat(after, 3, true);
    const fixes = listFixes();
    if (fixes.length === 0)
      throw new PassedOver(
        explain(
          subject,
          own.filter((file) => this.#late.has(file)),
          before,
          after,
        ),
      );

    onPhase('the other tests');
    // A test that hangs is found by one commit, while the others wait.
    const earlier = this.#firstSuite;
    const suite = Promise.resolve(earlier).then(() => this.#runOthers(subject));
    this.#firstSuite ??= suite.catch(() => undefined);
    const passing = [...new Set([...first.tests.keys(), ...(await suite)])];
    const isFlaky = (test: string): boolean =>
      [before, after].some((runs) => varies(test, runs)) || first.tests.get(test) === false;
    const keeps = passing.filter((test) => !fixes.includes(test) && !isFlaky(test));
    return {
      fixes,
      keeps,
      late: all.filter((file) => this.#late.has(file) && !own.includes(file)),
      usesFixedPort: usesFixedPort(subject.sandbox, all),
    };
  }

  /** The tests that pass outside the files that were repeated. Those that are new to this prover must pass twice. */
  async #runOthers(subject: Subject): Promise<string[]> {
    const { suite, all, own } = subject;
    const { collect } = RUNNERS[suite.runner];
    const listed =
      collect && (await subject.run([...suite.run, ...collect], findTimeLimit(suite))).stdout.match(/^\S.*?(?=::)/gm);
    const others = [...new Set([...all, ...(listed ?? [])])].filter((file) => !own.includes(file));
    const passed = [...(await this.#run(subject, others)).tests].flatMap(([test, result]) => (result ? test : []));
    const again = await this.#run(subject, listTestFiles(passed.filter((test) => !this.#passed.has(test))));
    for (const test of passed.filter((name) => again.tests.get(name))) this.#passed.add(test);
    return passed.filter((test) => this.#passed.has(test) && again.tests.get(test) !== false);
  }

  /** Before the fix, to hang may be the very fault. */
  async #run(subject: Subject, files: string[], isAfter = true): Promise<TestRun> {
    const limit = findTimeLimit(
      subject.suite,
      files.every((file) => subject.own.includes(file)),
    );
    const run = await runTests(
      subject,
      subject.suite,
      files.filter((file) => (this.#late.get(file) ?? 0) < limit),
      limit,
    );
    if (run.stopped) throw new PassedOver(`its tests could not run: ${run.stopped.result.startError ?? 'interrupted'}`);
    for (const file of isAfter ? run.late : []) this.#late.set(file, limit);
    for (const test of run.tests.keys())
      if (isAfter && run.late.includes(listTestFiles([test]).join())) run.tests.delete(test);
    return run;
  }
}

function passes(test: string): (run: TestRun) => boolean {
  return ({ tests }) => tests.get(test) === true;
}

/** Among the runs that included its file. */
function varies(test: string, runs: TestRun[]): boolean {
  const [file] = listTestFiles([test]);
  return new Set(runs.filter(({ files }) => files.includes(file ?? '')).map(passes(test))).size > 1;
}

function explain(
  { suite: { runner, run }, manifests }: Subject,
  late: string[],
  before: TestRun[],
  after: TestRun[],
): string {
  const [{ tests, output }] = after as [TestRun];
  const quote = (names: string[]): string =>
    formatList(
      names.map((name) => `"${name}"`),
      2,
    );
  const flaky = [...tests.keys()].filter((test) => varies(test, before) || varies(test, after));
  const failing = [...tests].flatMap(([test, passed]) => (passed ? [] : test));
  if (flaky.length > 0) return `its tests are flaky: ${quote(flaky)}`;
  if (late.length > 0) return `its tests run out of time even with the fix: ${formatList(late)}`;
  const failure =
    manifests.length > 0
      ? `its tests fail with the fix, which changes ${formatList(manifests)} while a trial keeps the parent's packages`
      : 'its tests fail even with the fix';
  if (tests.size === 0) return `${failure}: ${dropNoise(output).slice(0, 300) || 'none was reported'}`;
  if (runner === 'exit' && failing.length > 0)
    return `${formatCommand(run)} fails even with the fix (--test can name the tests alone): ${lastWords(dropNoise(output), 250)}`;
  return output && failing.length > 0 ? `${failure}: ${quote(failing)}` : 'its tests pass without the fix';
}
