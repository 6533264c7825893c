import { checkScenario, hasHarnessChanged, listRunDifferences } from '../../runner/stats/comparability.ts';
import type { CountedRun } from '../../runner/stats/history.ts';
import { addCounts } from '../../runner/stats/pool.ts';
import type { ScenarioSummary } from '../../runner/stats/summary.ts';
import { describeDifference } from '../../runner/wording/differences.ts';
import { nameSeries } from './format.ts';
import type { SiteRun } from './runs.ts';

/** A scenario in one run. */
export interface Point {
  run: CountedRun<SiteRun>;
  scenario: ScenarioSummary;
  /** The host and model. */
  series: string;
  /** The point before it in its series, unless what the scenario asks changed in between. */
  joinedTo?: Point;
  /** What changed in the scenario since the point before it in its series. */
  differences: string[];
  /** The id of the run before it on its host, if that had another harness. */
  harnessChangedSince?: string;
}

/** A scenario's history, oldest first, with every trial once. */
export function traceScenario(name: string, history: CountedRun<SiteRun>[]): Point[] {
  const latest = new Map<string, Point>();
  const runs = history.filter(({ scenarios }) => scenarios.some((other) => other.name === name));
  const changes = findHarnessChanges(runs);
  return runs.reverse().flatMap((run) => {
    const scenario = run.scenarios.find((other) => other.name === name);
    if (!scenario) return [];
    const series = nameSeries(run);
    const before = latest.get(series);
    const differences = before
      ? [
          ...checkScenario(before.scenario, scenario).differences,
          ...listRunDifferences({ ...before.run, scenarios: [before.scenario] }, { ...run, scenarios: [scenario] }),
        ].map(describeDifference)
      : [];
    const point = { run, scenario, series, differences, harnessChangedSince: changes.get(run.runId) };
    const joined: Point = differences.length === 0 ? { ...point, joinedTo: before } : point;
    latest.set(series, joined);
    return joined;
  });
}

/** A rule's history, oldest first. Each point is of all the run's scenarios that have it. */
export function traceRule(name: string, history: CountedRun<SiteRun>[]): Point[] {
  const latest = new Map<string, { point: Point; scenarios: string }>();
  const changes = findHarnessChanges(history);
  return history.toReversed().flatMap((run) => {
    const own = run.scenarios.filter(({ rules }) => rules?.some((rule) => rule.name === name));
    const counts = own.flatMap(({ rules = [] }) => rules.filter((rule) => rule.name === name));
    if (counts.length === 0) return [];
    const [series, scenarios] = [nameSeries(run), own.map((scenario) => scenario.name).join()];
    const before = latest.get(series);
    const point: Point = {
      run,
      scenario: {
        ...(own[0] as ScenarioSummary),
        ...addCounts(counts),
        name: '',
        mean: {},
        score: undefined,
        checks: [],
        reached: { time: false, tokens: false },
      },
      series,
      joinedTo: before?.scenarios === scenarios ? before.point : undefined,
      differences: [],
      harnessChangedSince: changes.get(run.runId),
    };
    latest.set(series, { point, scenarios });
    return point;
  });
}

/**
 * The runs of a history (newest first) that had a new harness, each with the run before it. Each host gets files of its
 * own, so that is the one before it on the same host.
 */
export function findHarnessChanges(history: SiteRun[]): Map<string, string> {
  const latest = new Map<string, SiteRun>();
  const changes = new Map<string, string>();
  let previous: SiteRun | undefined;
  for (const run of history.toReversed().filter(({ harness }) => harness)) {
    const before = latest.get(run.host);
    // One edit of the sources reaches every host, and is marked where it first ran.
    const source = run.harness?.sourceFingerprint;
    const isMarked =
      source !== undefined && source === previous?.harness?.sourceFingerprint && previous?.host !== run.host;
    if (before && hasHarnessChanged(before, run) && !isMarked) changes.set(run.runId, before.runId);
    previous = run;
    latest.set(run.host, run);
  }
  return changes;
}
