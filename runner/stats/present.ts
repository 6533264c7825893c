import { isAdaptive } from '../schema/membership.ts';
import {
  type CountedRun,
  findLastComparable,
  isSettled,
  listChanges,
  listHistory,
  type ScenarioChange,
} from './history.ts';
import { sum } from './interval.ts';
import { averageScores } from './scores.ts';
import type { RunSummary, ScenarioSummary, Spending, Tally } from './summary.ts';

/** A scenario's result, with the run that it is from. */
export type Latest<Run extends RunSummary> = ScenarioSummary & { run: CountedRun<Run> };

/** The latest result of each scenario for one host and model, added up. The rest is as in the latest of their runs. */
export type State<Run extends RunSummary> = Omit<CountedRun<Run>, 'scenarios'> & { scenarios: Latest<Run>[] };

/**
 * For each host and model, its state after each of its runs, the oldest first. The one that stands for the harness comes
 * first: a real model before the scripted one, then the one with the most scenarios, then the one that ran last.
 */
export function traceStates<Run extends RunSummary>(runs: readonly Run[]): State<Run>[][] {
  const history = listHistory(runs);
  const settled = history.filter(isSettled);
  const counted = settled.length > 0 ? settled : history.slice(0, 1);
  const whole = counted.find(({ wholeSuite }) => wholeSuite);
  const current = new Set(
    counted
      .slice(0, whole ? counted.indexOf(whole) + 1 : undefined)
      .flatMap(({ scenarios }) => scenarios.map(({ name }) => name)),
  );
  // A run in which no model answered may have only an alias for it.
  const nameModel = (run: Run): string =>
    (run.modelUnconfirmed &&
      counted.find((other) => !other.modelUnconfirmed && other.requestedModel === run.model)?.model) ||
    run.model;
  const traces = [...Map.groupBy(counted, (run) => `${run.host} ${nameModel(run)}`).values()].map(traceSeries);
  const rank = (trace: State<Run>[]): number =>
    (trace.at(-1)?.scripted ? 0 : current.size + 1) +
    (trace.at(-1)?.scenarios.filter(({ name }) => current.has(name)).length ?? 0);
  return traces.sort((a, b) => rank(b) - rank(a));
}

function traceSeries<Run extends RunSummary>(runs: CountedRun<Run>[]): State<Run>[] {
  let latest = new Map<string, Latest<Run>>();
  return runs.toReversed().map((run) => {
    // An outage says nothing of a scenario, so its earlier result stands.
    const results = run.scenarios.map((scenario): [string, Latest<Run>] => {
      const earlier = latest.get(scenario.name);
      return [
        scenario.name,
        scenario.graded === 0 && !scenario.notApplicable && earlier?.graded ? earlier : { ...scenario, run },
      ];
    });
    latest = new Map([...(run.wholeSuite ? [] : latest), ...results]);
    const scenarios = [...latest.values()];
    return { ...run, ...addTallies(scenarios), score: averageScores(scenarios), scenarios };
  });
}

function addTallies(all: Tally[]): Tally {
  const add = (key: 'passed' | 'graded' | 'outages' | 'notApplicable' | 'skipped' | 'missing'): number =>
    sum(all.map((tally) => tally[key] ?? 0));
  const combine = (kind: 'total' | 'mean'): Spending => {
    const figures = (['tokens', 'cost', 'durationMs'] as const).map((key) => {
      const known = all.filter((tally) => tally[kind][key] !== undefined);
      const weigh = ({ graded }: Tally): number =>
        kind === 'total' ? 1 : graded / sum(known.map((tally) => tally.graded));
      return [key, known.length > 0 ? sum(known.map((tally) => (tally[kind][key] ?? 0) * weigh(tally))) : undefined];
    });
    return Object.fromEntries(figures);
  };
  return {
    passed: add('passed'),
    graded: add('graded'),
    outages: add('outages'),
    notApplicable: add('notApplicable') || undefined,
    skipped: add('skipped'),
    missing: add('missing'),
    total: combine('total'),
    mean: combine('mean'),
  };
}

/** What became of each scenario since its own last comparable result, the regressions first. */
export function listLatestChanges<Run extends RunSummary>(
  { scenarios }: State<Run>,
  runs: readonly Run[],
): (ScenarioChange & { run: Run; since: Run })[] {
  const changes = scenarios.flatMap(({ run, ...scenario }) => {
    const alone = { ...run, scenarios: [scenario] };
    // Trials that were chosen by the results can only be set against those that ran beside them.
    const since = isAdaptive(run) ? undefined : findLastComparable(alone, runs);
    return since ? listChanges(since, alone).map((change) => ({ ...change, run, since })) : [];
  });
  return ['regressed', 'recovered', 'flaky'].flatMap((kind) => changes.filter(({ change }) => change === kind));
}
