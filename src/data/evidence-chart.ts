import { clip } from '../../runner/common/text.ts';
import { formatNumber } from '../../runner/common/units.ts';
import type { Report } from '../../runner/schema/report.ts';
import { isGraded } from '../../runner/schema/trial.ts';
import { readAblation } from '../../runner/stats/experiments/ablation.ts';
import type { ArmsResult } from '../../runner/stats/experiments/arms.ts';
import { DEFAULT_MARGIN } from '../../runner/stats/experiments/default-margin.ts';
import { focusMarks, listPairs, replayPairs } from '../../runner/stats/experiments/pairs.ts';
import { readMarks } from '../../runner/stats/marks.ts';
import { listSlots } from '../../runner/store/slots.ts';
import { compareRoute, href } from './links.ts';
import { openRun } from './run-source.ts';
import type { SiteRun } from './runs.ts';

/** A line, with a value before the first pair and after each. */
export interface Trace {
  name: string;
  values: number[];
  /** The class that colours it. One without is drawn faintly, and has no place in the legend. */
  tone?: string;
  link: string;
}

/** How an answer came about, pair by pair. */
export interface EvidenceChartData {
  title: string;
  traces: Trace[];
  /** From the bottom of the chart to its top. */
  ticks: { value: number; text: string }[];
  /** Where a verdict is reached. */
  goal?: { value: number; text: string };
}

const CLAIMS = [
  { key: 'drop', verdict: 'regressed', words: 'regressed' },
  { key: 'rise', verdict: 'improved', words: 'improved' },
  { key: 'noWorse', verdict: 'no-worse', words: 'no worse' },
] as const;

/** One candidate shows all three claims. Several show one each: their verdict, or else the claim that came nearest. */
export function traceArms(
  [base, ...candidates]: [SiteRun, ...SiteRun[]],
  { arms, margin = DEFAULT_MARGIN }: ArmsResult,
): EvidenceChartData {
  const threshold = arms[1]?.comparison?.sequential?.threshold;
  if (threshold === undefined) return traceLead(base, candidates, arms);
  const traces = candidates.flatMap((run, at): Trace[] => {
    const steps = [{ drop: 1, rise: 1, noWorse: 1 }];
    const { peak, verdict } = replayPairs(run, listPairs(base, run) ?? [], margin, ({ now }) => steps.push({ ...now }));
    if (steps.length === 1) return [];
    const claims = CLAIMS.toSorted(
      (a, b) => Number(b.verdict === verdict) - Number(a.verdict === verdict) || peak[b.key] - peak[a.key],
    );
    const isAlone = candidates.length === 1;
    return claims.slice(0, isAlone ? 3 : 1).map((claim) => ({
      name: isAlone
        ? claim.words
        : `${clip(arms[at + 1]?.name ?? '', 30)}: ${claim.verdict === verdict ? claim.words : 'inconclusive'}`,
      values: steps.map((step) => Math.log10(step[claim.key])),
      tone: isAlone ? claim.verdict : `series-${(at + 1) % 5}`,
      link: href(compareRoute(run.runId, base.runId)),
    }));
  });
  return scaleEvidence(traces, threshold);
}

export function traceSections(report: Report): EvidenceChartData {
  const steps: { first: number; second: number }[][] = [];
  const result = readAblation(report, (sections) => steps.push(sections.map(({ now }) => ({ ...now }))));
  const traces = (result?.sections ?? []).map(({ heading, verdict, evidence }, index): Trace => {
    const side =
      verdict === 'needed' || (verdict === 'not-shown' && evidence.needed >= evidence.harmful) ? 'first' : 'second';
    const values = [0, ...steps.map((step) => Math.log10(step[index]?.[side] ?? 1))];
    return {
      name: clip(heading, 30),
      values,
      tone: verdict === 'not-shown' ? undefined : verdict,
      link: `#section-${index}`,
    };
  });
  return scaleEvidence(traces, result?.threshold ?? 1);
}

function scaleEvidence(traces: Trace[], threshold: number): EvidenceChartData {
  const top = Math.ceil(Math.log10(threshold) + 0.3);
  const ticks = Array.from({ length: top + 2 }, (_, step) => ({
    value: step - 1,
    text: step === 0 ? '0.1' : formatNumber(10 ** (step - 1)),
  }));
  return {
    title: 'How the evidence grew',
    traces,
    ticks,
    goal: { value: Math.log10(threshold), text: `enough for a verdict (${formatNumber(threshold)})` },
  };
}

/** Fixed trials are tested once, at the end, so what grows is each candidate's lead in passes. */
function traceLead(base: SiteRun, candidates: SiteRun[], arms: ArmsResult['arms']): EvidenceChartData {
  const readPasses = ({ source, scenarios, experiment }: SiteRun): (number | undefined)[] => {
    const { report } = openRun(source);
    return listSlots(report).map(({ scenario, i }) => {
      const trial = report.scenarios[scenario]?.trials.find((other) => other.i === i);
      if (!trial || !isGraded(trial)) return undefined;
      const { passed } = focusMarks({ scenarios, experiment }, scenario, readMarks(trial));
      return passed === undefined ? undefined : Number(passed);
    });
  };
  const before = readPasses(base);
  const traces = candidates.map((run, at): Trace => {
    const values = [0];
    for (const [slot, passed] of readPasses(run).entries()) {
      const other = before[slot];
      if (passed !== undefined && other !== undefined) values.push((values.at(-1) ?? 0) + passed - other);
    }
    return {
      name: clip(arms[at + 1]?.name ?? '', 30),
      values,
      tone: `series-${(at + 1) % 5}`,
      link: href(compareRoute(run.runId, base.runId)),
    };
  });
  const reach = Math.max(2, ...traces.flatMap(({ values }) => values.map(Math.abs)));
  const ticks = [
    { value: -reach, text: `−${reach}` },
    { value: 0, text: '0' },
    { value: reach, text: `+${reach}` },
  ];
  return { title: 'How the evidence grew: passes ahead of the base', traces, ticks };
}
