import type { Check } from '../schema/check.ts';

/** The evidence that a check reads, besides the agent's changes. */
export interface Needs {
  answer?: boolean;
  transcript?: boolean;
  /** Paths that it reads in the sandbox, ignored or not. */
  read?: string[];
  /** Paths that it compares with the baseline, ignored or not. `.` is all of them. */
  compared?: string[];
  /** A program that it runs, which may read anything. */
  command?: string[];
}

export function listNeeds(check: Check): Needs {
  switch (check.type) {
    case 'command':
      return { command: check.run };
    case 'answer-contains':
      return { answer: true };
    case 'tool-used':
    case 'skill-used':
      return { transcript: true };
    case 'diff-allowlist':
      return { compared: check.includeIgnored ? ['.'] : [] };
    case 'file-unchanged':
      return { compared: [check.path] };
    default:
      return { read: [check.path] };
  }
}
