// The browser loads this, so it imports only types.
import type { CheckResult } from './check-result.ts';
import type { Trial } from './trial.ts';

/** Whether a check applied and gave an answer. Only such results count in a rate. */
export function isDecided({ verdict }: Pick<CheckResult | Trial, 'verdict'>): boolean {
  return verdict === 'pass' || verdict === 'fail';
}

/** The weighted share of a graded trial's scored checks that passed, among those that were decided. With none, its verdict stands in. */
export function scoreTrial({ verdict, checks = [] }: Pick<Trial, 'verdict' | 'checks'>): number {
  let [earned, total] = [0, 0];
  for (const check of checks) {
    if (check.scored === false || !isDecided(check)) continue;
    const weight = check.definition?.weight ?? 1;
    total += weight;
    if (check.verdict === 'pass') earned += weight;
  }
  // A trial can also fail outside its checks, as when it read the answers, and then it has earned nothing.
  return total > 0 && earned < total ? Number((earned / total).toFixed(4)) : Number(verdict === 'pass');
}

/** A failed check decides the trial, whatever became of the others. Where none applied, nothing was shown. */
export function decideVerdict(results: CheckResult[]): Pick<Trial, 'verdict' | 'fault' | 'error'> {
  const checks = results.filter(({ scored }) => scored !== false);
  if (checks.some(({ verdict }) => verdict === 'fail')) return { verdict: 'fail' };
  const broken = checks.find(({ verdict }) => verdict === 'error');
  if (broken) return { verdict: 'infra-error', fault: 'check', error: `${broken.type}: ${broken.evidence.cause}` };
  return { verdict: checks.some(({ verdict }) => verdict === 'pass') ? 'pass' : 'not-applicable' };
}

/** The trial as if it had not had some of its checks. One that ended before they decided it keeps its verdict. */
export function leaveOutChecks(trial: Trial, isLeftOut: (check: CheckResult) => boolean): Trial {
  if (!trial.checks?.some(isLeftOut)) return trial;
  const checks = trial.checks.filter((check) => !isLeftOut(check));
  return { ...trial, checks, ...(isDecided(trial) && !trial.cutShort && decideVerdict(checks)) };
}
