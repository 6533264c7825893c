import { isDecided, scoreTrial } from '../schema/score.ts';
import type { Trial } from '../schema/trial.ts';

/** All that the statistics need of one trial that has its result. */
export interface Marks {
  /** Undefined when no scored check applied, or in a comparison about one rule, when that rule did not. */
  passed: boolean | undefined;
  score: number;
  /** In the scenario's order. Undefined for a check that did not apply, or gave no answer. */
  checks: (boolean | undefined)[];
}

/** A scenario, as the statistics see it. */
export interface MarkedScenario {
  name: string;
  checks: { index: number; name: string; named?: boolean; scored?: boolean }[];
}

export function readMarks(trial: Trial): Marks {
  const checks: Marks['checks'] = [];
  for (const check of trial.checks ?? []) if (isDecided(check)) checks[check.index] = check.verdict === 'pass';
  return {
    passed: trial.verdict === 'not-applicable' ? undefined : trial.verdict === 'pass',
    score: scoreTrial(trial),
    checks,
  };
}

/** The marks that the trial would have if the rule were all that it asked for. */
export function narrowMarks({ checks }: Marks, scenario: MarkedScenario, rule: string): Marks {
  const answers = scenario.checks.flatMap(({ index, name, named }) =>
    named && name === rule ? (checks[index] ?? []) : [],
  );
  const passed = answers.length > 0 ? answers.every(Boolean) : undefined;
  return { passed, score: Number(passed ?? 0), checks };
}

/** A character for the trial, then one for each check: `1` passed, `0` failed, `-` has no answer. */
export function spellMarks({ passed, checks }: Marks): string {
  return Array.from([passed, ...checks], (mark) => (mark === undefined ? '-' : Number(mark))).join('');
}

export function parseMarks(text: string, score?: number): Marks {
  const [passed, ...checks] = [...text].map((mark) => (mark === '-' ? undefined : mark === '1'));
  return { passed, score: score ?? Number(passed ?? 0), checks };
}
