import { readlinkSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import type { CheckOf } from '../schema/check.ts';
import { normalizePath } from '../schema/safe-path.ts';
import { type CheckContext, type Finding, passIf } from './context.ts';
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
    return { verdict, evidence: { run, cause: verdict === 'fail' ? `could not start: ${startError}` : startError } };
  }
  const output = `${stdout}\n${stderr}`;
  const exited = !timedOut && exitCode === expectExit;
  const search = { pattern: outputMatches ?? '', regex: true, ignoreCase: false, multiline: false };
  const matched = exited && (outputMatches === undefined || (await findRanges(search, output)).length > 0);
  const tail = context.redact(output).trim();
  return {
    verdict: passIf(matched),
    evidence: {
      run,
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
  // The agent may have broken what a link leads to, as with node_modules/.bin. A Set visits each path of a loop once.
  const chain = new Set([normalizePath(program)]);
  for (const path of chain) {
    if (hidden.includes(path)) return false;
    if (!baseline.has(path) || frozen.changes.some((change) => change.path === path)) return true;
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
