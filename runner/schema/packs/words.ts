import { formatCommand } from '../../common/units.ts';
import type { AuditFinding, Findings } from './snapshot.ts';

export const FINDING_NAMES = ['consistent', 'complete', 'current', 'reproduced'] as const satisfies (keyof Findings)[];

export const STATUS_WORDS: Record<AuditFinding['status'], string> = {
  holds: 'holds',
  fails: 'fails',
  unknown: 'cannot be told',
};

/** Said wherever an audit's result is. */
export const AUDIT_SCOPE =
  'An audit shows that the reported patches get these verdicts from the shipped checks, whoever wrote them. ' +
  "It does not show that a model wrote them, or that this was the author's only run.";

/** A command for someone to review: no character of it can hide or reorder the others. */
export function showCommand(command: string | readonly string[]): string {
  const line = typeof command === 'string' ? command : formatCommand(command);
  return line.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (character) =>
    character === '\n' ? '\\n' : `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}
