import { spawnSync } from 'node:child_process';
import { basename } from 'node:path';
import { findExecutable } from '../process/executable.ts';
import type { FileContent } from '../schema/files.ts';
import type { CheckContext } from './context.ts';
import type { Said } from './definition.ts';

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
export function listSaidInScript(argv: readonly string[], hidden: readonly FileContent[]): Said[] {
  const script = readScript(argv, hidden);
  return (['answer', 'transcript'] as const).filter((said) => script.includes(`TRIALBOOK_${said.toUpperCase()}`));
}

/** A command line, and the hidden files that it names. */
function readScript(argv: readonly string[], hidden: readonly FileContent[]): string {
  const line = argv.join(' ');
  return [line, ...hidden.filter(({ path }) => line.includes(path)).map(({ content }) => content)].join('\n');
}
