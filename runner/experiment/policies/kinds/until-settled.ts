import { type Diagnostic, error, warning } from '../../../common/diagnostic.ts';
import { formatNumber } from '../../../common/units.ts';
import { DEFAULT_MARGIN } from '../../../stats/experiments/default-margin.ts';
import type { PolicyDefinition } from '../definition.ts';

export const untilSettled: PolicyDefinition = {
  kind: 'until-settled',
  help: 'run trials until the comparison has a verdict, and fail on a regression; needs --max-cost or --max-sessions',
  margin: DEFAULT_MARGIN,
  // Trials of a candidate are bound to fail while it is being weighed, so only the gate can give the answer.
  isGated: () => true,

  check({ arms, shard }, { trials, hasCap }) {
    const refuse = (message: string, next: string): Diagnostic =>
      error('invalid-experiment', `--until-settled ${message}`, { next });
    return [
      arms.length < 2 && refuse('needs two or more arms', 'Add --against <ref>, or an --arm for each.'),
      !hasCap && refuse('needs a cap', 'Add --max-sessions or --max-cost. It stops early if it has an answer.'),
      shard &&
        refuse(
          'chooses each trial by all the results so far, so it cannot be sharded',
          'Leave out --shard, and raise --concurrency.',
        ),
      trials !== undefined &&
        warning('trials-ignored', '--until-settled chooses the trials, so --trials has no effect'),
    ].filter((fault): fault is Diagnostic => Boolean(fault));
  },

  async open({ settings: { arms, margin = DEFAULT_MARGIN, rule, trialsOnly }, scenarios, seed }) {
    const { countLeastSessions } = await import('../../../stats/sequential/arm-evidence.ts');
    const { countChecks } = await import('../../../stats/summarize.ts');
    const { sweepUntilSettled } = await import('../sweeps.ts');
    const marked = scenarios.map(({ name, checks }) => ({ name, checks: countChecks({ checks }) }));
    const sessions = countLeastSessions(scenarios.length, { margin, candidates: arms.length - 1 });
    return {
      start: () => sweepUntilSettled({ scenarios: marked, arms: arms.length, margin, rule, trialsOnly, seed }),
      usual: { sessions, words: `showing "no worse" takes ${formatNumber(sessions)} even if every trial passes` },
    };
  },
};
