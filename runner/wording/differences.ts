import { formatNumber } from '../common/units.ts';
import type { Difference } from '../stats/comparability.ts';

const WORDS: Record<Difference['kind'], string> = {
  ablation: 'each trial of an ablation had a harness of its own',
  scenarios: 'the runs have no scenario in common',
  fixture: 'the fixture differs',
  'left-out': 'the commit is the same, but other files were left out of it as the harness or as answers',
  'raw-commit':
    "the commit is the same, but an earlier Trialbook gave its trials skills' evals, and no converted line ends, submodules or LFS files",
  task: 'the task differs',
  checks: 'the checks differ',
  release: 'an earlier Trialbook had other rules for a check that failed, so its run needs a regrade',
  host: 'the host differs',
  model: 'the model differs',
  effort: 'the effort level differs',
  time: 'the time budget differs',
  turns: 'the limit on model calls differs',
  tokens: 'the token budget differs',
};

/** "review: the time budget differs (1,000 ms, then 2,000 ms)". */
export function describeDifference(difference: Difference): string {
  const { kind, scenario } = difference;
  const lead = scenario === undefined ? WORDS[kind] : `${scenario}: ${WORDS[kind]}`;
  if (!('values' in difference)) return lead;
  const values = difference.values.map((value, side) => {
    const unit = kind === 'time' ? ' ms' : difference.excludesCacheReads?.[side] ? ' without cache reads' : '';
    return typeof value === 'number' ? `${formatNumber(value)}${unit}` : value;
  });
  const what = kind === 'model' && scenario !== undefined ? `the model in ${scenario} differs` : lead;
  return `${what} (${values.join(', then ')})`;
}
