import { closest, distance } from 'fastest-levenshtein';

/** A place in a file. `file` is absolute; the terminal shortens it. Lines and columns count from 1. */
export interface Place {
  file: string;
  line?: number;
  column?: number;
  /** A JSON pointer to the value. */
  pointer?: string;
}

/** The fault with the offending value in `message`, then the remedy in `next`. */
export interface Diagnostic {
  severity: 'error' | 'warning';
  code: string;
  message: string;
  at?: Place;
  next?: string;
}

export type Details = Pick<Diagnostic, 'at' | 'next'>;

export function error(code: string, message: string, details: Details = {}): Diagnostic {
  return { severity: 'error', code, message, ...details };
}

export function warning(code: string, message: string, details: Details = {}): Diagnostic {
  return { severity: 'warning', code, message, ...details };
}

/** An expected failure, shown as diagnostics and never as a stack trace. */
export class Refusal extends Error {
  readonly diagnostics: Diagnostic[];

  constructor(diagnostics: Diagnostic | Diagnostic[]) {
    const list = [diagnostics].flat();
    super(list.flatMap(({ severity, message }) => (severity === 'error' ? [message] : [])).join('\n'));
    this.diagnostics = list;
  }
}

/** What the user wrote or typed is wrong. */
export class InputError extends Refusal {}

/** The input is fine but the machine cannot do it: a missing host, no sign-in, a full disk. */
export class EnvironmentError extends Refusal {}

/** Throws all of the diagnostics, warnings too, if any is an error. */
export function throwIfErrors(diagnostics: Diagnostic[]): void {
  if (diagnostics.some(({ severity }) => severity === 'error')) throw new InputError(diagnostics);
}

/** The remedy for a misspelt name: the nearest choice if one is near, else the list. */
export function suggest(given: string, choices: readonly string[]): string | undefined {
  if (choices.length === 0) return undefined;
  return (
    suggestNear(given, choices) ?? `Use one of: ${choices.slice(0, 20).join(', ')}${choices.length > 20 ? ', …' : '.'}`
  );
}

/** "Did you mean …?" when a choice is near, and nothing otherwise: for choices that would make a useless list. */
export function suggestNear(given: string, all: readonly string[]): string | undefined {
  const choices = all.filter((choice) => choice !== given);
  if (choices.length === 0) return undefined;
  const folded = choices.map((choice) => choice.toLowerCase());
  const typed = given.slice(0, 200).toLowerCase();
  const nearest = closest(typed, folded);
  const isNear = distance(typed, nearest) <= Math.max(2, typed.length / 3);
  return isNear ? `Did you mean "${choices[folded.indexOf(nearest)]}"?` : undefined;
}

export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(thrown: unknown): string | undefined {
  return (thrown as { code?: string } | null)?.code;
}
