import { checkScenario, hasHarnessChanged } from '../../runner/stats/comparability.ts';
import { type CountedRun, listHistory } from '../../runner/stats/history.ts';
import type { ScenarioSummary } from '../../runner/stats/summary.ts';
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
  /** The id of the run before it in its series, if that had another harness. */
  harnessChangedSince?: string;
}

/** A scenario's history, oldest first, with every trial once. */
export function traceScenario(name: string, history: CountedRun<SiteRun>[]): Point[] {
  const latest = new Map<string, Point>();
  return history.toReversed().flatMap((run) => {
    const scenario = run.scenarios.find((other) => other.name === name);
    if (!scenario) return [];
    const series = `${run.host} · ${run.model}`;
    const before = latest.get(series);
    const differences = before ? checkScenario(before.scenario, scenario).differences : [];
    if (before && before.run.budget.maxTokens !== run.budget.maxTokens) differences.push('the token budget differs');
    const harnessChangedSince = before && hasHarnessChanged(before.run, run) ? before.run.runId : undefined;
    const point = { run, scenario, series, differences, harnessChangedSince };
    const joined: Point = differences.length === 0 ? { ...point, joinedTo: before } : point;
    latest.set(series, joined);
    return joined;
  });
}

/** The history, newest first. Each host gets its own files, so a harness is compared with the same host's last. */
export function markHarnessChanges(runs: SiteRun[]): { run: CountedRun<SiteRun>; harnessChanged: boolean }[] {
  const latest = new Map<string, SiteRun>();
  const marked = listHistory(runs)
    .reverse()
    .map((run) => {
      const before = latest.get(run.host);
      latest.set(run.host, run);
      return { run, harnessChanged: before !== undefined && hasHarnessChanged(before, run) === true };
    });
  return marked.reverse();
}
