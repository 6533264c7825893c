import { canonicalCheck } from '../../checks/question.ts';
import { normalizePath } from '../../common/safe-path.ts';
import { formatList, plural } from '../../common/units.ts';
import type { CheckResult } from '../../schema/check-result.ts';
import { isScored } from '../../schema/check-result.ts';
import { canonicalJson } from '../../schema/fingerprint.ts';
import type { AuditFinding } from '../../schema/packs/snapshot.ts';
import { findBaseReport, isFinished, listTrials, type Report, type ScenarioReport } from '../../schema/report.ts';
import { decideVerdict } from '../../schema/score.ts';
import type { StoredCheck } from '../../schema/stored-scenario.ts';
import type { Trial } from '../../schema/trial.ts';
import { wasStopped } from '../../schema/trial.ts';
import { fitsRedacted } from '../../secrets/hide.ts';
import { measureTrials } from '../../store/derive.ts';
import { conclude, createFinding, nameTrial, type Objections } from './finding.ts';

/** A tool may write its rates to three decimals. */
const TOLERANCE = 0.00051;

/** Whether the report's claims follow from its own trials. `shipped` has the checks of each of the pack's scenarios. */
export function findConsistent(report: Report, shipped: Map<string, StoredCheck[]>, faults: string[]): AuditFinding {
  const trials = listTrials(report);
  if (trials.length === 0) return createFinding('unknown', 'The report lists no trial to recompute its rates from.');
  const found = checkTrials(report, shipped);
  const base = findBaseReport(report);
  const others = base ? checkTrials(base, shipped) : { faults: [], doubts: [] };
  for (const key of ['faults', 'doubts'] as const)
    found[key].push(...others[key].map((text) => `Without the pack: ${text}`));
  const listTasks = ({ scenarios }: Report): string =>
    canonicalJson(
      Object.fromEntries(Object.entries(scenarios).map(([name, { fingerprints }]) => [name, fingerprints ?? null])),
    );
  if (base && listTasks(base) !== listTasks(report))
    found.faults.push('The trials without the pack are of other scenarios.');
  if (found.faults.length === 0 && isFinished(report)) found.faults.push(...faults);
  return conclude(found, {
    holds: `The verdicts and rates that it claims follow from its ${plural(trials.length, 'trial')} and their checks.`,
    fails: 'What the report claims does not follow from its trials and the shipped checks.',
    unknown: "Its rates follow from the trials that it lists, but some of the run's trials are missing.",
  });
}

function checkTrials(report: Report, shipped: Map<string, StoredCheck[]>): Objections {
  const trials = listTrials(report);
  const hasChecks = trials.some(({ checks }) => checks);
  const found: Objections = { faults: [], doubts: [] };
  for (const [name, scenario] of Object.entries(report.scenarios)) {
    found.faults.push(...checkClaims(scenario).map((fault) => `${name} ${fault}.`));
    countTrials(report, name, scenario.trials, found);
    const checks = shipped.get(name);
    if (checks && scenario.checks && !areSame(scenario.checks, checks)) {
      found.faults.push(`${name} was graded with checks that differ from the pack's.`);
      continue;
    }
    for (const trial of hasChecks ? scenario.trials : []) {
      const fault =
        checkVerdict(trial, report.formatVersion === undefined) ?? compareChecks(trial, checks ?? scenario.checks);
      if (fault) found.faults.push(`${nameTrial(name, trial.i)} ${fault}.`);
    }
  }
  found.faults.push(...checkSkips(report, trials));
  // An outage counts for nothing either, and one that left work behind may have been a failure.
  const worked = trials.filter(
    ({ verdict, checks, diff, changes }) => verdict === 'infra-error' && !checks?.length && (diff || changes?.length),
  );
  if (worked.length > 0)
    found.doubts.push(
      `${plural(worked.length, 'trial')} left changes, and ended as an outage that nothing here can confirm.`,
    );
  if (!hasChecks) found.doubts.push('No trial lists the results of its checks.');
  return found;
}

function checkClaims(scenario: ScenarioReport): string[] {
  const measured = measureTrials(scenario.trials);
  const show = (figure = 0): number => Number(figure.toFixed(4));
  return (['passRate', 'passed', 'graded'] as const)
    .filter((key) => Math.abs((scenario[key] ?? measured[key] ?? 0) - (measured[key] ?? 0)) > TOLERANCE)
    .map(
      (key) =>
        `claims a ${key === 'passRate' ? key : `"${key}" count`} of ${show(scenario[key])}, and its trials give ${show(measured[key])}`,
    );
}

function countTrials(report: Report, name: string, trials: Trial[], { faults, doubts }: Objections): void {
  const planned = report.meta.config.trials;
  const groups = Map.groupBy(trials, ({ i }) => i);
  const numbers = [...groups.keys()];
  const repeated = numbers.filter((i) => (groups.get(i)?.length ?? 0) > 1).map(String);
  const beyond = numbers.filter((i) => i >= planned).map(String);
  if (repeated.length > 0) faults.push(`${name} lists trial ${formatList(repeated)} more than once.`);
  if (beyond.length > 0) faults.push(`${name} lists trial ${formatList(beyond)}, beyond the ${planned} planned.`);
  const present = numbers.length - beyond.length;
  if (present >= planned) return;
  const isPartial = !isFinished(report) || report.shard !== undefined;
  (isPartial ? doubts : faults).push(`${name} lists ${present} of its ${plural(planned, 'planned trial')}.`);
}

/** A skipped trial counts for nothing, which would make it the best disguise for a failed one. */
function checkSkips({ formatVersion, meta }: Report, trials: Trial[]): string[] {
  const skipped = trials.filter(({ verdict }) => verdict === 'skipped-budget');
  const ran = skipped.filter(({ durationMs, tokens, diff, patch }) => durationMs > 0 || tokens || diff || patch);
  if (ran.length > 0) return [`It reports as skipped ${plural(ran.length, 'trial')} that took time or left changes.`];
  // Atlante skips for one reason only. Trialbook also does at a cap on cost, and counts sessions across a pair of runs.
  const isEarly = formatVersion === undefined && trials.length - skipped.length < meta.config.maxSessions;
  return skipped.length > 0 && isEarly ? ['It skips trials before its session cap was reached.'] : [];
}

function checkVerdict({ verdict, checks = [], diff, cutShort, fault }: Trial, isAtlante: boolean): string | undefined {
  if (checks.length === 0) {
    if (verdict === 'infra-error' && !fault && !isAtlante) return 'is reported as an outage, with no cause';
    if (verdict === 'fail' && cutShort) return undefined;
    return ['pass', 'fail', 'not-applicable'].includes(verdict)
      ? `is a ${verdict} with no check results to support it`
      : undefined;
  }
  const excused = checks.find(isExcusedWrongly);
  if (excused) return `reports that check ${excused.index + 1} did not apply, with nothing to show it`;
  const renamed = checks.find(({ verdict: own, evidence }) => own === 'error' && !isAtlante && !evidence.cause);
  if (renamed) return `reports that check ${renamed.index + 1} could not run, with no cause`;
  const belied = checks.find(isBelied);
  if (belied) return `is reported as passing check ${belied.index + 1}, but that check's evidence shows a failure`;
  if (wasStopped({ verdict, cutShort }) && checks.every((check) => check.verdict === 'fail')) return undefined;
  const decided = decideVerdict(checks).verdict;
  // Atlante calls a checked trial an outage when it could not take the diff, and like release 0.1.0 when a check broke.
  const isExcused =
    verdict === 'infra-error' &&
    ((isAtlante && diff === undefined) || checks.some((check) => check.verdict === 'error'));
  return decided === verdict || isExcused ? undefined : `is reported as ${verdict}, and its checks give ${decided}`;
}

/** A check does not apply when a condition is unmet, or when it found nothing to look at, and then it says so. */
function isExcusedWrongly({ verdict, conditions = [], evidence }: CheckResult): boolean {
  return verdict === 'not-applicable' && !evidence.cause && conditions.every((one) => one.verdict === 'pass');
}

function isBelied({ verdict, evidence }: CheckResult): boolean {
  const { exit, expectExit = 0, timedOut, unexpected = [], exists, expectExists = exists } = evidence;
  const signs = [exit !== undefined && exit !== expectExit, timedOut, unexpected.length > 0, exists !== expectExists];
  const { matchCount, negate = false, votes, lackingCount = 0, lines = 0, fileCount = 0 } = evidence;
  signs.push(lackingCount > 0, lines > (evidence.maxLines ?? Infinity), fileCount > (evidence.maxFiles ?? Infinity));
  if (votes) signs.push(2 * votes.filter((vote) => vote.verdict === 'pass').length <= votes.length);
  return verdict === 'pass' && (signs.some(Boolean) || (matchCount !== undefined && matchCount > 0 === negate));
}

function compareChecks(trial: Trial, checks: StoredCheck[] | undefined): string | undefined {
  const { checks: results = [] } = trial;
  if (!checks || results.length === 0) return undefined;
  // A stopped trial lists only the checks that it had failed.
  const isWhole = !wasStopped(trial);
  if (isWhole && results.length !== checks.length) {
    return `has ${plural(results.length, 'check')}, where the scenario has ${checks.length}`;
  }
  const other = results.find(
    (result, place) => (isWhole && result.index !== place) || !isResultOf(result, checks[result.index]),
  );
  return other && `was graded with a check ${other.index + 1} that differs from the scenario's`;
}

/** Atlante stores no definition, so its evidence must do. */
function isResultOf({ type, scored, definition, evidence }: CheckResult, check: StoredCheck | undefined): boolean {
  if (type !== check?.type || isScored({ scored }) !== isScored(check)) return false;
  if (definition) return areSame([definition], [check]);
  const { run, expectExit, outputMatches, pattern, path } = evidence;
  const told = Object.entries({ run, expectExit, outputMatches, pattern, path: path && normalizePath(path) });
  const wanted: Record<string, unknown> = { ...check };
  return told.every(([key, value]) => value === undefined || canonicalJson(value) === canonicalJson(wanted[key]));
}

/** A check that holds a secret is stored redacted. */
function areSame(stored: StoredCheck[], shipped: StoredCheck[]): boolean {
  return fitsRedacted(stored.map(canonicalCheck), shipped.map(canonicalCheck));
}
