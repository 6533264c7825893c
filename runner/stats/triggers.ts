import { compareText } from '../common/text.ts';
import type { ScenarioReport } from '../schema/report.ts';
import { isDecided } from '../schema/score.ts';
import { isGraded } from '../schema/trial.ts';
import type { Count } from './interval.ts';

/** How well a skill's description picks its requests. In both counts, `passed` is the trials in which it fired. */
export interface Trigger {
  skill: string;
  /** Where it should fire. */
  recall: Count;
  /** Where it should not. */
  falseAlarms: Count;
  /** The skills that fired where it should have, the commonest first. */
  instead: { skill: string; trials: number }[];
}

/** From the `skill-used` checks of the scenarios that stop at a skill. The skill with the most mistakes comes first. */
export function listTriggers(scenarios: Partial<ScenarioReport>[]): Trigger[] {
  const results = scenarios
    .flatMap(({ task, trials = [] }) => (task?.stopAtSkill ? trials.filter(isGraded) : []))
    .flatMap(({ checks = [] }) => checks)
    .filter((check) => check.type === 'skill-used' && isDecided(check));
  const triggers = [...Map.groupBy(results, ({ evidence }) => evidence.skill ?? '')].map(([skill, own]): Trigger => {
    const [wanted, unwanted] = [
      own.filter(({ evidence }) => !evidence.negate),
      own.filter(({ evidence }) => evidence.negate),
    ];
    const missed = wanted.filter(({ verdict }) => verdict === 'fail');
    // A plugin's skill may be called with its plugin's name or without.
    const others = missed.flatMap(({ evidence }) => [
      ...new Set(evidence.used?.map((name) => name.replace(/^.+:/, ''))),
    ]);
    return {
      skill,
      recall: { passed: wanted.length - missed.length, graded: wanted.length },
      falseAlarms: { passed: unwanted.filter(({ verdict }) => verdict === 'fail').length, graded: unwanted.length },
      instead: [...Map.groupBy(others, String)]
        .map(([name, { length }]) => ({ skill: name, trials: length }))
        .sort((a, b) => b.trials - a.trials),
    };
  });
  const countMistakes = ({ recall, falseAlarms }: Trigger): number =>
    recall.graded - recall.passed + falseAlarms.passed;
  return triggers.sort((a, b) => countMistakes(b) - countMistakes(a) || compareText(a.skill, b.skill));
}
