import { clip } from '../../../common/text.ts';
import type { Findings } from '../../../schema/packs/snapshot.ts';
import { FINDING_NAMES, STATUS_WORDS } from '../../../schema/packs/words.ts';
import type { Report } from '../../../schema/report.ts';
import { summarizeRun } from '../../../stats/summarize.ts';
import { describeGain } from '../../../wording/gain.ts';
import { describeUngraded, formatCount, formatRate } from '../../../wording/run.ts';
import { SCRIPTED_NOTICE } from '../../../wording/verdicts.ts';
import { type Line, styled } from '../../terminal.ts';

const STYLES = { holds: 'green', fails: 'red', unknown: 'yellow' } as const;

/** The counts of a pack's report, for the `packs` commands. */
export function formatSelfReported(report: Report): Line[] {
  const summary = summarizeRun(report);
  const counts = [`${formatCount(summary)} passed`, formatRate(summary), describeUngraded(summary)].filter(Boolean);
  const facts = [counts.join(', '), clip(summary.host, 40), clip(summary.model, 60), summary.startedAt.slice(0, 10)];
  return [
    `  Self-reported: ${facts.join(' · ')}`,
    ...(summary.gain ? [`  Gain: ${describeGain(summary.gain)}`] : []),
    ...(summary.scripted ? [styled('yellow', `  ${SCRIPTED_NOTICE}`)] : []),
  ];
}

export function formatFindings(findings: Findings, names: readonly (keyof Findings)[] = FINDING_NAMES): Line[] {
  return names.flatMap((name): Line[] => {
    const { status, statement, details } = findings[name];
    return [
      [`  ${name.padEnd(12)}`, styled(STYLES[status], STATUS_WORDS[status].padEnd(16)), statement],
      ...details.map((detail) => styled('dim', `${' '.repeat(30)}${detail}`)),
    ];
  });
}
