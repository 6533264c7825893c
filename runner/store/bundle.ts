import { LIMITS } from '../common/limits.ts';
import { clip, isBinary } from '../common/text.ts';
import type { CheckResult } from '../schema/check-result.ts';
import type { FileContent } from '../schema/files.ts';
import { sha256 } from '../schema/fingerprint.ts';
import type { StoredCopy, StoredFile } from '../schema/stored-file.ts';
import type { Transcript } from '../schema/transcript.ts';
import type { Trial } from '../schema/trial.ts';
import { type PrivateFile, PrivateFiles } from './private/files.ts';
import type { Redactor } from './redact.ts';

/** Keys that hold Trialbook's own words, names and hashes, and no text of a file. */
const OWN_KEYS = /^(type|role|status|level|tool|name|verdict|path|file|state|code|unjudged|questionFingerprint)$/;

const WITHHELD = '[private]';

/** Evidence on its way to one folder of a run. Nothing gets in without being redacted, and only then is it cut. */
export class Bundle {
  /** By path from the run's folder. */
  readonly files = new Map<string, Buffer>();
  readonly redactor: Redactor;
  readonly privateFiles: PrivateFiles;
  readonly #folder: string;
  readonly #copies = new Map<string, Omit<StoredCopy, 'path'>>();
  readonly #withheld = new Set<string | undefined>();
  #changed = new PrivateFiles();

  constructor(folder: string, redactor: Redactor, privateFiles = new PrivateFiles()) {
    this.#folder = folder;
    this.redactor = redactor;
    this.privateFiles = privateFiles;
  }

  /** The private files as the agent left them, whose new lines a check may print or show to the judge. */
  noteChanged(files: PrivateFile[]): void {
    this.#changed = new PrivateFiles(files);
  }

  /** Stores what a check's program printed. */
  add(name: string, content: Buffer): StoredFile {
    return this.#store(name, this.#changed.maskBytes(this.privateFiles.maskBytes(content, true)), content.length);
  }

  addAnswer(answer: string): StoredFile {
    return this.#store('answer.txt', Buffer.from(this.privateFiles.mask(answer)), Buffer.byteLength(answer));
  }

  /** For what its maker has already redacted and bounded. */
  addRedacted(name: string, content: Buffer, state: StoredFile['state'], bytes: number): StoredFile {
    const file = `${this.#folder}/${name}`;
    this.files.set(file, content);
    return { file, state, bytes };
  }

  /**
   * Stores a file of the sandbox, once for each content. The name ends in `.txt` so that no tool takes it for its own.
   * `bytes` and `hash` are those of the original, when `content` is only its start.
   */
  addCopy(
    file: Pick<FileContent, 'path' | 'content'> & Partial<FileContent> & { bytes?: number; hash?: string | null },
    limit?: number,
  ): StoredCopy {
    const { content, bytes = content.length } = file;
    const path = this.redactor.text(file.path);
    const hash = file.hash ?? sha256(content);
    const isPrivate = bytes > 0 && (file.private || this.privateFiles.has(file.path, hash));
    const binary = !isPrivate && isBinary(content);
    const hint = (path.split('/').at(-1) ?? '').replace(/[^\w.-]+/g, '_').slice(-60);
    const name = `${this.#copies.size + 1}-${hint}.${binary ? 'bin' : 'txt'}`;
    const store = (): Omit<StoredCopy, 'path'> => {
      if (isPrivate) {
        const note = Buffer.from(`Git ignores this file, so only its SHA-256 is stored: ${hash}\n`);
        return { ...this.addRedacted(name, note, 'private', bytes), sha256: hash };
      }
      const masked = this.privateFiles.maskBytes(content);
      const stored = this.#store(name, masked, bytes, bytes > content.length, limit);
      return masked !== content && stored.state === 'whole' ? { ...stored, state: 'redacted' } : stored;
    };
    const key = `${bytes}:${hash}:${isPrivate}`;
    const stored = this.#copies.get(key) ?? store();
    this.#copies.set(key, stored);
    if (isPrivate) this.#withheld.add(file.path);
    return { path, ...stored, ...(binary && { binary }), ...(file.executable && { executable: true }) };
  }

  addTranscript({ events, complete }: Transcript): Trial['transcript'] {
    const lines: Buffer[] = [];
    let [bytes, kept, redacted, cut] = [0, 0, false, !complete];
    for (const event of events) {
      const masked = this.#maskTexts(event);
      const line = JSON.stringify(masked);
      const safe = JSON.stringify(this.redactor.record(masked));
      const content = Buffer.from(`${safe}\n`);
      bytes += Buffer.byteLength(line) + 1;
      kept += content.length;
      if (kept > LIMITS.transcriptBytes) continue;
      lines.push(content);
      redacted ||= safe !== line;
      cut ||= Boolean(event.cut) && event.type !== 'reasoning';
    }
    const partial = !complete || lines.length < events.length;
    const state = cut || partial ? 'cut' : redacted ? 'redacted' : 'whole';
    return { ...this.addRedacted('transcript.jsonl', Buffer.concat(lines), state, bytes), ...(partial && { partial }) };
  }

  /** Redacts, then shortens, a text that goes into a record. */
  quote(text: string, length: number): string {
    return clip(this.redactor.text(this.privateFiles.mask(text, true)), length);
  }

  /** A trial's record as it may be stored. */
  record(trial: Trial): Trial {
    const { error, warnings, checks } = trial;
    return this.redactor.record({
      ...trial,
      ...(error !== undefined && { error: this.privateFiles.mask(error, true) }),
      ...(warnings && { warnings: this.#maskTexts(warnings, true) }),
      ...(checks && { checks: checks.map((check) => this.#maskResult(check)) }),
    });
  }

  #store(
    name: string,
    content: Buffer,
    bytes: number,
    isStart = false,
    limit: number = LIMITS.storedFileBytes,
  ): StoredFile {
    const safe = this.redactor.bytes(content);
    const state = isStart || safe.length > limit ? 'cut' : safe === content ? 'whole' : 'redacted';
    return this.addRedacted(name, safe.subarray(0, limit), state, bytes);
  }

  #maskTexts<Value>(value: Value, isChecked = false): Value {
    return this.privateFiles.isEmpty ? value : mapTexts(value, (text) => this.privateFiles.mask(text, isChecked));
  }

  /**
   * What a check quotes from a private file goes whole: it may be part of a line, or a line that the agent changed.
   * So does the reason of a judge that quotes one.
   */
  #maskResult<Result extends Omit<CheckResult, 'index'>>(result: Result): Result {
    if (this.privateFiles.isEmpty) return result;
    const evidence = this.#maskTexts(result.evidence, true);
    const isWithheld = (path = evidence.path): boolean => this.#withheld.has(path) || this.privateFiles.has(path ?? '');
    for (const match of evidence.matches ?? []) if (isWithheld(match.path)) match.text = WITHHELD;
    for (const vote of evidence.votes ?? []) {
      const quotes: { text: string; path?: string }[] = [...vote.quotes, ...(vote.unplaced ?? [])];
      for (const quote of quotes.filter(({ path, text }) => isWithheld(path) || this.privateFiles.hasPart(text)))
        [quote.text, vote.reason] = [WITHHELD, WITHHELD];
    }
    evidence.output &&= this.#changed.mask(evidence.output);
    if (evidence.actual !== undefined && isWithheld()) evidence.actual = WITHHELD;
    const conditions = result.conditions?.map((condition) => this.#maskResult(condition));
    return { ...result, evidence, ...(conditions && { conditions }) };
  }
}

/** A copy of a JSON value in which each free text is changed. */
export function mapTexts<Value>(value: Value, change: (text: string) => string): Value {
  const visit = (item: unknown, isOwn: boolean, isFree: boolean): unknown => {
    if (typeof item === 'string') return isOwn ? item : change(item);
    if (item === null || typeof item !== 'object') return item;
    if (Array.isArray(item)) return item.map((entry) => visit(entry, isOwn, isFree));
    return Object.fromEntries(
      Object.entries(item).map(([key, entry]) => [
        key,
        visit(entry, !isFree && OWN_KEYS.test(key), isFree || key === 'input'),
      ]),
    );
  };
  return visit(value, false, false) as Value;
}
