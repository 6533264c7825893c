import { availableParallelism, cpus, loadavg, totalmem, type } from 'node:os';
import { plural } from '../runner/common/units.ts';
import type { BenchOptions } from './bench.ts';
import type { Figures } from './measure.ts';
import { PEERS } from './peers.ts';

export interface Row {
  work: string;
  measured: string;
  beside: string;
  target: string;
  met: boolean;
}

type Unit = 's' | 'ms' | 'MiB' | 'kB';

const LOAD_AT_START = loadavg()[0] ?? 0;

/** A figure that may be at most `most` times another. */
export function ratioRow(work: string, unit: Unit, own: number, [name, other]: [string, number], most: number): Row {
  return {
    work,
    measured: `${format(own, unit)}, ${(own / other).toFixed(2)}×`,
    beside: `${name}: ${format(other, unit)}`,
    target: `at most ${most}×`,
    met: own > 0 && own <= most * other,
  };
}

export function limitRow(work: string, unit: Unit, own: number, most: number, other?: [string, number]): Row {
  const beside = other ? `${other[0]}: ${format(other[1], unit)}` : '';
  return { work, measured: format(own, unit), beside, target: `at most ${format(most, unit)}`, met: own <= most };
}

export function growthRows(subject: string, trials: number, small: Figures, large: Figures): Row[] {
  const [work, name] = [`${subject}, ${countTrials(10 * trials)}`, countTrials(trials)];
  return [
    ratioRow(`${work}: growth in time`, 's', large.seconds, [name, small.seconds], 11),
    ratioRow(`${work}: growth in memory`, 'MiB', large.mebibytes, [name, small.mebibytes], 2),
  ];
}

export function countTrials(count: number): string {
  return `${count.toLocaleString('en')} ${count === 1 ? 'trial' : 'trials'}`;
}

/** Markdown. */
export function formatResults(rows: Row[], { repeats, scale }: Pick<BenchOptions, 'repeats' | 'scale'>): string[] {
  const missed = rows.filter(({ met }) => !met);
  const judge = ({ met }: Row): string => (scale < 1 ? 'not judged' : met ? 'met' : '**missed**');
  const conclusion =
    missed.length === 0
      ? [`${rows.length} of ${plural(rows.length, 'target')} met.`]
      : [`${missed.length} of ${plural(rows.length, 'target')} missed:`, '', ...missed.map(({ work }) => `- ${work}`)];
  return [
    `${availableParallelism()} cores of ${cpus()[0]?.model.trim()}, ${Math.round(totalmem() / 2 ** 30)} GiB, ${type()} ${process.arch}, ` +
      `load ${LOAD_AT_START.toFixed(1)} at the start.`,
    `Node ${process.versions.node}, promptfoo ${PEERS.promptfoo}, Allure ${PEERS.allure}. Medians of ${repeats}; ` +
      'memory is the peak RSS of the largest process.',
    '',
    '| Work | Trialbook | Beside | Target | Result |',
    '| --- | --- | --- | --- | --- |',
    ...rows.map((row) => `| ${[row.work, row.measured, row.beside, row.target, judge(row)].join(' | ')} |`),
    '',
    ...(scale < 1 ? [`This was a try at ${scale} of the full size, to which the targets do not apply.`] : conclusion),
  ];
}

function format(value: number, unit: Unit): string {
  const digits = { s: 2, ms: 1, MiB: 0, kB: 1 }[unit];
  return `${value.toLocaleString('en', { minimumFractionDigits: digits, maximumFractionDigits: digits })} ${unit}`;
}
