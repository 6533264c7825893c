import type { z } from 'zod';
import type { Typo } from '../common/pattern.ts';
import { clip } from '../common/text.ts';

export function refuseCommandTypos(argv: string[], context: z.RefinementCtx): void {
  reportTypo(context, [], findCommandTypo(argv));
}

export function refusePathTypos(path: string, context: z.RefinementCtx): void {
  reportTypo(context, [], findPathTypo(path));
}

/** A command runs without a shell, so one that was typed as a line becomes its words, or an argument of `sh`. */
export function splitCommand(line: string): string[] {
  return /[|&;<>$*"'`]|^\w+=/.test(line) ? ['sh', '-c', line] : line.trim().split(/\s+/);
}

export function reportTypo(context: z.RefinementCtx, path: (string | number)[], typo: Typo | undefined): void {
  if (typo) context.addIssue({ code: 'custom', path, message: typo.message, params: { next: typo.next } });
}

export function findPathTypo(path: string): Typo | undefined {
  const subject = `The path ${JSON.stringify(clip(path, 200))}`;
  if (/\p{Cc}/u.test(path)) {
    const next = 'Separate folders with /, since JSON reads \\t, \\n, \\r, \\b and \\f as one character.';
    return { message: `${subject} contains a control character`, next };
  }
  if (!/(^|\/)[\s\u200b]|[\s\u200b](\/|$)/.test(path)) return undefined;
  return { message: `${subject} has a name that starts or ends with a space`, next: 'Remove the space.' };
}

/** The path of a program may hold spaces, but seldom before its first slash, after an extension or before an option. */
export function findCommandTypo([program = '', ...rest]: string[]): Typo | undefined {
  if (!/^[^/\s]*\s|(\s[-&|]|\.[a-z]+\s)[^/]*$/.test(program)) return undefined;
  const words = clip(JSON.stringify([...splitCommand(program), ...rest]), 200);
  return {
    message: `Commands do not run in a shell, so all of ${JSON.stringify(clip(program, 60))} is taken as the name of a program`,
    next: `Write ${words}.${program.includes('/') && !/^[./]/.test(program) ? ' If it is one path, start it with ./' : ''}`,
  };
}
