import type { Check } from '../schema/check.ts';
import type { CheckResult } from '../schema/check-result.ts';
import { messageOf } from '../schema/diagnostic.ts';
import { checkAnswerContains } from './answer-contains.ts';
import { checkCommand } from './command.ts';
import type { CheckContext, Finding } from './context.ts';
import { checkDiffAllowlist } from './diff-allowlist.ts';
import { checkFileContains } from './file-contains.ts';
import { checkFileExists } from './file-exists.ts';
import { checkFileUnchanged } from './file-unchanged.ts';
import { checkJsonValue } from './json-value.ts';
import { checkToolUsed } from './tool-used.ts';

/** Whatever goes wrong in a check, the session is paid for, so it ends as an `error` that can be regraded. */
export async function gradeCheck(check: Check, index: number, context: CheckContext): Promise<CheckResult> {
  const finding = await runCheck(check, context).catch(
    (thrown): Finding => ({ verdict: 'error', evidence: { cause: messageOf(thrown) } }),
  );
  return { index, type: check.type, ...finding, definition: check };
}

/** These grade what the host said, not the files. */
export function readsSession({ type }: { type: string }): boolean {
  return type === 'answer-contains' || type === 'tool-used' || type === 'skill-used';
}

async function runCheck(check: Check, context: CheckContext): Promise<Finding> {
  switch (check.type) {
    case 'command':
      return checkCommand(check, context);
    case 'file-exists':
    case 'file-absent':
      return checkFileExists(check, context);
    case 'file-contains':
      return checkFileContains(check, context);
    case 'file-unchanged':
      return checkFileUnchanged(check, context);
    case 'diff-allowlist':
      return checkDiffAllowlist(check, context);
    case 'json-value':
      return checkJsonValue(check, context);
    case 'answer-contains':
      return checkAnswerContains(check, context);
    case 'tool-used':
    case 'skill-used':
      return checkToolUsed(check, context);
  }
}
