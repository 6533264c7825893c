import type { z } from 'zod';
import type { Check } from './check.ts';
import { findPatternSlip, type Slip } from './pattern.ts';
import { clip } from './text.ts';

/** Refuses a check that has the right shape, but whose verdict would not depend on what the agent did. */
export function refuseCheckSlips(check: Check, context: z.RefinementCtx): void {
  if ('path' in check) report(context, ['path'], findPathSlip(check.path));
  if ('pattern' in check) report(context, ['pattern'], findPatternSlip(check.pattern, check.regex));
  if (check.type === 'tool-used') report(context, ['tool'], findToolSlip(check.tool));
  if (check.type === 'diff-allowlist') {
    for (const [index, path] of check.allow.entries()) report(context, ['allow', index], findPathSlip(path));
  }
  if (check.type === 'command') {
    report(context, ['run'], findCommandSlip(check.run));
    report(context, ['outputMatches'], findPatternSlip(check.outputMatches ?? '', true));
  }
}

export function refuseCommandSlips(argv: string[], context: z.RefinementCtx): void {
  report(context, [], findCommandSlip(argv));
}

export function refusePathSlips(path: string, context: z.RefinementCtx): void {
  report(context, [], findPathSlip(path));
}

/** A command runs without a shell, so one that was typed as a line becomes its words, or an argument of `sh`. */
export function splitCommand(line: string): string[] {
  return /[|&;<>$*"'`]|^\w+=/.test(line) ? ['sh', '-c', line] : line.trim().split(/\s+/);
}

function report(context: z.RefinementCtx, path: (string | number)[], slip: Slip | undefined): void {
  if (slip) context.addIssue({ code: 'custom', path, message: slip.message, params: { next: slip.next } });
}

function findPathSlip(path: string): Slip | undefined {
  const subject = `The path ${JSON.stringify(clip(path, 200))}`;
  if (/\p{Cc}/u.test(path)) {
    const next = 'Separate folders with /, since JSON reads \\t, \\n, \\r, \\b and \\f as one character.';
    return { message: `${subject} holds a control character`, next };
  }
  if (!/(^|\/)[\s\u200b]|[\s\u200b](\/|$)/.test(path)) return undefined;
  return { message: `${subject} has a name that starts or ends with a space`, next: 'Remove the space.' };
}

function findToolSlip(tool: string): Slip | undefined {
  if (/^[\p{L}\p{N}_.:/-]+$/u.test(tool)) return undefined;
  return {
    message: `No host has a tool named ${JSON.stringify(clip(tool, 60))}, and a rule, a command or a pattern is not a name`,
    next: 'Name one tool, such as "shell" for any command. To tell whether one command ran, check what it leaves behind with a "command" check.',
  };
}

/** The path of a program may hold spaces, but seldom before its first slash, after an extension or before an option. */
function findCommandSlip([program = '', ...rest]: string[]): Slip | undefined {
  if (!/^[^/\s]*\s|(\s[-&|]|\.[a-z]+\s)[^/]*$/.test(program)) return undefined;
  const words = clip(JSON.stringify([...splitCommand(program), ...rest]), 200);
  return {
    message: `No shell splits ${JSON.stringify(clip(program, 60))}, so all of it is taken as the name of a program`,
    next: `Write ${words}.${program.includes('/') && !/^[./]/.test(program) ? ' If it is one path, start it with ./' : ''}`,
  };
}
