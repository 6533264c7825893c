import type { CheckResult } from '../schema/check-result.ts';
import type { Verdict } from '../schema/trial.ts';

/** Said wherever the counts of a scripted run appear. */
export const SCRIPTED_NOTICE =
  'Scripted model: the host plays sample answers. This proves the set-up and says nothing about a model.';

/** Said wherever the rates of a run that chose its trials appear. */
export const DESCRIPTIVE_NOTICE =
  'Trials were chosen by the results so far, so rates and their intervals only describe them.';

export const VERDICT_WORDS: Record<Verdict, string> = {
  pass: 'pass',
  fail: 'fail',
  timeout: 'timeout',
  'budget-exceeded': 'over budget',
  'infra-error': 'outage',
  'skipped-budget': 'skipped',
  'not-applicable': 'n/a',
};

export const CHECK_VERDICT_WORDS: Record<CheckResult['verdict'], string> = {
  pass: 'pass',
  fail: 'fail',
  error: 'error',
  'not-applicable': 'n/a',
};
