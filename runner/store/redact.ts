import { detectEncoding } from '../common/text.ts';
import { findSecretFields } from '../secrets/find.ts';
import { createHider, spell } from '../secrets/hide.ts';

/** Fields that hold Trialbook's own words, ids and hashes, which are read back. */
const FIXED_FIELDS =
  /^(type|verdict|fault|cutShort|state|status|change|kind|mode|file|role|code|host|effort|runId|commit|startedAt|endedAt|baseline|outcome|\w*[fF]ingerprints?)$/;

/** Fields that hold any JSON of a user's or an agent's, where no key is Trialbook's. */
const FREE_FIELDS = /^(equals|input)$/;

/** Hides credentials and the machine's paths. Lines keep their numbers. */
export interface Redactor {
  text(text: string): string;
  /** Returns the same buffer when there was nothing to hide. Handles UTF-16 and binary files. */
  bytes(content: Buffer): Buffer;
  /** The same as `bytes`, but it hides the machine's paths alone. */
  places(content: Buffer): Buffer;
  /** A copy of a plan, a trial or an event, whose keys and fixed words must survive even a password such as `baseline`. */
  record<Value>(record: Value): Value;
  /** From now on, hides the credentials in `data` wherever they are repeated without their names. */
  learn(data: unknown): void;
}

/** `places` maps an absolute path to what stands for it, such as `<sandbox>`. */
export function createRedactor(secrets: readonly string[], places: Record<string, string> = {}): Redactor {
  const known = new Set(secrets);
  let hideSecrets: ((text: string) => string) | undefined;
  const paths = longestFirst(
    Object.entries(places).flatMap(([path, name]) => spellPath(path).map((form) => [form, name])),
  );
  const hidePaths = (original: string): string =>
    paths.reduce(
      (result, [path, name]) => (result.includes(path) ? result.replace(matchPath(path), name) : result),
      original,
    );
  const text = (original: string): string => {
    hideSecrets ??= createHider(known);
    return hidePaths(hideSecrets(original));
  };
  const walk = (item: unknown, isRecord: boolean): unknown => {
    if (typeof item === 'string') return text(item);
    if (item === null || typeof item !== 'object') return item;
    if (Array.isArray(item)) return item.map((entry) => walk(entry, isRecord));
    const entries = Object.entries(item).map(([key, entry]) => {
      if (!isRecord) return [text(key), walk(entry, false)];
      const isFixed = FIXED_FIELDS.test(key) && (typeof entry === 'string' || key === 'fingerprints');
      return [key, isFixed ? entry : walk(entry, !FREE_FIELDS.test(key))];
    });
    return Object.fromEntries(entries);
  };
  return {
    text,
    bytes: (content) => redactBytes(content, text),
    places: (content) => redactBytes(content, hidePaths),
    record: <Value>(record: Value) => walk(record, true) as Value,
    learn(data) {
      for (const secret of findSecretFields(data, 'text')) {
        if (!known.has(secret)) hideSecrets = undefined;
        known.add(secret);
      }
    },
  };
}

/**
 * A file can mix encodings, as when a shell appends to UTF-16, so each is tried whatever its mark says. Latin-1 maps bytes
 * to characters one to one, so whatever is not redacted comes back as it was.
 */
function redactBytes(content: Buffer, redact: (text: string) => string): Buffer {
  const encoding = detectEncoding(content);
  let result = content;
  if (encoding !== 'utf-8' || content.includes(0)) {
    result = redactWide(result, 0, encoding === 'utf-16be', redact);
    // After an odd number of bytes, or big-endian with no mark.
    result = redactWide(result, 1, false, redact);
  }
  const before = result.toString('latin1');
  const after = redact(before);
  return after === before ? result : Buffer.from(after, 'latin1');
}

/** Reads UTF-16 from the byte `start`. */
function redactWide(content: Buffer, start: number, isBigEndian: boolean, redact: (text: string) => string): Buffer {
  const end = content.length - ((content.length - start) % 2);
  const units = content.subarray(start, end);
  const before = (isBigEndian ? Buffer.from(units).swap16() : units).toString('utf16le');
  const after = redact(before);
  if (after === before) return content;
  const safe = Buffer.from(after, 'utf16le');
  return Buffer.concat([content.subarray(0, start), isBigEndian ? safe.swap16() : safe, content.subarray(end)]);
}

/** Also as a shell's word with backslashes, and as a value in a URL's query. */
function spellPath(path: string): string[] {
  if (path.length <= 1) return [];
  const words = new Set([path, path.replace(/[ '"()&$]/g, '\\$&')]);
  return [...[...words].flatMap(spell), encodeURIComponent(path.toWellFormed())];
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
