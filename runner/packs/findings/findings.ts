import { readReportDiff } from '../../atlante/report-diff.ts';
import { formatList, plural } from '../../common/units.ts';
import type { AuditFinding, Findings } from '../../schema/packs/snapshot.ts';
import { isByAtlante, listTrials, type Report } from '../../schema/report.ts';
import { matchFingerprints } from '../../stats/comparability.ts';
import { addJudge } from '../../trial/fingerprints.ts';
import type { ScenarioInputs } from '../../trial/inputs.ts';
import { findConsistent } from './consistent.ts';
import { conclude, createFinding, type Objections } from './finding.ts';
import type { HarnessMatch } from './harness.ts';

/** What a report is held against. */
export interface Shipped {
  sourceFingerprint: string;
  inputs: ScenarioInputs[];
  /** Some of its scenarios cannot be read, and so are not among `materials`. */
  hasUnreadable: boolean;
  /** The ids of its agents and skills. */
  prompts: { id: string }[];
}

const UNREADABLE = 'Some of the scenarios that the pack ships cannot be read.';
const PARTS = { fixture: 'fixture', task: 'task', checks: 'checks or hidden files' } as const;

/** `faults` are those of its evidence. */
export function listFindings(
  report: Report | undefined,
  shipped: Shipped,
  match: HarnessMatch = { differences: [], isWhole: false },
  faults: string[] = [],
): Findings {
  if (!report) {
    const none = createFinding('unknown', 'There is no readable report.');
    return { consistent: none, complete: none, current: none, reproduced: none };
  }
  const checks = new Map(shipped.inputs.map(({ scenario }) => [scenario.name, scenario.checks]));
  const hasPatches = listTrials(report).some(({ patch, diff }) =>
    isByAtlante(report) ? Array.isArray(readReportDiff(diff, report.meta.host)) : patch,
  );
  return {
    consistent: findConsistent(report, checks, faults),
    complete: findComplete(report, shipped),
    current: findCurrent(report, shipped, match),
    reproduced: createFinding(
      'unknown',
      hasPatches ? 'This snapshot has not been audited.' : 'The report has no complete patches for an audit to replay.',
    ),
  };
}

function findComplete(report: Report, { inputs, hasUnreadable }: Shipped): AuditFinding {
  if (inputs.length === 0 && !hasUnreadable) return createFinding('unknown', 'The pack ships no scenario.');
  const reported = new Map(Object.entries(report.scenarios));
  const listsTrials = [...reported.values()].some(({ trials }) => trials.length > 0);
  const faults = inputs.flatMap(({ scenario: { name } }) => {
    const trials = reported.get(name)?.trials;
    if (!trials) return `${name} is not reported.`;
    return listsTrials && trials.every(({ verdict }) => verdict === 'skipped-budget')
      ? `${name} has no trial that ran.`
      : [];
  });
  const doubts = [...(hasUnreadable ? [UNREADABLE] : []), ...(listsTrials ? [] : ['The report lists no trial.'])];
  const all =
    inputs.length === 1
      ? 'The one scenario that the pack ships is'
      : `Each of the ${inputs.length} scenarios that the pack ships is`;
  return conclude(
    { faults, doubts },
    {
      holds: `${all} reported.`,
      fails: `The report leaves out ${faults.length} of the ${plural(inputs.length, 'scenario')} that the pack ships.`,
      unknown: 'Whether every shipped scenario was run is not known.',
    },
  );
}

function findCurrent(
  report: Report,
  { sourceFingerprint, inputs, hasUnreadable, prompts }: Shipped,
  { differences, isWhole, unselected = [] }: HarnessMatch,
): AuditFinding {
  const found: Objections = { faults: [], doubts: [] };
  const { harness } = report;
  const sameHarness = isWhole
    ? differences.length === 0
    : matchFingerprints(harness?.sourceFingerprint, sourceFingerprint);
  if (harness?.stale) found.faults.push('The run used a build that was older than its sources.');
  else if (sameHarness === false) found.faults.push("The pack's prompts are not the ones that the run tested.");
  else if (sameHarness === null) found.doubts.push(explainNoMatch('the harness', harness?.sourceFingerprint));

  const given = new Set(harness?.files.flatMap(({ path }) => path.replace(/\.md$/, '').split('/')));
  const unused =
    harness && sameHarness && !isWhole ? prompts.filter(({ id }) => !given.has(id)).map(({ id }) => id) : [];
  if (unused.length > 0) found.faults.push(`The run's harness did not have ${formatList(unused)}.`);
  found.faults.push(...differences);
  if (unselected.length > 0)
    found.doubts.push(`The run had ${formatList(unselected)}, which the pack still has and a trial no longer gets.`);
  const shipped = new Map(
    inputs.map(({ scenario: { name, checks }, fingerprints }) => [
      name,
      { ...fingerprints, checks: addJudge(fingerprints.checks, checks, report.meta.judge) },
    ]),
  );
  for (const [name, { fingerprints }] of Object.entries(report.scenarios)) {
    const today = shipped.get(name);
    if (!today) {
      if (hasUnreadable) found.doubts.push(UNREADABLE);
      else found.faults.push(`${name} is reported, and this version does not ship it.`);
      continue;
    }
    const parts = Object.keys(PARTS) as (keyof typeof PARTS)[];
    const matches = parts.map((part) => matchFingerprints(fingerprints?.[part], today[part]));
    const changed = parts.filter((_, index) => matches[index] === false).map((part) => PARTS[part]);
    if (changed.length > 0) found.faults.push(`${name} differs from what was run in its ${formatList(changed)}.`);
    else if (matches.includes(null)) found.doubts.push(explainNoMatch('the scenarios', fingerprints?.task));
  }
  return conclude(found, {
    holds: "Its fingerprints match this version's harness sources and scenarios.",
    fails: 'The report is not for this version: the pack differs from what was run.',
    unknown: 'Nothing shows that the report is for this version of the pack.',
  });
}

function explainNoMatch(subject: string, fingerprint: string | undefined): string {
  return fingerprint
    ? `Another version of Trialbook fingerprinted ${subject}.`
    : `It has no fingerprint of ${subject}.`;
}
