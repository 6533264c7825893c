import { clip } from '../../common/text.ts';
import { formatList } from '../../common/units.ts';
import { listTrials, type Report } from '../../schema/report.ts';
import type { Trial, Verdict } from '../../schema/trial.ts';
import { classifyReasons, listAdvice } from '../trial.ts';

export interface Reason {
  verdict: Verdict;
  text: string;
  /** "trials 0, 2 and 3". */
  trials: string;
}

export interface Failures {
  scenario: string;
  /** The commonest first. */
  reasons: Reason[];
  /** How many rarer reasons were left out. */
  more: number;
}

/** Why trials did not pass, with equal reasons said once, and at most `most` of them for a scenario. */
export function listFailures(report: Report, most: number): Failures[] {
  return Object.entries(report.scenarios).flatMap(([scenario, { trials }]) => {
    const reasons = groupReasons(trials);
    return reasons.length === 0
      ? []
      : [{ scenario, reasons: reasons.slice(0, most), more: Math.max(0, reasons.length - most) }];
  });
}

/** What to look at next, once for each kind of failure in the run. */
export function listRunAdvice(report: Report): string[] {
  return [...new Set(listTrials(report).flatMap(listAdvice))];
}

function groupReasons(trials: Trial[]): Reason[] {
  const all = trials.flatMap((trial) => {
    const reasons = classifyReasons(trial);
    if (reasons.length === 0 && trial.verdict !== 'pass') reasons.push({ kind: '', text: 'no reason was recorded' });
    return reasons.map((reason) => ({ ...reason, verdict: trial.verdict, i: trial.i }));
  });
  const groups = Map.groupBy(all, ({ verdict, kind }) => `${verdict} ${kind}`);
  return [...groups.values()]
    .sort((a, b) => b.length - a.length)
    .flatMap((group) => {
      const trials = `${group.length === 1 ? 'trial' : 'trials'} ${formatList(
        group.map(({ i }) => String(i)),
        6,
      )}`;
      return group.slice(0, 1).map(({ verdict, kind, text, i }) => {
        // The moment at which a limit stopped a trial says nothing more.
        const isExample = !kind.startsWith(`${verdict} `) && group.some((other) => other.text !== text);
        return { verdict, text: `${isExample ? `in trial ${i}, for example, ` : ''}${clip(text, 600)}`, trials };
      });
    });
}
