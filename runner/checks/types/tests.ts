import { z } from 'zod';
import { matchesGlob } from '../../common/glob.ts';
import { sandboxPathSchema } from '../../common/path-schema.ts';
import { clip, decodeText } from '../../common/text.ts';
import { formatCommand, formatList, plural } from '../../common/units.ts';
import { findCommandTypo } from '../../document/typos.ts';
import type { Evidence } from '../../schema/check-result.ts';
import { argvSchema, timeoutSchema } from '../../schema/command.ts';
import { type CheckContext, type Finding, LISTED, passIf } from '../context.ts';
import { defineCheck } from '../definition.ts';
import { common } from '../keys.ts';
import { gradeUnstarted, keepOutput } from '../programs.ts';
import { changesTestSettings, isBesideTests, shapesTests } from '../tests/paths.ts';
import { listTestFiles, runTests, type TestRun } from '../tests/run.ts';
import { RUNNER_NAMES, RUNNERS } from '../tests/runners.ts';

/** How often a test of `keeps` may be run. A suite is too large for each of its tests to have been shown steady. */
const TRIES = 3;

const schema = z.strictObject({
  type: z.literal('tests'),
  ...common,
  runner: z.enum(RUNNER_NAMES).describe('Whose report is read'),
  run: argvSchema.min(1).describe('The runner and its options, without files or reporters'),
  build: argvSchema.min(1).optional().describe('A program that must run before the tests'),
  fixes: z.array(z.string().min(1)).min(1).describe('The tests that must now pass, each as <file>::<name>'),
  keeps: sandboxPathSchema
    .optional()
    .describe('A hidden file that lists the tests that must still pass, one on each line'),
  mayChange: z.array(sandboxPathSchema).optional().describe('Globs of tests and settings that are not restored first'),
  timeoutMs: timeoutSchema.default(600_000).describe('For each start of the runner'),
});

export const tests = defineCheck({
  schema,
  needs: ({ run, build }) => ({ command: build ? [...build, '&&', ...run] : run }),
  grade,
  describe: ({ fixes, keeps }) =>
    `${plural(fixes.length, 'named test passes', 'named tests pass')}${keeps ? ', and those that passed still do' : ''}`,
  explain,
  advice: "Read the runner's output, then the diff that led to it.",
  findTypos: ({ run }) => [[['run'], findCommandTypo(run)]],
});

async function grade(check: z.output<typeof schema>, context: CheckContext): Promise<Finding> {
  const { run, fixes, keeps, mayChange = [], timeoutMs } = check;
  const list = context.hidden.find(({ path }) => path === keeps);
  if (keeps && !list) throw new Error(`${keeps} is not among the scenario's hidden files`);
  const kept = list
    ? decodeText(list.content)
        .split('\n')
        .flatMap((line) => line.trim() || [])
    : [];
  const files = listTestFiles([...fixes, ...kept]);
  // A Python module may hold its own tests.
  const named = new Set(check.runner === 'pytest' ? [] : files);
  const testFiles = [...files, ...context.hidden.map(({ path }) => path)];
  const runsScripts = check.build !== undefined || RUNNERS[check.runner].takes === 'all';
  const isRestored = (path: string): boolean => {
    if (!(shapesTests(path) || named.has(path)) || mayChange.some((glob) => matchesGlob(glob, path))) return false;
    const pair = context.diff.pairs.find((one) => one.path === path);
    if (pair && !pair.before && isBesideTests(path, testFiles)) return false;
    return !pair || changesTestSettings(pair, runsScripts);
  };
  return context.withRestored(isRestored, async (restored) => {
    const runs: TestRun[] = [];
    const listUnmet = (names: string[]): string[] => names.filter((name) => !runs.some(({ tests }) => tests.get(name)));
    const runUnmet = async (names: string[]): Promise<void> => {
      if (!runs.at(-1)?.stopped) runs.push(await runTests(context, check, listTestFiles(listUnmet(names)), timeoutMs));
    };
    await runUnmet(fixes);
    const isFixed = listUnmet(fixes).length === 0;
    for (let n = 0; isFixed && n < TRIES && listUnmet(kept).length > 0 && !runs.at(-1)?.late.length; n++)
      await runUnmet(kept);

    const { stopped, output = '', late = [] } = runs.at(-1) ?? {};
    if (stopped) return gradeUnstarted(stopped.argv, stopped.result, context);
    if (/: No module named pytest$/m.test(output) && !run[0]?.includes('/'))
      return { verdict: 'error', evidence: { run, missingProgram: 'pytest', cause: '"pytest" was not found' } };
    const wanted = isFixed ? [...fixes, ...kept] : fixes;
    const failed = listUnmet(wanted);
    const lines = failed.map(
      (name) => `${runs.some(({ tests }) => tests.has(name)) ? 'did not pass' : 'did not run'}: ${name}`,
    );
    if (restored.length > 0)
      lines.push(`These were first put back as the agent found them: ${formatList(restored, 20)}`);
    return {
      verdict: passIf(failed.length === 0),
      evidence: {
        run,
        testCount: wanted.length,
        ...(failed.length > 0 && {
          failed: failed.slice(0, LISTED).map(context.redact),
          failedCount: failed.length,
          ...(isFixed && { broke: true }),
          ...(late.length > 0 && { timedOut: true }),
          ...keepOutput(`${output}\n${lines.join('\n')}`, false, context),
        }),
      },
    };
  });
}

function explain({ run = [], cause, failed = [], failedCount = 0, testCount = 0, broke, timedOut }: Evidence): string {
  if (cause) return `\`${clip(formatCommand(run), 120)}\` ${cause}`;
  if (failedCount === 0) return `${plural(testCount, 'named test')} passed`;
  const names = formatList(
    failed.map((name) => `"${clip(name, 120)}"`),
    2,
    failedCount,
  );
  const count = broke
    ? `${plural(failedCount, 'test')} that passed before`
    : `${failedCount} of the ${plural(testCount, 'test')} to fix`;
  return `${count} did not pass${timedOut ? ' in time' : ''}: ${names}`;
}
