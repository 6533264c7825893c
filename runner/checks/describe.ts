import { clip } from '../common/text.ts';
import type { CheckResult } from '../schema/check-result.ts';
import { isScored } from '../schema/check-result.ts';
import type { StoredCheck } from '../schema/stored-scenario.ts';
import { findDefinition, readCheck } from './registry.ts';
import { fileExists } from './types/file-exists.ts';

/** What a check asks for: "review.md mentions "quantity"". Its own name, if it has one. */
export function describeCheck(check: StoredCheck): string {
  return check.name ?? describeExpectation(check);
}

/** Each trial's result has its own copy of the same few checks, and parsing one is slow. */
const expectations = new Map<string, string>();

export function describeExpectation(stored: StoredCheck): string {
  const key = JSON.stringify(stored);
  const known = expectations.get(key) ?? spellExpectation(stored);
  expectations.set(key, known);
  return known;
}

function spellExpectation(stored: StoredCheck): string {
  const check = readCheck(stored);
  const own = (check && findDefinition(check)?.describe(check)) ?? `a ${clip(stored.type, 60)} check passes`;
  return stored.when ? `${own}, when ${describeCheck(stored.when)}` : own;
}

/** What a check found: "review.md never mentions "quantity"". Atlante's results, with less evidence, say less. */
export function describeResult({ type, verdict, evidence, conditions }: Omit<CheckResult, 'index'>): string {
  const unmet = conditions?.find((condition) => condition.verdict !== 'pass');
  if (unmet?.verdict === 'not-applicable') return describeResult(unmet);
  if (verdict === 'not-applicable') return `does not apply, since ${unmet ? describeResult(unmet) : evidence.cause}`;
  if (unmet) return `whether it applies is not known, since ${describeResult(unmet)}`;
  const passed = verdict === 'pass';
  if (evidence.uncheckable) {
    const subject = evidence.criterion ? `"${clip(evidence.criterion, 120)}"` : `the ${type} check`;
    return `${subject} fails because the agent's work cannot be checked: ${evidence.cause}`;
  }
  if (verdict === 'error' && evidence.criterion)
    return `"${clip(evidence.criterion, 120)}" was not judged: ${evidence.cause}`;
  if (verdict === 'error') return `the ${type} check could not run: ${evidence.cause ?? 'no cause was recorded'}`;
  if (evidence.path !== undefined && evidence.cause) return `${evidence.path} ${evidence.cause}`;
  if (evidence.exists === false) return `${evidence.path} does not exist`;
  const definition = Object.keys(evidence).length > 0 ? findDefinition({ type }) : undefined;
  return definition?.explain(evidence, passed) ?? `the ${type} check ${passed ? 'passed' : 'failed'}`;
}

/** What to look at after a failed check. */
export function adviseOnCheck(result: CheckResult): string | undefined {
  if (result.evidence.uncheckable)
    return 'See what the agent made so large. If that is fair work, narrow what the check reads, and regrade.';
  return (result.evidence.exists === false ? fileExists : findDefinition(result))?.advice;
}

/** The changed paths that a check objects to. */
export function listUnwanted(result: CheckResult): string[] {
  return (
    (result.verdict === 'fail' && isScored(result) && findDefinition(result)?.listUnwanted?.(result.evidence)) || []
  );
}
