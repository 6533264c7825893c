import { escapePattern } from '../common/pattern.ts';
import { compareText } from '../common/text.ts';
import { locateSecrets } from './locate.ts';
import { isCommon } from './signs.ts';
import type { Span } from './spans.ts';

export const REDACTED = '[redacted]';

/** No spelling of a secret that is hidden everywhere is shorter. */
const START_CHARS = 8;

/** Returns the function that hides the given secrets, and any that a text itself gives away. Lines keep their numbers. */
export function createHider(secrets: Iterable<string>): (text: string) => string {
  const lines = new Set([...secrets].flatMap((secret) => secret.split(/\r?\n/)).map((line) => line.trim()));
  const { common = [], rare = [] } = Object.groupBy(
    // The lines around a private key are in every program that reads one.
    [...lines].filter((line) => !/^-----[A-Z ]+-----$|^(Proc-Type|Version):/.test(line)),
    (line) => (isCommon(line) ? 'common' : 'rare'),
  );
  const words = new Set(common);
  const locateKnown = createSearch(rare.flatMap(spellSecret));
  return (text) => replaceSpans(text, [...locateKnown(text), ...locateSecrets(text, 'text', words)]);
}

/** As it is and inside a JSON string, each also as its bytes read in Latin-1; and in a URL. */
export function spell(text: string): string[] {
  const forms = [text, JSON.stringify(text).slice(1, -1)];
  return [...forms, ...forms.map((form) => Buffer.from(form).toString('latin1')), encodeURI(text.toWellFormed())];
}

/** Whether the data `stored` could be what redaction made of `real`. */
export function fitsRedacted(stored: unknown, real: unknown): boolean {
  if (typeof stored === 'string' && typeof real === 'string') return fitsText(stored, real);
  if (!stored || !real || typeof stored !== 'object' || typeof real !== 'object') return stored === real;
  const [ours, theirs] = [listFields(stored), listFields(real)];
  return (
    ours.length === theirs.length &&
    ours.every(([key, value], at) => key === theirs[at]?.[0] && fitsRedacted(value, theirs[at]?.[1]))
  );
}

function listFields(data: object): [string, unknown][] {
  return Object.entries(data)
    .filter(([, value]) => value !== undefined)
    .sort(([a], [b]) => compareText(a, b));
}

function fitsText(stored: string, real: string): boolean {
  const [first = '', ...parts] = stored.split(REDACTED);
  const last = parts.pop();
  if (last === undefined) return stored === real;
  let at = first.length;
  for (const part of parts) {
    const found = real.indexOf(part, at + 1);
    if (found < 0) return false;
    at = found + part.length;
  }
  return real.startsWith(first) && real.endsWith(last) && real.length - last.length > at;
}

function spellSecret(secret: string): string[] {
  // Base64 depends on how many bytes come before. The characters at either end that mix with those are left out.
  const encoded = [0, 1, 2].map((offset) =>
    Buffer.from(' '.repeat(offset) + secret)
      .toString('base64')
      .slice(offset && offset + 1)
      .replace(/[^=]=+$/, ''),
  );
  const forUrls = encoded.map((form) => form.replaceAll('+', '-').replaceAll('/', '_'));
  return [...spell(secret), encodeURIComponent(secret.toWellFormed()), ...encoded, ...forUrls];
}

/** One pass over a text, however many secrets a large fixture has. */
function createSearch(forms: string[]): (text: string) => Span[] {
  const byStart = Map.groupBy(new Set(forms), (form) => form.slice(0, START_CHARS));
  if (byStart.size === 0) return () => [];
  const starts = new RegExp([...byStart.keys()].sort().map(escapePattern).join('|'), 'g');
  return (text) => {
    const spans: Span[] = [];
    for (let match = starts.exec(text); match; match = starts.exec(text)) {
      const { 0: start, index } = match;
      for (const form of byStart.get(start) ?? [])
        if (text.startsWith(form, index)) spans.push([index, index + form.length]);
      starts.lastIndex = index + 1;
    }
    return spans;
  };
}

/** Spans that overlap become one. */
function replaceSpans(text: string, spans: Span[]): string {
  let [result, done] = ['', 0];
  for (const [start, end] of spans.sort(([a], [b]) => a - b)) {
    if (end <= done) continue;
    if (start >= done) result += text.slice(done, start) + REDACTED;
    result += text.slice(Math.max(start, done), end).match(/\r?\n/g)?.join('') ?? '';
    done = end;
  }
  return result + text.slice(done);
}
