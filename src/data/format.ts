import { clip } from '../../runner/common/text.ts';
import { formatCost, formatDuration, formatNumber } from '../../runner/common/units.ts';
import type { RunSummary, Spending } from '../../runner/stats/summary.ts';
import { NO_FIGURE } from '../../runner/wording/run.ts';

const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ');

/** "25 Dec". Times are shown as the clock of the run's machine read, like its id, wherever the site is built. */
export function formatDay(instant: string): string {
  return `${Number(instant.slice(8, 10))} ${MONTHS[Number(instant.slice(5, 7)) - 1] ?? instant.slice(5, 7)}`;
}

/** "14:05". */
export function formatClock(instant: string): string {
  return instant.slice(11, 16);
}

/** "25 Dec 2026, 14:05 UTC+2". */
export function formatTime(instant: string): string {
  const [, sign = '', hours, minutes] = /([+-])(\d\d):(\d\d)$/.exec(instant.replace(/[+-]00:00$/, '')) ?? [];
  const offset = sign && `${sign.replace('-', '−')}${Number(hours)}${minutes === '00' ? '' : `:${minutes}`}`;
  return `${formatDay(instant)} ${instant.slice(0, 4)}, ${formatClock(instant)} UTC${offset}`;
}

/** Its label, or else its start and the digits that end its id. */
export function nameRun({ label, startedAt, runId }: Pick<RunSummary, 'label' | 'startedAt' | 'runId'>): string {
  return label?.trim() ? clip(label, 80) : `${formatDay(startedAt)} ${formatClock(startedAt)} #${runId.slice(-4)}`;
}

export function nameSeries({ host, model }: Pick<RunSummary, 'host' | 'model'>): string {
  return `${host} · ${model}`;
}

/** With numbers by their value, so that v2 comes before v10. */
export const compareNames: (a: string, b: string) => number = new Intl.Collator('en', { numeric: true }).compare;

export function formatSpending({ tokens, cost, durationMs }: Spending): Record<'tokens' | 'cost' | 'time', string> {
  return {
    tokens: tokens === undefined ? NO_FIGURE : formatNumber(tokens),
    cost: cost === undefined ? NO_FIGURE : formatCost(cost),
    time: durationMs === undefined ? NO_FIGURE : formatDuration(durationMs),
  };
}

/** "3f9a1c2", with a star if the working tree differed from it. */
export function formatCommit({ commit, dirty }: Pick<RunSummary, 'commit' | 'dirty'>): string {
  return commit ? `${commit.slice(0, 7)}${dirty ? '*' : ''}` : NO_FIGURE;
}

export function formatFingerprint(fingerprint: string): string {
  return fingerprint.replace(/^v\d+:/, '').slice(0, 8);
}
