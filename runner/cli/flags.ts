import { InvalidArgumentError } from 'commander';
import { warning } from '../common/diagnostic.ts';
import { printDiagnostics } from './terminal.ts';

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** An unset shell variable arrives as an empty text, which no flag means. */
export function parseText(value: string): string {
  if (value.trim() === '') throw new InvalidArgumentError('It must not be empty.');
  return value;
}

/** The last one wins, as for any flag, but whoever gives two most likely wants both. */
export function parseModel(value: string, earlier?: string): string {
  if (earlier !== undefined && earlier !== parseText(value)) {
    const message = `--model was given more than once, so "${value}" replaces "${earlier}".`;
    const next = 'To compare models, run eval once with each, then: trialbook compare previous latest';
    printDiagnostics([warning('repeated-model', message, { next })]);
  }
  return parseText(value);
}

/** `latest` and `previous` outrank labels, so a run with such a label could never be named by it. */
export function parseLabel(value: string): string {
  if (!['latest', 'previous'].includes(value)) return parseText(value);
  throw new InvalidArgumentError(`"${value}" already names a run. Choose another label.`);
}

export function parseCount(least: number, most = Number.MAX_SAFE_INTEGER): (value: string) => number {
  return (value) => {
    const count = /^\d+$/.test(value.trim()) ? Number(value) : Number.NaN;
    if (count >= least && count <= most) return count;
    const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`;
    throw new InvalidArgumentError(`Give a whole number ${range}.`);
  };
}

export function parseAmount(value: string): number {
  const amount = parseDecimal(value.replace(/^\$/, ''));
  if (amount > 0) return amount;
  throw new InvalidArgumentError('Give an amount of US dollars above zero, such as 2.50.');
}

export function parseRate(value: string): number {
  const rate = parseDecimal(value);
  if (rate >= 0 && rate <= 1) return rate;
  throw new InvalidArgumentError('Give a number from 0 to 1, such as 0.8 for 80%.');
}

export function parseShard(value: string): { index: number; count: number } {
  const [, index = 0, count = 0] = (/^(\d{1,6})\/(\d{1,6})$/.exec(value.trim()) ?? []).map(Number);
  if (index >= 1 && index <= count) return { index, count };
  throw new InvalidArgumentError('Give i/n with i from 1 to n, such as 2/3.');
}

function parseDecimal(value: string): number {
  return /^(\d+\.?\d*|\.\d+)$/.test(value.trim()) ? Number(value) : Number.NaN;
}
