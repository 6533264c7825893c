import { unescape as unescapeName } from 'node:querystring';
import { parseJson, string } from '../../common/json.ts';
import { decodeText, isBinary } from '../../common/text.ts';
import { createNearCopyFinder, type Run } from './near-copies.ts';

/** A file that a trial gets and the project's git ignores. */
export interface PrivateFile {
  path: string;
  hash: string | null;
  /** Of a large file, only its first lines. */
  content?: Buffer;
  /** It arrives after the session, so only a check can show it. */
  isHidden?: boolean;
}

interface Source {
  reference: string;
  isHidden?: boolean;
}

/** A shorter line may be anyone's, so it is hidden only as a whole line of a text that has longer ones too. */
const TELLING = /^(.{12}|(?=.*\d).{6})/;
const SHORTEST = 6;
const SHORT_LINE = /^([ \t]{0,40}\d{0,7}[^\p{L}\p{N}\r\n]{0,40})(.{1,11}?)(?=[ \t]*$)/gmu;

/** A long line is found in pieces, since tools and checks quote only part of it. */
const PIECE = /.{1,140}$|.{120}/gsu;

/** An agent takes single values from such a file, with `cut` or `jq` or in its answer. Installed packages hold nobody's data. */
const DATA_FILE =
  /^(?!(.*\/)?(node_modules|site-packages)\/).*\.(csv|tsv|jsonl?|ndjson|ya?ml|toml|ini|properties|sql|env(\.\w+)?)$/i;
const KEY = /(?<![\w.@-])[\w.-]+["']?\s*(=|:(?=[\s"'\d[{]|$))/g;
const VALUE = /[\p{L}\p{N}]((?! #)[^,;|\t"'=(){}[\]])*/gu;
const QUOTED = /"(?:[^"\\,]|\\.)(?:[^"\\]|\\.)*"/g;
const PLAIN_WORD = /^[a-z/]+$/;

/** A file, a line, a piece of it, and some characters of that piece. */
const REFERENCE = /\[private ([^\s[\]]+):(\d+)(?:\.(\d+))?(?:@(\d+)-(\d+))?\]/g;
const REFERENCE_OR_LINE_END = /(\[private [^\s[\]]+\]|\n)/;

/**
 * What a run must not store. A line of these files, wherever it turns up, is stored as a reference such as
 * `[private notes.md:12]`, from which anyone who has the same file gets the line back.
 */
export class PrivateFiles {
  readonly #files: Map<string, PrivateFile>;
  readonly #hashes: Set<string | null>;
  readonly #shared: (string | Buffer)[];
  readonly #isShared = new Map<string, boolean>();
  #findNearCopies?: (text: string) => Run[];
  readonly #sources = new Map<string, Source>();
  /** The lengths of the telling lines, longest first, by their first characters. */
  readonly #lengths = new Map<string, number[]>();

  /** A line that one of `shared` has too is no secret, and neither is one that the scenario's own `words` hold. */
  constructor(files: PrivateFile[] = [], shared: Buffer[] = [], words = '') {
    this.#shared = [words, ...shared];
    this.#files = new Map(files.toReversed().map((file) => [file.path, file]));
    const given = files.filter(({ isHidden, content }) => !isHidden && (content?.length ?? SHORTEST) >= SHORTEST);
    this.#hashes = new Set(given.flatMap(({ hash }) => hash ?? []));
    for (const { path, content, isHidden } of files) {
      for (const [line, pieces] of splitLines(content, DATA_FILE.test(path)).entries()) {
        for (const [index, piece] of pieces.entries()) {
          const reference = `[private ${encodeURI(path.toWellFormed())}:${line + 1}${index > 0 ? `.${index}` : ''}]`;
          if (!this.#sources.has(piece)) this.#sources.set(piece, { reference, isHidden });
        }
      }
    }
    const hasData = files.some(({ path }) => DATA_FILE.test(path));
    for (const content of this.#sources.size > 0 ? shared : []) {
      for (const piece of splitLines(content, hasData).flat()) this.#sources.delete(piece);
    }
    for (const piece of this.#sources.keys()) {
      if (words.includes(piece)) this.#sources.delete(piece);
      else if (TELLING.test(piece)) this.#index(piece);
    }
  }

  get isEmpty(): boolean {
    return this.#files.size === 0;
  }

  /** Whether the session had a private file at this path, or this content is one's. */
  isGiven(path: string, hash?: string | null): boolean {
    const file = this.#files.get(path);
    return (file !== undefined && !file.isHidden) || this.#hashes.has(hash ?? null);
  }

  /** The same, with the hidden files. */
  has(path: string, hash?: string): boolean {
    const file = this.#files.get(path);
    return this.isGiven(path, hash) || (file !== undefined && (hash === undefined || hash === file.hash));
  }

  /** Whether the text is a telling part of a private line. */
  hasPart(text: string): boolean {
    return TELLING.test(text) && this.#sources.keys().some((piece) => piece.includes(text));
  }

  /** Only with `isChecked` are the lines of hidden files replaced: they may have changed by the time of a regrade. */
  mask(text: string, isChecked = false): string {
    if (this.#lengths.size === 0) return text;
    const refer = (piece: string): string | undefined => {
      const source = this.#sources.get(piece);
      return source && (isChecked || !source.isHidden) ? source.reference : undefined;
    };
    let [masked, done] = ['', 0];
    for (let at = 0; at + SHORTEST <= text.length; at++) {
      for (const length of this.#lengths.get(text.slice(at, at + SHORTEST)) ?? []) {
        const piece = text.slice(at, at + length);
        const reference = refer(piece);
        if (!reference) continue;
        masked += text.slice(done, at) + reference;
        done = at + piece.length;
        at = done - 1;
        break;
      }
    }
    const whole =
      done === 0
        ? text
        : (masked + text.slice(done)).replace(SHORT_LINE, (_, start, rest) => start + (refer(rest) ?? rest));
    return whole
      .split(REFERENCE_OR_LINE_END)
      .map((part, index) => (index % 2 === 0 ? this.#maskNearCopies(part, refer) : part))
      .join('');
  }

  /** Hides what an edited line has kept of a private one. */
  #maskNearCopies(text: string, refer: (piece: string) => string | undefined): string {
    this.#findNearCopies ??= createNearCopyFinder(
      [...this.#files.values()]
        .reverse()
        .values()
        .flatMap(({ content }) => splitLines(content, false).flat())
        .filter((line) => this.#sources.has(line)),
    );
    let [masked, done] = ['', 0];
    for (const { line, from, at, length } of this.#findNearCopies(text)) {
      const [reference, part] = [refer(line), line.slice(from, from + length)];
      if (!this.#isShared.has(part))
        this.#isShared.set(
          part,
          this.#shared.some((one) => one.includes(part)),
        );
      if (!reference || this.#isShared.get(part)) continue;
      masked += `${text.slice(done, at)}${reference.slice(0, -1)}@${from}-${from + length}]`;
      done = at + length;
    }
    return masked + text.slice(done);
  }

  /** Returns the same buffer when there was nothing to hide. */
  maskBytes(content: Buffer, isChecked = false): Buffer {
    return this.#lengths.size === 0 ? content : rewrite(content, (text) => this.mask(text, isChecked));
  }

  /** The names of a patch's files stay, so that it can still be read. */
  maskPatch(patch: Buffer): Buffer {
    if (this.#lengths.size === 0) return patch;
    const maskHunks = (part: string): string => part.replace(/\n@@ .*/s, (hunks) => this.mask(hunks));
    return rewrite(patch, (text) =>
      text
        .split(/(?=\ndiff --git )/)
        .map(maskHunks)
        .join(''),
    );
  }

  #index(piece: string): void {
    const start = piece.slice(0, SHORTEST);
    const lengths = this.#lengths.get(start) ?? [];
    if (lengths.includes(piece.length)) return;
    this.#lengths.set(
      start,
      [...lengths, piece.length].sort((a, b) => b - a),
    );
  }
}

/** Gives what puts the lines back in place of their references. `read` gives a file that the trial started with. */
export function createUnmask(read: (path: string) => Buffer | undefined): (content: Buffer) => Buffer {
  const files = new Map<string, string[][]>();
  const resolve = (reference: string, name: string, line: string, piece = '0', from = '0', to?: string): string => {
    const lines = files.get(name) ?? splitLines(read(unescapeName(name)), DATA_FILE.test(name));
    files.set(name, lines);
    return lines[Number(line) - 1]?.[Number(piece)]?.slice(Number(from), Number(to ?? Infinity)) ?? reference;
  };
  return (content) =>
    content.includes('[private ') ? rewrite(content, (text) => text.replace(REFERENCE, resolve)) : content;
}

/**
 * Each line in pieces, from its first letter or digit: a diff or a tool puts its own marks before it. The values of a
 * data file's line follow. Stored references count these pieces, so their order must never change.
 */
function splitLines(content: Buffer | undefined, isData: boolean): string[][] {
  if (!content || isBinary(content)) return [];
  const split = (line: string): string[] => {
    const text = line.replace(/^[^\p{L}\p{N}]+/u, '').trimEnd();
    return [text, ...(isData ? listValues(line) : [])].flatMap((part) => part.trimEnd().match(PIECE) ?? []);
  };
  const lines = decodeText(content).split('\n');
  // An agent that cannot read a line as UTF-8 tries Latin-1 next.
  const retried = content.toString('latin1').split('\n');
  return lines.map((line, at) => [line, ...(line.includes('\ufffd') ? [retried[at] ?? ''] : [])].flatMap(split));
}

/** Each as it is written, as it reads without its escapes, and as JSON in ASCII would have it. */
function listValues(line: string): string[] {
  const bare = line.replace(KEY, (_key, _sign, at: number) => (/["']/.test(line[at - 1] ?? '') ? '",' : ','));
  const quoted = (bare.replaceAll('"",', ',').match(QUOTED) ?? []).map((text) => string(parseJson(text)) ?? '');
  const values = [...(bare.match(VALUE) ?? []), ...quoted].map((value) => value.trim());
  const toAscii = (value: string): string =>
    value.replace(/[^\0-~]/g, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`);
  return [...new Set([...values, ...values.map(toAscii)])].filter((value) => !PLAIN_WORD.test(value));
}

/** Decodes as the private files were decoded, so that their lines are found whatever their bytes. */
function rewrite(content: Buffer, change: (text: string) => string): Buffer {
  const before = content.toString();
  const after = change(before);
  return after === before ? content : Buffer.from(after);
}
