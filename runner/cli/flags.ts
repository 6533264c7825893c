import { InvalidArgumentError } from 'commander';
import { warning } from '../common/diagnostic.ts';
import { formatCommand } from '../common/units.ts';
import type { ArmOptions } from '../experiment/options.ts';
import type { Across } from '../stats/comparability.ts';
import { printDiagnostics } from './terminal.ts';

const ARM_KEYS = ['name', 'harness', 'without', 'host', 'model'] as const;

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
    const next = `To compare models, give each an arm: ${formatCommand(['--arm', `model=${earlier}`, '--arm', `model=${value}`])}`;
    printDiagnostics([warning('repeated-model', message, { next })]);
  }
  return parseText(value);
}

/** `latest` and `previous` outrank labels, so a run with such a label could never be named by it. */
export function parseLabel(value: string): string {
  if (!['latest', 'previous'].includes(value)) return parseText(value);
  throw new InvalidArgumentError(`"${value}" is reserved. Choose another label.`);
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

export function parseMargin(value: string): number {
  const margin = parseDecimal(value);
  if (margin > 0 && margin < 1) return margin;
  throw new InvalidArgumentError('Give a number above 0 and below 1, such as 0.1 for 10 points.');
}

export function parseAcross(value: string, earlier: Across[] = []): Across[] {
  const words = value.split(',').map((word) => word.trim());
  if (words.every((word) => word === 'host' || word === 'model')) return [...earlier, ...words];
  throw new InvalidArgumentError('Give host, model or host,model.');
}

/** A comma ends a value only before `key=`, since a heading or a list of samples may hold one. */
export function parseArm(value: string, earlier: ArmOptions[] = []): ArmOptions[] {
  const arm: ArmOptions = {};
  for (const pair of parseText(value)
    .replace(/,\s*$/, '')
    .split(/,(?=\s*[\w-]+\s*=)/)) {
    const [, word = '', text = ''] = (/^([^=]*)=(.*)$/s.exec(pair) ?? []).map((part) => part.trim());
    const key = ARM_KEYS.find((known) => known === word);
    const refuse = (words: string): never => {
      throw new InvalidArgumentError(words);
    };
    if (!word)
      refuse(
        `Give key=value pairs joined by commas, such as name=short,harness=main. The keys are ${ARM_KEYS.join(', ')}.`,
      );
    else if (!key) refuse(`"${word}" is not a key of --arm. The keys are ${ARM_KEYS.join(', ')}.`);
    else if (!text) refuse(`"${key}" has no value.`);
    else if (key === 'without') arm.without = [...(arm.without ?? []), text];
    else if (arm[key] !== undefined) refuse(`"${key}" is given twice. Use a separate --arm for each arm.`);
    else if (text.includes(',') && !text.startsWith('scripted/'))
      refuse(`"${text.split(',')[1]?.trim()}" has no key. Use a separate --arm for each arm.`);
    else arm[key] = text;
  }
  return [...earlier, arm];
}

export function parseShard(value: string): { index: number; count: number } {
  const [, index = 0, count = 0] = (/^(\d{1,6})\/(\d{1,6})$/.exec(value.trim()) ?? []).map(Number);
  if (index >= 1 && index <= count) return { index, count };
  throw new InvalidArgumentError('Give i/n with i from 1 to n, such as 2/3.');
}

function parseDecimal(value: string): number {
  return /^(\d+\.?\d*|\.\d+)$/.test(value.trim()) ? Number(value) : Number.NaN;
}

/** A day or an instant, or so many days ago, in milliseconds. */
export function parseSince(value: string): number {
  const days = /^(\d{1,5})d$/.exec(value.trim())?.[1];
  const time = days ? Date.now() - Number(days) * 86_400_000 : /^\d{4}-\d\d-\d\d/.test(value) && Date.parse(value);
  if (time) return time;
  throw new InvalidArgumentError('Give a date such as 2026-03-01, or a number of days such as 30d.');
}
