import { describeCheck } from '../checks/describe.ts';
import { findDefinition } from '../checks/registry.ts';
import { clip, compareText } from '../common/text.ts';
import { isScored } from '../schema/check-result.ts';
import { isAblation, isAdaptive } from '../schema/membership.ts';
import { joinModels } from '../schema/models.ts';
import type { Dropped } from '../schema/plan.ts';
import { type Report, type ScenarioReport, startOf } from '../schema/report.ts';
import { isDecided, leaveOutChecks, scoreTrial } from '../schema/score.ts';
import { hasResult, isGraded, type Trial } from '../schema/trial.ts';
import { findVariance } from './experiments/spending.ts';
import { type Count, sum } from './interval.ts';
import { readMarks, spellMarks } from './marks.ts';
import { averageScores } from './scores.ts';
import { average } from './sequential/evidence.ts';
import type { RoundSummary, RuleSummary } from './summary.ts';
import {
  type CheckSummary,
  DEFAULT_EFFORT,
  type RunSummary,
  type ScenarioSummary,
  type Spending,
  type Tally,
} from './summary.ts';
import { listTriggers } from './triggers.ts';

/** A report, or a plan, which is a run with no trial yet. */
type Source = Omit<Report, 'scenarios'> & { scenarios: Record<string, Partial<ScenarioReport>> };

/** The one file of this folder that loads zod. A browser is given its result. */
export function summarizeRun(report: Source): RunSummary {
  const { meta, harness, experiment, dropped = [] } = report;
  const { timeoutMs, maxTokens, excludesCacheReads } = meta.config;
  const planned = report.shard || isAdaptive(report) ? 0 : meta.config.trials;
  const release = /^trialbook@(\d+\.\d+)\./.exec(meta.atlante)?.[1];
  const scenarios = Object.entries(report.scenarios)
    .sort(([a], [b]) => compareText(a, b))
    .map(([name, scenario]) => summarizeScenario(name, scenario, planned, dropped, release));
  const trials = Object.values(report.scenarios).flatMap((scenario) => scenario.trials ?? []);
  const triggers = listTriggers(Object.values(report.scenarios));
  return {
    runId: report.runId,
    status: report.status ?? 'complete',
    startedAt: startOf(report),
    label: report.label,
    shard: report.shard,
    wholeSuite: meta.wholeSuite,
    suite: meta.suite,
    gain: report.base && measureGain(report.scenarios, report.base),
    derivedFrom: report.derivedFrom,
    policy: report.policy,
    gate: report.gate,
    experiment: experiment && { ...experiment, sections: undefined },
    sessions: sum(trials.map(countSessions)) + dropped.filter(({ judge }) => !judge).length,
    score: averageScores(scenarios),
    rounds: isAdaptive(report) && !isAblation(report) ? listRounds(report) : undefined,
    release,
    host: meta.host,
    hostVersion: meta.hostVersion,
    model: meta.model,
    modelUnconfirmed:
      meta.requestedModel !== undefined && !trials.some((trial) => trial.model && isGraded(trial)) ? true : undefined,
    requestedModel: meta.requestedModel,
    confinement: meta.confinement,
    // The releases that record an effort level are those that write `excludesCacheReads`.
    effort: meta.effort ?? (excludesCacheReads === undefined ? undefined : DEFAULT_EFFORT),
    scripted: meta.scripted === true,
    commit: meta.commit,
    dirty: meta.dirty,
    budget: { trials: meta.config.trials, timeoutMs, maxTokens, excludesCacheReads },
    harness: harness && {
      fingerprint: harness.fingerprint,
      sourceFingerprint: harness.sourceFingerprint,
      stale: harness.stale,
    },
    ...tally(trials, sum(scenarios.map(({ missing }) => missing)), dropped),
    ...(triggers.length > 0 && { triggers }),
    scenarios,
  };
}

/** Without the pack none of its skills can load, so a check that one does, or does not, shows nothing of what the pack adds. */
function measureGain(own: Source['scenarios'], base: Source['scenarios']): RunSummary['gain'] {
  const isOfSkill = (check: { type: string; scored?: boolean }): boolean =>
    check.type === 'skill-used' && isScored(check);
  const names = Object.keys(own).filter((name) => {
    const { checks } = own[name] ?? {};
    return !checks || checks.some((check) => isScored(check) && !isOfSkill(check));
  });
  const count = (side: Source['scenarios']): Count & Spending => {
    const trials = names.flatMap((name) => side[name]?.trials ?? []).map((trial) => leaveOutChecks(trial, isOfSkill));
    const { passed, graded, mean } = tally(trials, 0);
    return { passed, graded, ...mean };
  };
  const hasSkills = Object.values(own).some(({ checks }) => checks?.some(isOfSkill));
  const skillChecks = hasSkills ? (names.length > 0 ? 'some' : 'all') : 'none';
  return { with: count(own), without: count(base), skillChecks };
}

function summarizeScenario(
  name: string,
  scenario: Partial<ScenarioReport>,
  planned: number,
  dropped: Dropped[],
  release?: string,
): ScenarioSummary {
  const { trials = [], fingerprints, timeoutMs, maxTurns, defaultAgent } = scenario;
  const fixture = scenario.task?.fixture;
  const counts = tally(
    trials,
    Math.max(0, planned - trials.length),
    dropped.filter((spent) => spent.scenario === name),
  );
  const verdicts = new Set(trials.map(({ verdict, limit }) => limit ?? verdict));
  const reached = {
    time: verdicts.has('timeout'),
    tokens: verdicts.has('budget-exceeded'),
    turns: verdicts.has('turns') || undefined,
  };
  const graded = trials.filter(isGraded);
  const variance = spend(graded, findVariance);
  const checks = countChecks(scenario).map((check) =>
    isOutdated(check, release) ? { ...check, outdated: true } : check,
  );
  const scores = checks.filter(isScored).length > 1 ? graded.map(scoreTrial) : [];
  const paired = graded.filter(({ round }) => !round?.rests);
  return {
    name,
    ...counts,
    model: joinModels(trials.filter(isGraded).map(({ model }) => model)),
    checks,
    rules: countRules(scenario),
    score: scores.length > 0 ? { mean: average(scores), variance: findVariance(scores) } : undefined,
    paired: paired.length < graded.length ? { graded: paired.length, mean: spend(paired, average) } : undefined,
    variance,
    fingerprints,
    ...(typeof fixture === 'object' && {
      commit: { hash: fixture.commit, raw: trials.some(({ baseline }) => baseline?.startsWith('v1:')) },
    }),
    timeoutMs,
    maxTurns,
    reached,
    defaultAgent,
  };
}

function isOutdated(check: CheckSummary, release: string | undefined): boolean {
  const since = findDefinition(check)?.since;
  return Boolean(since && release && release.localeCompare(since, 'en', { numeric: true }) < 0);
}

function countRules({ checks = [], trials = [] }: Partial<ScenarioReport>): RuleSummary[] | undefined {
  const named = [...checks.entries()].filter(([, { name, source }]) => name ?? source);
  if (named.length === 0) return undefined;
  const marked = trials.filter(hasResult).map((trial) => ({ i: trial.i, marks: readMarks(trial).checks }));
  return [...Map.groupBy(named, ([, check]) => describeCheck(check))].map(([name, group]) => {
    const applied = marked.filter(({ marks }) => group.some(([index]) => marks[index] !== undefined));
    const broken = applied.filter(({ marks }) => group.some(([index]) => marks[index] === false)).map(({ i }) => i);
    return { name, passed: applied.length - broken.length, graded: applied.length, broken };
  });
}

function listRounds({ scenarios }: Source): RoundSummary[] {
  return Object.entries(scenarios).flatMap(([scenario, { trials = [] }]) =>
    trials.flatMap((trial): RoundSummary[] => {
      if (!trial.round) return [];
      const { index, arms = [], rests } = trial.round;
      const marks = readMarks(trial);
      const score = Number.isInteger(marks.score) ? undefined : marks.score;
      return [{ index, arms, scenario, marks: hasResult(trial) ? spellMarks(marks) : '', score, rests }];
    }),
  );
}

/** A skipped trial, or one whose setup failed, started no host. */
function countSessions({ verdict, fault, earlierAttempts = [] }: Trial): number {
  const earlier = earlierAttempts.filter((attempt) => attempt.verdict !== 'skipped-budget');
  return earlier.length + Number(verdict !== 'skipped-budget' && fault !== 'setup');
}

function tally(trials: Trial[], missing: number, dropped: Dropped[] = []): Tally {
  const graded = trials.filter(isGraded);
  const run = trials.filter(({ verdict }) => verdict !== 'skipped-budget');
  const notApplicable = trials.filter(({ verdict }) => verdict === 'not-applicable').length;
  const earlier = [...trials.flatMap(({ earlierAttempts = [] }) => earlierAttempts), ...dropped];
  const judged = [...trials, ...earlier].flatMap(({ judge }) => judge ?? []);
  return {
    passed: graded.filter(({ verdict }) => verdict === 'pass').length,
    graded: graded.length,
    outages: run.length - graded.length - notApplicable,
    ...(notApplicable > 0 && { notApplicable }),
    skipped: trials.length - run.length,
    missing,
    total: spend([...run, ...earlier], sum),
    judge: judged.length > 0 ? { ...spend(judged, sum), calls: sum(judged.map(({ calls }) => calls)) } : undefined,
    mean: spend(graded, average),
  };
}

function spend(attempts: Spending[], combine: (values: number[]) => number): Spending {
  const figure = (key: keyof Spending): number | undefined => {
    const values = attempts.flatMap((attempt) => attempt[key] ?? []);
    return values.length === 0 ? undefined : Number(combine(values).toFixed(8));
  };
  return { tokens: figure('tokens'), cost: figure('cost'), durationMs: figure('durationMs') };
}

export function countChecks({ checks = [], trials = [] }: Partial<ScenarioReport>): CheckSummary[] {
  const counts = new Map<number, CheckSummary>(
    checks.map((check, index) => [
      index,
      {
        index,
        type: check.type,
        name: describeCheck(check),
        named: check.name === undefined ? undefined : true,
        scored: isScored(check) ? undefined : false,
        passed: 0,
        graded: 0,
      },
    ]),
  );
  for (const { index, type, verdict, evidence } of trials.filter(hasResult).flatMap((trial) => trial.checks ?? [])) {
    const count = counts.get(index) ?? { index, type, name: '', passed: 0, graded: 0 };
    // Atlante's reports have no definitions, so a check goes by its number and the most that its evidence mentions.
    const name = [`${index + 1}.`, type, evidence.path, evidence.pattern, evidence.run?.join(' ')]
      .filter(Boolean)
      .join(' ');
    if (!checks[index] && name.length > count.name.length) count.name = clip(name, 120);
    counts.set(index, count);
    if (isDecided({ verdict })) count.graded++;
    if (verdict === 'pass') count.passed++;
  }
  return [...counts.values()].sort((a, b) => a.index - b.index);
}
