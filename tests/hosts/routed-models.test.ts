import { expect, test } from 'vitest';
import { alignBase, checkComparable } from '../../runner/stats/comparability.ts';
import { summarizeRun } from '../../runner/stats/summarize.ts';
import { deriveReport } from '../../runner/store/derive.ts';
import { describeDifference } from '../../runner/wording/differences.ts';

/** A run that asked for `auto`, from the model of each trial in each scenario. */
function summarize(models) {
  const fingerprints = { fixture: '1:a', task: '1:a', checks: '1:a' };
  const plan = {
    runId: '2026-01-01T00-00-00-aaaa',
    meta: { host: 'gemini', model: 'auto', requestedModel: 'auto', config: { trials: 1, maxTokens: 1000 } },
    scenarios: Object.fromEntries(Object.keys(models).map((name) => [name, { fingerprints }])),
  };
  const attempts = Object.entries(models).flatMap(([scenario, names]) =>
    names.map((model, i) => ({ scenario, trial: { i, verdict: 'pass', durationMs: 1, model } })),
  );
  return summarizeRun(deriveReport(plan, attempts));
}

test('a run names every model that answered', () => {
  expect(summarize({ a: ['pro', 'flash + pro'], b: ['flash'] }).model).toBe('flash + pro');
});

test('runs that left the choice to the host are comparable where the same models answered', () => {
  const base = summarize({ a: ['pro'], b: ['flash'] });
  const swapped = summarize({ a: ['flash'], b: ['pro'] });
  expect(checkComparable(base, summarize({ a: ['pro'] })).comparable).toBe(true);
  expect(checkComparable(base, swapped).differences.map(describeDifference)).toEqual([
    'the model in a differs (pro, then flash)',
    'the model in b differs (flash, then pro)',
  ]);
  expect(checkComparable(alignBase(base, swapped, ['model']), swapped).comparable).toBe(true);
});
