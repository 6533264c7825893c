import { readlinkSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { z } from 'zod';
import { findPatternSlip } from '../../common/pattern.ts';
import { normalizePath } from '../../common/safe-path.ts';
import { clip } from '../../common/text.ts';
import { formatCommand } from '../../common/units.ts';
import { findCommandSlip } from '../../document/typos.ts';
import type { Evidence } from '../../schema/check-result.ts';
import { argvSchema, CHECK_TIMEOUT_MS, timeoutSchema, variableNameSchema } from '../../schema/command.ts';
import { type CheckContext, type Finding, passIf } from '../context.ts';
import { defineCheck } from '../definition.ts';
import { common } from '../keys.ts';
import { findMissingInScript, listSaidInScript } from '../programs.ts';
import { findRanges } from '../search.ts';
import { explainMissing, gradeUnchecked } from '../unchecked.ts';

const TAIL = 2000;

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
  findSlips: ({ run, outputMatches = '' }) => [
    [['run'], findCommandSlip(run)],
    [['outputMatches'], findPatternSlip(outputMatches, true)],
  ],
});

async function grade(check: z.output<typeof schema>, context: CheckContext): Promise<Finding> {
  const { run, expectExit, outputMatches } = check;
  if (!context.transcript?.complete && listSaidInScript(run, context.hidden).includes('transcript')) {
    return gradeUnchecked(explainMissing(context.transcript), { run });
  }
  const { exitCode, stdout, stderr, timedOut, outputCut, startError, aborted } = await context.run(
    run,
    check.timeoutMs,
    check.env,
  );
  if (aborted) return { verdict: 'error', evidence: { run, cause: 'the run was interrupted' } };
  if (startError) {
    const verdict = isAgentsDoing(run[0] ?? '', context) ? 'fail' : 'error';
    if (verdict === 'fail') return { verdict, evidence: { run, cause: `could not start: ${startError}` } };
    return { verdict, evidence: { run, cause: startError, missingProgram: run[0] } };
  }
  const output = `${stdout}\n${stderr}`;
  const exited = !timedOut && exitCode === expectExit;
  const search = { pattern: outputMatches ?? '', regex: true };
  const matched = exited && (outputMatches === undefined || (await findRanges(search, output)).length > 0);
  const tail = context.redact(output).trim();
  const missingProgram = findMissingInScript(run, context, { output, passed: matched });
  return {
    verdict: missingProgram ? 'error' : passIf(matched),
    evidence: {
      run,
      ...(missingProgram && { missingProgram, cause: `"${missingProgram}" was not found` }),
      exit: exitCode,
      expectExit,
      ...(timedOut && { timedOut }),
      output: tail.slice(-TAIL).toWellFormed(),
      ...(exited && { outputMatches }),
      ...(tail && { stored: context.keepOutput(output, outputCut) }),
    },
  };
}

/**
 * A program in the sandbox that the agent broke, or never wrote, is the agent's failure and not an outage. A hidden one
 * arrives after the agent, so its faults are the scenario's.
 */
function isAgentsDoing(program: string, { baseline, frozen, hidden, sandbox }: CheckContext): boolean {
  if (!program.includes('/') || isAbsolute(program)) return false;
  const changes = [...frozen.changes, ...frozen.ignoredChanges];
  // The agent may have broken what a link leads to, as with node_modules/.bin. A Set visits each path of a loop once.
  const chain = new Set([normalizePath(program)]);
  for (const path of chain) {
    if (hidden.some((file) => file.path === path)) return false;
    if (!baseline.tree.has(path) || changes.some((change) => change.path === path)) return true;
    const target = readTarget(join(sandbox, path));
    if (target !== undefined && !isAbsolute(target)) chain.add(join(dirname(path), target));
  }
  return false;
}

function readTarget(file: string): string | undefined {
  try {
    return readlinkSync(file);
  } catch {
    return undefined;
  }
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
