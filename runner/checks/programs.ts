import { spawnSync } from 'node:child_process';
import { readlinkSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { ignoreFailure } from '../common/failures.ts';
import { normalizePath } from '../common/safe-path.ts';
import { findExecutable } from '../process/executable.ts';
import type { ProcessResult } from '../process/run.ts';
import type { FileContent } from '../schema/files.ts';
import type { CheckContext, Finding } from './context.ts';
import type { SessionPart } from './definition.ts';

const TAIL = 2000;

export const SHELL = /^(ba|da|z|k)?sh$/;

/** As dash and bash say it. */
const NOT_FOUND = /: ([\w.+-]+): (?:command )?not found$/gm;

/** A script that does this may be running a program that the agent was to provide. */
const CHANGES_PATH = /\bPATH=|activate\b/;

/** The program that a command starts with, if it is not installed. One in the sandbox may be the agent's to write. */
export function findMissingProgram([program = '', flag = '', script = '']: readonly string[] = []): string | undefined {
  if (program === '') return undefined;
  if (program.includes('/') && !program.startsWith('/')) return undefined;
  if (!findExecutable(program)) return program;
  const word = SHELL.test(basename(program)) && /^-\w*c$/.test(flag) && /^\s*([\w.+-]+)(\s|$)/.exec(script)?.[1];
  if (!word || script.includes('||') || findExecutable(word)) return undefined;
  // The shell knows its own built-in commands.
  return spawnSync(program, ['-c', 'command -v "$0"', word], { stdio: 'ignore' }).status === 0 ? undefined : word;
}

/**
 * A program that the check's own script names, that its shell did not find, and that the machine does lack. Such a check
 * says nothing of the agent, even if it passed, as `! rg TODO` does without rg. A program that the sandbox had, as in
 * node_modules/.bin, was never the machine's: the agent removed it.
 */
export function findMissingInScript(
  argv: readonly string[],
  { hidden, baseline }: Pick<CheckContext, 'hidden' | 'baseline'>,
  { output, passed }: { output: string; passed: boolean },
): string | undefined {
  const names = [...output.slice(-100_000).matchAll(NOT_FOUND)].map(([, name = '']) => name);
  if (names.length === 0) return undefined;
  const script = readScript(argv, hidden);
  if (CHANGES_PATH.test(script) || (passed && script.includes('||'))) return undefined;
  // What follows `npm run` is no program, but a script that the agent may have changed.
  const words = new Set(script.replace(/\b(npm|pnpm|yarn|bun) run \S+/g, '').split(/[^\w./+-]+/));
  const wasInSandbox = (name: string): boolean => baseline.tree.keys().some((path) => path.endsWith(`bin/${name}`));
  return [...new Set(names)].find((name) => words.has(name) && !findExecutable(name) && !wasInSandbox(name));
}

/** Which of the session's files a command asks for. */
export function listSessionPartsInScript(argv: readonly string[], hidden: readonly FileContent[]): SessionPart[] {
  const script = readScript(argv, hidden);
  return (['answer', 'transcript'] as const).filter((said) => script.includes(`TRIALBOOK_${said.toUpperCase()}`));
}

/** A command line, and the hidden files that it names. */
function readScript(argv: readonly string[], hidden: readonly FileContent[]): string {
  const line = argv.join(' ');
  return [line, ...hidden.filter(({ path }) => line.includes(path)).map(({ content }) => content)].join('\n');
}

/** The evidence of what a program printed: its end, and the whole as a stored file. */
export function keepOutput(output: string, isCut: boolean, context: CheckContext): Finding['evidence'] {
  const tail = context.redact(output).trim();
  return { output: tail.slice(-TAIL).toWellFormed(), ...(tail && { stored: context.keepOutput(output, isCut) }) };
}

/** The finding for a program that could not be started, or was interrupted. */
export function gradeUnstarted(run: string[], { aborted, startError }: ProcessResult, context: CheckContext): Finding {
  if (aborted) return { verdict: 'error', evidence: { run, cause: 'the run was interrupted' } };
  if (isAgentsDoing(run[0] ?? '', context))
    return { verdict: 'fail', evidence: { run, cause: `could not start: ${startError}` } };
  return { verdict: 'error', evidence: { run, cause: startError, missingProgram: run[0] } };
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
    const target = ignoreFailure(() => readlinkSync(join(sandbox, path)));
    if (target !== undefined && !isAbsolute(target)) chain.add(join(dirname(path), target));
  }
  return false;
}
