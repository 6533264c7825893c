import { detectEncoding } from '../schema/text.ts';
import { replaceKeyShapes } from './key-shapes.ts';

const REDACTED = '[redacted]';

/** A shorter value, such as `true` or `dummy`, is more likely ordinary text than a credential. */
const SHORTEST_SECRET = 8;

const FIXED_FIELDS =
  /^(type|verdict|fault|state|status|change|kind|file|role|runId|startedAt|baseline|outcome|\w*[fF]ingerprints?)$/;

/** Hides credentials and the machine's paths. Lines keep their numbers. */
export interface Redactor {
  text(text: string): string;
  /** Returns the same buffer when there was nothing to hide. Handles UTF-16 and binary files. */
  bytes(content: Buffer): Buffer;
  /** The same as `bytes`, but it hides the machine's paths alone. */
  places(content: Buffer): Buffer;
  /** A copy of a JSON value with every string redacted, keys too. */
  value<Value>(value: Value): Value;
  /** The same for a plan or a trial, whose keys and fixed words must survive even a password such as `baseline`. */
  record<Value>(record: Value): Value;
}

/** `places` maps an absolute path to what stands for it, such as `<sandbox>`. */
export function createRedactor(secrets: readonly string[], places: Record<string, string> = {}): Redactor {
  const hidden = longestFirst(secrets.flatMap(spellSecret).map((secret) => [secret, REDACTED]));
  const paths = longestFirst(
    Object.entries(places).flatMap(([path, name]) => (path.length > 1 ? spell(path).map((form) => [form, name]) : [])),
  );
  const hidePaths = (original: string): string =>
    paths.reduce(
      (result, [path, name]) => (result.includes(path) ? result.replace(matchPath(path), name) : result),
      original,
    );
  const text = (original: string): string => {
    // Shapes go first: a known value that is the start of a longer key would leave the rest unrecognisable.
    let result = replaceKeyShapes(original, (key) => REDACTED + (key.match(/\r?\n/g)?.join('') ?? ''));
    for (const [secret] of hidden) result = result.replaceAll(secret, REDACTED);
    return hidePaths(result);
  };
  const walk = (item: unknown, isRecord: boolean): unknown => {
    if (typeof item === 'string') return text(item);
    if (item === null || typeof item !== 'object') return item;
    if (Array.isArray(item)) return item.map((entry) => walk(entry, isRecord));
    const entries = Object.entries(item).map(([key, entry]) => {
      if (!isRecord) return [text(key), walk(entry, false)];
      const isFixed = FIXED_FIELDS.test(key) && (typeof entry === 'string' || key === 'fingerprints');
      return [key, isFixed ? entry : walk(entry, key !== 'equals')];
    });
    return Object.fromEntries(entries);
  };
  return {
    text,
    bytes: (content) => redactBytes(content, text),
    places: (content) => redactBytes(content, hidePaths),
    value: <Value>(value: Value) => walk(value, false) as Value,
    record: <Value>(record: Value) => walk(record, true) as Value,
  };
}

/** Latin-1 maps bytes to characters one to one, so whatever is not redacted comes back as it was. */
function redactBytes(content: Buffer, redact: (text: string) => string): Buffer {
  const apply = (bytes: Buffer, encoding: 'latin1' | 'utf16le'): Buffer => {
    const before = bytes.toString(encoding);
    const after = redact(before);
    return after === before ? bytes : Buffer.from(after, encoding);
  };
  const encoding = detectEncoding(content);
  if (encoding === 'utf-8') {
    const plain = apply(content, 'latin1');
    // UTF-16 without a byte order mark looks like a binary file.
    return content.includes(0) ? apply(plain, 'utf16le') : plain;
  }
  if (encoding === 'utf-16le') return apply(content, 'utf16le');
  const swapped = Buffer.from(content.subarray(0, content.length & ~1)).swap16();
  const redacted = apply(swapped, 'utf16le');
  return redacted === swapped ? content : redacted.swap16();
}

function spellSecret(secret: string): string[] {
  const lines = secret.split(/\r?\n/).map((line) => line.trim());
  return lines
    .filter((line) => line.length >= SHORTEST_SECRET)
    .flatMap((line) => [
      ...spell(line),
      encodeURIComponent(line.toWellFormed()),
      // A last, partial character is left out, since it varies with what follows.
      Buffer.from(line)
        .toString('base64')
        .replace(/[^=]=+$/, ''),
    ]);
}

/** As it is and inside a JSON string, each also as its bytes read in Latin-1; and in a URL. */
function spell(text: string): string[] {
  const forms = [text, JSON.stringify(text).slice(1, -1)];
  return [...forms, ...forms.map((form) => Buffer.from(form).toString('latin1')), encodeURI(text.toWellFormed())];
}

function longestFirst(pairs: string[][]): [string, string][] {
  return [...new Map(pairs as [string, string][])].sort(([a], [b]) => b.length - a.length);
}

/** `/root` is not hidden in `src/root` or `/rooted`. */
function matchPath(path: string): RegExp {
  const before = path.lastIndexOf('/') === 0 ? String.raw`(?:(?<![\w.<-])|(?<=\\n|\dm))` : '';
  return new RegExp(`${before}${path.replace(/[^\w/]/g, (character) => `\\u${hex(character)}`)}(?![\\w-])`, 'g');
}

function hex(character: string): string {
  return character.charCodeAt(0).toString(16).padStart(4, '0');
}
