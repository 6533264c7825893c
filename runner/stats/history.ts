import { compareText } from '../common/text.ts';
import { findOrigin, hasOwnHarness, isAdaptive, listMerged } from '../schema/membership.ts';
import { checkComparable } from './comparability.ts';
import { type CountComparison, compareCounts } from './compare.ts';
import type { Count } from './interval.ts';
import { matchScenarios, type RunSummary, sharesTrials } from './summary.ts';

/** A run in a history. `ranAt` is when its trials ran, which for a regrade is its original's start. */
export type CountedRun<Run extends RunSummary = RunSummary> = Run & { ranAt: string };

export type Standing = 'passing' | 'flaky' | 'failing' | 'ungraded';

/** What became of a scenario. `verdict` says whether that is more than chance. */
export interface ScenarioChange extends CountComparison {
  name: string;
  change: 'regressed' | 'recovered' | 'flaky';
}

/**
 * Newest first, with every trial once. A merge stands for its shards, and the latest regrade for its original, in the
 * original's place. The bases of `eval --against` are included.
 */
export function listCountedRuns<Run extends RunSummary>(runs: readonly Run[]): CountedRun<Run>[] {
  const byId = new Map(runs.map((run) => [run.runId, run]));
  const merged = listMerged(runs);
  const ended = runs
    .filter(({ derivedFrom, status }) => derivedFrom?.kind !== 'regrade' || status !== 'running')
    .sort((a, b) => compareStarts(b.startedAt, a.startedAt) || compareText(b.runId, a.runId))
    .map((run) => ({ ...run, ranAt: findOrigin(run, byId).startedAt }));
  const nameTrials = (run: Run): string => {
    const origin = findOrigin(run, byId);
    return (origin.derivedFrom?.runs ?? [origin.runId]).toSorted().join();
  };
  return [...Map.groupBy(ended, nameTrials).values()]
    .filter((gradings) => !gradings.some(({ runId }) => merged.has(runId)))
    .flatMap(shareScenarios)
    .sort((a, b) => compareStarts(b.ranAt, a.ranAt));
}

/** Of the gradings of the same trials, the latest first, each keeps the scenarios that no later one could grade. */
function shareScenarios<Run extends RunSummary>(gradings: Run[]): Run[] {
  const findOwner = (name: string): Run | undefined =>
    gradings.find(({ scenarios }) => scenarios.some((one) => one.name === name && (one.graded || one.notApplicable)));
  if (gradings.length === 1) return gradings;
  return gradings.flatMap((run) => {
    const scenarios = run.scenarios.filter(({ name }) => (findOwner(name) ?? gradings[0]) === run);
    return scenarios.length > 0 ? keepScenarios(run, scenarios) : [];
  });
}

/** The run with only some of its results. It still tells which scenarios the project had. */
export function keepScenarios<Run extends RunSummary>(run: Run, scenarios: Run['scenarios']): Run {
  return {
    ...run,
    scenarios,
    suite: run.suite ?? (run.wholeSuite ? run.scenarios.map(({ name }) => name) : undefined),
  };
}

/** The story of the project's own harness, newest first: the counted runs but ablations and arms with another harness. */
export function listHistory<Run extends RunSummary>(runs: readonly Run[]): CountedRun<Run>[] {
  return listCountedRuns(runs).filter(hasOwnHarness);
}

/** How the harness is doing now: the latest finished, unsharded run, or failing that the latest. */
export function findCurrentRun<Run extends RunSummary>(runs: readonly Run[]): CountedRun<Run> | undefined {
  const history = listHistory(runs);
  return history.find(isSettled) ?? history[0];
}

/**
 * The latest finished, unsharded run of fixed trials that is known to be comparable with `run`, ran before it, has other trials, and
 * graded one of a scenario that they share. `run` need not be among `runs`.
 */
export function findLastComparable<Run extends RunSummary>(run: RunSummary, runs: readonly Run[]): Run | undefined {
  return listComparable(run, runs).next().value;
}

/** All such runs, the latest first. */
export function listComparable<Run extends RunSummary>(
  run: RunSummary,
  runs: readonly Run[],
): IteratorObject<Run, undefined> {
  const byId = new Map(runs.map((other) => [other.runId, other]));
  const ranAt = (other: RunSummary): string => findOrigin(other, byId).startedAt;
  // An original and its regrades all stay in the running, since each has checks of its own.
  return runs
    .filter((other) => isSettled(other) && hasOwnHarness(other) && !isAdaptive(other) && !sharesTrials(other, run))
    .filter((other) => compareStarts(ranAt(other), ranAt(run)) < 0)
    .sort((a, b) => compareStarts(ranAt(b), ranAt(a)) || compareStarts(b.startedAt, a.startedAt))
    .values()
    .filter(
      (other) =>
        checkComparable(other, run).comparable === true &&
        matchScenarios(other, run).some(([{ graded }]) => graded > 0),
    );
}

/** The scenarios that regressed, recovered or turned flaky between two comparable runs, in that order. */
export function listChanges(base: RunSummary, candidate: RunSummary): ScenarioChange[] {
  const changes = matchScenarios(base, candidate).flatMap(([before, after]) => {
    const counts = compareCounts(before, after);
    const change = nameChange(standingOf(before), standingOf(after), counts.verdict === 'regressed');
    return change ? [{ name: after.name, change, ...counts }] : [];
  });
  return ['regressed', 'recovered', 'flaky'].flatMap((kind) => changes.filter(({ change }) => change === kind));
}

export function standingOf({ passed, graded }: Count): Standing {
  if (graded === 0) return 'ungraded';
  return passed === graded ? 'passing' : passed === 0 ? 'failing' : 'flaky';
}

function nameChange(before: Standing, after: Standing, significant: boolean): ScenarioChange['change'] | undefined {
  if (significant) return 'regressed';
  if (before === after || before === 'ungraded' || after === 'ungraded') return undefined;
  return ({ failing: 'regressed', passing: 'recovered', flaky: 'flaky' } as const)[after];
}

export function isSettled({ status, shard }: RunSummary): boolean {
  return status === 'complete' && !shard;
}

/** Starts carry their machines' zones, so they do not sort as text. */
function compareStarts(a: string, b: string): number {
  return Date.parse(a) - Date.parse(b);
}
