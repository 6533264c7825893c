import type { Check } from '../schema/check.ts';
import type { CheckResult } from '../schema/check-result.ts';
import { checkAnswerContains } from './answer-contains.ts';
import { checkCommand } from './command.ts';
import type { CheckContext, Finding } from './context.ts';
import { checkDiffAllowlist } from './diff-allowlist.ts';
import { checkFileContains } from './file-contains.ts';
import { checkFileExists } from './file-exists.ts';
import { checkFileUnchanged } from './file-unchanged.ts';
import { checkJsonValue } from './json-value.ts';
import { RegexFailure } from './search.ts';
import { checkToolUsed } from './tool-used.ts';

/** Runs every check, one at a time and in order, whatever the earlier ones found. */
export async function runChecks(checks: readonly Check[], context: CheckContext): Promise<CheckResult[]> {
  const results: CheckResult[] = [];
  for (const [index, check] of checks.entries()) {
    const finding = await runCheck(check, context).catch((thrown): Finding => {
      if (thrown instanceof RegexFailure) return { verdict: 'error', evidence: { cause: thrown.message } };
      throw thrown;
    });
    results.push({ index, type: check.type, ...finding, definition: check });
  }
  return results;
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
