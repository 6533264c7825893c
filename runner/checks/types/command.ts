import { z } from 'zod';
import { findPatternTypo } from '../../common/pattern.ts';
import { clip } from '../../common/text.ts';
import { formatCommand } from '../../common/units.ts';
import { findCommandTypo } from '../../document/typos.ts';
import type { Evidence } from '../../schema/check-result.ts';
import { argvSchema, CHECK_TIMEOUT_MS, timeoutSchema, variableNameSchema } from '../../schema/command.ts';
import { type CheckContext, type Finding, passIf } from '../context.ts';
import { defineCheck } from '../definition.ts';
import { common } from '../keys.ts';
import { findMissingInScript, gradeUnstarted, keepOutput, listSessionPartsInScript } from '../programs.ts';
import { matchesAny } from '../search.ts';
import { explainMissing, gradeUnchecked } from '../unchecked.ts';

const schema = z.strictObject({
  type: z.literal('command'),
  ...common,
  run: argvSchema.min(1).describe('The program and its arguments; no shell is involved'),
  expectExit: z.int().default(0),
  outputMatches: z.string().min(1).optional().describe('A regular expression for stdout, a line break and stderr'),
  timeoutMs: timeoutSchema.default(CHECK_TIMEOUT_MS),
  env: z.array(variableNameSchema).optional().describe('The names of your environment variables that it needs'),
});

export const command = defineCheck({
  schema,
  needs: ({ run, env }) => ({ command: run, variables: env }),
  grade,
  describe: ({ run, expectExit, outputMatches }) =>
    `${quoteCommand(run)} exits ${expectExit}${outputMatches ? ` and prints /${outputMatches}/` : ''}`,
  explain: describeCommand,
  advice: "Read the command's output, then the diff that led to it.",
  findTypos: ({ run, outputMatches = '' }) => [
    [['run'], findCommandTypo(run)],
    [['outputMatches'], findPatternTypo(outputMatches, true)],
  ],
});

async function grade(check: z.output<typeof schema>, context: CheckContext): Promise<Finding> {
  const { run, expectExit, outputMatches } = check;
  if (!context.transcript?.complete && listSessionPartsInScript(run, context.hidden).includes('transcript')) {
    return gradeUnchecked(explainMissing(context.transcript), { run });
  }
  const result = await context.run(run, check.timeoutMs, check.env);
  if (result.aborted || result.startError) return gradeUnstarted(run, result, context);
  const { exitCode, stdout, stderr, timedOut, outputCut } = result;
  const output = `${stdout}\n${stderr}`;
  const exited = !timedOut && exitCode === expectExit;
  // Atlante's patterns expect the line break even before an empty stderr, and a pattern such as `^$` does not.
  const texts = stderr ? [output] : [output, stdout];
  const matched = exited && (outputMatches === undefined || (await matchesAny(outputMatches, texts)));
  const missingProgram = findMissingInScript(run, context, { output, passed: matched });
  return {
    verdict: missingProgram ? 'error' : passIf(matched),
    evidence: {
      run,
      ...(missingProgram && { missingProgram, cause: `"${missingProgram}" was not found` }),
      exit: exitCode,
      expectExit,
      ...(timedOut && { timedOut }),
      ...(exited && { outputMatches }),
      ...keepOutput(output, outputCut, context),
    },
  };
}

function quoteCommand(argv: string[] = []): string {
  return `\`${clip(formatCommand(argv), 120)}\``;
}

function describeCommand(evidence: Evidence, passed: boolean): string {
  const line = quoteCommand(evidence.run);
  if (evidence.cause) return `${line} ${evidence.cause}`;
  if (evidence.timedOut) return `${line} ran out of time`;
  if (evidence.exit === null) return `${line} was ended by a signal`;
  if (evidence.exit !== evidence.expectExit) return `${line} exited ${evidence.exit}, not ${evidence.expectExit}`;
  if (evidence.outputMatches === undefined) return `${line} exited ${evidence.exit}`;
  return `${line} exited ${evidence.exit} ${passed ? 'and' : 'but never'} printed /${evidence.outputMatches}/`;
}
