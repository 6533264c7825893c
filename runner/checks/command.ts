import { readlinkSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import type { CheckOf } from '../schema/check.ts';
import { normalizePath } from '../schema/safe-path.ts';
import { type CheckContext, type Finding, passIf } from './context.ts';
import { findMissingInScript } from './programs.ts';
import { findRanges } from './search.ts';

const TAIL = 2000;

export async function checkCommand(check: CheckOf<'command'>, context: CheckContext): Promise<Finding> {
  const { run, expectExit, outputMatches } = check;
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
  const search = { pattern: outputMatches ?? '', regex: true, ignoreCase: false, multiline: false };
  const matched = exited && (outputMatches === undefined || (await findRanges(search, output)).length > 0);
  const tail = context.redact(output).trim();
  const missingProgram = findMissingInScript(run, context.hidden, { output, passed: matched });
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
