import type { z } from 'zod';
import type { Slip } from '../common/pattern.ts';
import { clip } from '../common/text.ts';

export function refuseCommandSlips(argv: string[], context: z.RefinementCtx): void {
  reportSlip(context, [], findCommandSlip(argv));
}

export function refusePathSlips(path: string, context: z.RefinementCtx): void {
  reportSlip(context, [], findPathSlip(path));
}

/** A command runs without a shell, so one that was typed as a line becomes its words, or an argument of `sh`. */
export function splitCommand(line: string): string[] {
  return /[|&;<>$*"'`]|^\w+=/.test(line) ? ['sh', '-c', line] : line.trim().split(/\s+/);
}

export function reportSlip(context: z.RefinementCtx, path: (string | number)[], slip: Slip | undefined): void {
  if (slip) context.addIssue({ code: 'custom', path, message: slip.message, params: { next: slip.next } });
}

export function findPathSlip(path: string): Slip | undefined {
  const subject = `The path ${JSON.stringify(clip(path, 200))}`;
  if (/\p{Cc}/u.test(path)) {
    const next = 'Separate folders with /, since JSON reads \\t, \\n, \\r, \\b and \\f as one character.';
    return { message: `${subject} contains a control character`, next };
  }
  if (!/(^|\/)[\s\u200b]|[\s\u200b](\/|$)/.test(path)) return undefined;
  return { message: `${subject} has a name that starts or ends with a space`, next: 'Remove the space.' };
}

/** The path of a program may hold spaces, but seldom before its first slash, after an extension or before an option. */
export function findCommandSlip([program = '', ...rest]: string[]): Slip | undefined {
  if (!/^[^/\s]*\s|(\s[-&|]|\.[a-z]+\s)[^/]*$/.test(program)) return undefined;
  const words = clip(JSON.stringify([...splitCommand(program), ...rest]), 200);
  return {
    message: `Commands do not run in a shell, so all of ${JSON.stringify(clip(program, 60))} is taken as the name of a program`,
    next: `Write ${words}.${program.includes('/') && !/^[./]/.test(program) ? ' If it is one path, start it with ./' : ''}`,
  };
}
