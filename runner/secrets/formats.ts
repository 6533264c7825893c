import { createRequire } from 'node:module';
import { looksGenerated } from './signs.ts';
import { findAll, type Span, toSpan } from './spans.ts';

/** As much of secretlint's interface as its rules for keys use. Its own engine is asynchronous, and redaction is not. */
interface Rule {
  meta: { type: string };
  create(context: object, options: object): { file?(source: { content: string; filePath: string }): void };
}

/** Every key is one long word. Looking only at those is many times faster than running each rule over a whole text. */
const LONG_WORD = /(?<![\w.+/-])[\w.+/-]{20}[\w.+/-]*={0,2}/g;

/** A colour code or a written-out `\n` is no part of the word after it. */
const ESCAPE = /(?<=\\)[nrt]|(?<=\[[\d;]{0,12})\d{0,3}m/y;

/** What secretlint has no rule for, or only one for a single length. The first group must look generated. */
const MORE_FORMATS = new RegExp(
  [
    String.raw`(?:sk-|[sr]k_|gsk_|hf_|npm_|xai-|pplx-|r8_|gl[a-z]{2,4}-|do[opr]_v1_|sbp_|sntry[su]_|GOCSPX-)([\w-]{20,})`,
    String.raw`(?:sk-(?:ant|proj|svcacct|admin|or)-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-)(?=[\w-]{0,80}\d)[\w+/=-]{16,}`,
    String.raw`(?:pypi-AgE|AIza|ya29\.|ATATT3|AGE-SECRET-KEY-1)[\w.=-]{30,}`,
    String.raw`SG\.[\w-]{22}\.[\w-]{43}`,
    String.raw`eyJ[\w-]{8,1000}\.eyJ[\w-]{8,8000}\.[\w-]{8,}`,
  ]
    .map((format) => `(?<![A-Za-z0-9])${format}`)
    .join('|'),
  'g',
);

/** To its end line, or as far as it looks like a key if that line was cut off. Code that only names the lines has no key. */
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:(?=(?:(?!-----)[\s\S]){0,300}?[A-Za-z\d+/]{40})(?:(?!-----)[\s\S]){40,16000}-----END [A-Z ]{0,30}-----|(?:(?:[\s+\d→]|\\[nr]){1,20}[A-Za-z\d+/=]{40,80}){1,200})/g;

let lint: ((content: string) => Span[]) | undefined;

/** Finds the keys that their own format gives away. */
export function locateKeys(text: string): Span[] {
  const spans = text.includes('PRIVATE KEY') ? findAll(text, PRIVATE_KEY).map(toSpan) : [];
  const words: { at: number; word: string }[] = [];
  for (const { 0: whole, index } of findAll(text, LONG_WORD)) {
    if (!/[\w+-]{20}/.test(whole) || !/[A-Z\d]/.test(whole)) continue;
    ESCAPE.lastIndex = index;
    const skipped = ESCAPE.exec(text)?.[0].length ?? 0;
    words.push({ at: index + skipped, word: whole.slice(skipped) });
  }
  if (words.length === 0) return spans;

  const joined = words.map(({ word }) => word).join('\n');
  const more = findAll(joined, MORE_FORMATS).filter(([, rest]) => rest === undefined || looksGenerated(rest));
  lint ??= loadRules();
  let [next, offset] = [0, 0];
  for (const [start, end] of [...lint(joined), ...more.map(toSpan)].sort(([a], [b]) => a - b)) {
    while (start > offset + (words[next]?.word.length ?? Infinity)) offset += (words[next++]?.word.length ?? 0) + 1;
    const shift = (words[next]?.at ?? 0) - offset;
    // Documentation fills a format with one letter, or with words.
    if (!/[xX0]{16}|EXAMPLE|^[a-z_-]+$/.test(joined.slice(start, end))) spans.push([start + shift, end + shift]);
  }
  return spans;
}

function loadRules(): (content: string) => Span[] {
  // Loaded only when a text has a word that could be a key.
  const require = createRequire(import.meta.url);
  const { rules } = require('@secretlint/secretlint-rule-preset-recommend') as { rules: Rule[] };
  let found: Span[] = [];
  const context = { createTranslator: () => () => '', report: ({ range }: { range: Span }) => found.push(range) };
  // Its one filter would let a comment in the text turn the rules off.
  const scanners = rules
    .filter(({ meta }) => meta.type === 'scanner')
    .map((rule) => rule.create(context, { enableIDScanRule: true }));
  return (content) => {
    found = [];
    for (const scanner of scanners) scanner.file?.({ content, filePath: 'text' });
    return found;
  };
}
