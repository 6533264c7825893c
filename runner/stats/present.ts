import { areSiblings, findArm, isAdaptive, isAtRef, isBaseOf } from '../schema/membership.ts';
import {
  type CountedRun,
  findLastComparable,
  isSettled,
  keepScenarios,
  listChanges,
  listComparable,
  listHistory,
  type ScenarioChange,
} from './history.ts';
import { sum } from './interval.ts';
import { averageScores } from './scores.ts';
import { matchScenarios, type RunSummary, type ScenarioSummary, type Spending, type Tally } from './summary.ts';

/** A scenario's result, with the run that it is from. */
export type Latest<Run extends RunSummary> = ScenarioSummary & {
  run: CountedRun<Run>;
  /** A later run that had the scenario, and graded none of its trials. */
  lostIn?: CountedRun<Run>;
};

/** The latest result of each scenario for one host and model, added up. The rest is as in the latest of their runs. */
export type State<Run extends RunSummary> = Omit<CountedRun<Run>, 'scenarios'> & {
  scenarios: Latest<Run>[];
  /** How many of the scenarios have a `lostIn`. */
  lost: number;
  /** The suite's scenarios that have no result here, as one that is new or renamed. */
  unrun: string[];
  /** It joins a shard's results to those of other runs. */
  unmerged: boolean;
};

/** Looking through the whole history for every run would take time in its square. */
const SEARCHED_RUNS = 50;

/**
 * For each host and model, its state after each of its runs, the oldest first. The one that stands for the harness comes
 * first: one with graded trials, a real model before the scripted one, the most scenarios, and then the latest. An
 * experiment's choice of a host or model is only a trial of it, so those runs count last.
 */
export function traceStates<Run extends RunSummary>(runs: readonly Run[]): State<Run>[][] {
  const history = listHistory(runs);
  const ended = listEnded(history);
  const counted = ended.length > 0 ? ended : history.slice(0, 1);
  const listing = findListing(counted);
  const current = new Set(
    counted
      .slice(0, listing ? counted.indexOf(listing) + 1 : undefined)
      .flatMap(({ suite, scenarios }) => suite ?? scenarios.map(({ name }) => name)),
  );
  // A run in which no model answered may have only an alias for it.
  const nameModel = (run: Run): string =>
    (run.modelUnconfirmed &&
      counted.find((other) => !other.modelUnconfirmed && other.requestedModel === run.model)?.model) ||
    run.model;
  const traces = [...Map.groupBy(counted, (run) => `${run.host} ${nameModel(run)}`).values()]
    .map((series) => traceSeries(series, current))
    .filter((trace) => trace.at(-1)?.scenarios.length);
  const rank = (trace: State<Run>[]): number => {
    const graded = trace.at(-1)?.scenarios.filter((scenario) => scenario.graded > 0).length ?? 0;
    return graded && graded + (trace.at(-1)?.scripted ? 0 : current.size);
  };
  const rankUse = (trace: State<Run>[]): number => {
    const used = trace.findLast((run) => !findArm(run)?.host && !findArm(run)?.model);
    return used ? Date.parse(used.ranAt) : -(trace.at(-1)?.experiment?.arm ?? 0);
  };
  return traces.sort((a, b) => rank(b) - rank(a) || rankUse(b) - rankUse(a));
}

/** How things stand now on each host and model, the one that stands for the harness first. */
export function listStates<Run extends RunSummary>(runs: readonly Run[]): State<Run>[] {
  return traceStates(runs).flatMap((trace) => trace.slice(-1));
}

/** The ids of the runs that must stay for `kept` to tell the same story: the main state's, and those of any that they are part of. */
export function listStateRuns(runs: readonly RunSummary[], kept: ReadonlySet<string>): Set<string> {
  // A run that was cut short is no reason to lose the last whole results.
  const finished = runs.filter(({ status }) => status === 'complete');
  const histories = finished.length < runs.length ? [runs, finished] : [runs];
  return new Set(histories.flatMap((some) => listNeededRuns(some, kept)));
}

function listNeededRuns(runs: readonly RunSummary[], kept: ReadonlySet<string>): string[] {
  const traces = traceStates(runs).filter((trace, at) => at === 0 || trace.some(({ runId }) => kept.has(runId)));
  const states = traces.flatMap((trace) => trace.slice(-1));
  const listing = states.length > 0 && findListing(listEnded(listHistory(runs)));
  const needed = [
    ...(listing ? [listing] : []),
    ...states.flatMap((state) => [state, ...state.scenarios.flatMap(({ run, lostIn }) => [run, lostIn ?? run])]),
  ];
  // A regrade takes its place in the history from its original.
  return needed.flatMap(({ runId, derivedFrom }) => [
    runId,
    ...(derivedFrom?.kind === 'regrade' ? derivedFrom.runs : []),
  ]);
}

/** The finished runs, and of shards and those that were cut short, the scenarios that they graded. */
function listEnded<Run extends RunSummary>(history: Run[]): Run[] {
  return history.flatMap((run) => {
    if (isSettled(run)) return run;
    const scenarios = run.status === 'running' ? [] : run.scenarios.filter(({ graded }) => graded > 0);
    return scenarios.length > 0 ? keepScenarios(run, scenarios) : [];
  });
}

/** The latest run that tells which scenarios the project has. */
function findListing<Run extends RunSummary>(history: Run[]): Run | undefined {
  return history.find(({ wholeSuite, suite }) => wholeSuite || suite);
}

/** `current` names the scenarios that the project still has, which are all that its last state holds. */
function traceSeries<Run extends RunSummary>(runs: CountedRun<Run>[], current: Set<string>): State<Run>[] {
  let latest = new Map<string, Latest<Run>>();
  const states = runs.toReversed().map((run) => {
    // An outage says nothing of a scenario, so its earlier result stands.
    const results = run.scenarios.map((scenario): [string, Latest<Run>] => {
      const earlier = latest.get(scenario.name);
      if (earlier && hidesFailure(run, scenario, earlier)) return [scenario.name, earlier];
      if (scenario.graded > 0 || scenario.notApplicable || !earlier?.graded)
        return [scenario.name, { ...scenario, run }];
      // An experiment may have its answer before a scenario's turn has come.
      const wasTried = !isAdaptive(run) || scenario.outages > 0;
      return [scenario.name, wasTried ? { ...earlier, lostIn: run } : earlier];
    });
    const suite = new Set(run.suite ?? (run.wholeSuite ? [] : latest.keys()));
    latest = new Map([...latest.entries().filter(([name]) => suite.has(name)), ...results]);
    const scenarios = [...latest.values()].filter(({ name }) => run !== runs[0] || current.has(name));
    const lost = scenarios.filter(({ lostIn }) => lostIn).length;
    const unrun = [...(run === runs[0] ? current : suite)].filter((name) => !latest.has(name));
    const unmerged = scenarios.some((one) => one.run !== run && (one.run.shard || run.shard));
    return { ...run, ...addTallies(scenarios), score: averageScores(scenarios), scenarios, lost, unrun, unmerged };
  });
  // What a regrade could not grade stays with its original, and only both together are a state that the suite was in.
  return states.filter(({ ranAt }, at) => {
    const next = states[at + 1];
    return !(next?.ranAt === ranAt && next.derivedFrom?.kind === 'regrade');
  });
}

/** Shards may share a scenario's trials, and then the worse part stands for it until they are merged. */
function hidesFailure({ shard }: RunSummary, scenario: ScenarioSummary, earlier: Latest<RunSummary>): boolean {
  const other = earlier.run.shard;
  const isSibling = shard && other?.count === shard.count && other.index !== shard.index;
  return Boolean(isSibling) && earlier.passed / earlier.graded < scenario.passed / scenario.graded;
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

/**
 * What a run is compared with: the base of its experiment, or else the earlier comparable run that graded the most of its
 * scenarios, the latest of those. `runs` has the latest first.
 */
export function findBase<Run extends RunSummary>(run: RunSummary, runs: readonly Run[]): Run | undefined {
  const arms = runs.filter((other) => isBaseOf(other, run));
  const arm = arms.find((base) => haveSameChecks(base, run)) ?? arms.at(-1);
  // Trials that were chosen by the results can only be set against those that ran beside them.
  if (arm || isAdaptive(run)) return arm;
  const at = Math.max(
    0,
    runs.findIndex(({ runId }) => runId === run.runId),
  );
  let best: { base?: Run; shared: number } = { shared: 0 };
  // A later regrade may be of earlier trials.
  const near = runs
    .slice(0, at + SEARCHED_RUNS)
    .filter(({ derivedFrom }, place) => place >= at || derivedFrom?.kind === 'regrade');
  for (const base of listComparable(run, near)) {
    const shared = matchScenarios(base, run).filter(([{ graded }]) => graded > 0).length;
    if (shared > best.shared) best = { base, shared };
    if (shared === run.scenarios.length) break;
  }
  return best.base;
}

export function haveSameChecks(one: RunSummary, other: RunSummary): boolean {
  return matchScenarios(one, other).every(([a, b]) => a.fingerprints?.checks === b.fingerprints?.checks);
}

/**
 * The base of a run for the question of what changed. An arm at a git ref answers that wherever it stands among the arms,
 * and one on another host or model, or with less of the harness, does not.
 */
export function findEarlier<Run extends RunSummary>(run: RunSummary, runs: readonly Run[]): Run | undefined {
  const isOther = (arm: Run): boolean =>
    (['host', 'model'] as const).some((key) => findArm(arm)?.[key] !== findArm(run)?.[key]) ||
    findArm(arm)?.harness === 'none' ||
    findArm(arm)?.without !== undefined;
  const base = findBase(run, runs);
  const isSibling = base && areSiblings(base, run);
  if (isSibling && !isOther(base)) return base;
  const arms = isAdaptive(run) ? [] : runs.filter((arm) => areSiblings(arm, run) && haveSameChecks(arm, run));
  const atRef = arms.findLast((arm) => isAtRef(findArm(arm)) && !isOther(arm));
  return atRef ?? (isSibling ? findBase({ ...run, experiment: undefined }, runs) : base);
}

/**
 * What became of each scenario since its own last comparable result, or else since its run's base. An arm is set only
 * against its base, and one that ran until settled only if its verdict is about one rule. The regressions come first.
 */
export function listLatestChanges<Run extends RunSummary>(
  { scenarios }: State<Run>,
  runs: readonly Run[],
): (ScenarioChange & { run: Run; since: Run })[] {
  const changes = [...Map.groupBy(scenarios, ({ run }) => run)].flatMap(([run, own]) => {
    if (isAdaptive(run) && run.experiment?.rule === undefined) return [];
    const base = findEarlier(run, runs);
    const isPaired = isAdaptive(run) || (base && areSiblings(base, run));
    return own.flatMap((scenario) => {
      const alone = { ...run, scenarios: [scenario] };
      return [isPaired ? undefined : findLastComparable(alone, runs), base]
        .flatMap((since) => (since ? listChanges(since, alone).map((change) => ({ ...change, run, since })) : []))
        .slice(0, 1);
    });
  });
  return ['regressed', 'recovered', 'flaky'].flatMap((kind) => changes.filter(({ change }) => change === kind));
}
