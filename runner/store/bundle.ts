import { LIMITS } from '../common/limits.ts';
import { clip, isBinary } from '../common/text.ts';
import { sha256 } from '../schema/fingerprint.ts';
import type { StoredCopy, StoredFile } from '../schema/stored-file.ts';
import type { Transcript } from '../schema/transcript.ts';
import type { Trial } from '../schema/trial.ts';
import type { Redactor } from './redact.ts';

/** Evidence on its way to one folder of a run. Nothing gets in without being redacted, and only then is it cut. */
export class Bundle {
  /** By path from the run's folder. */
  readonly files = new Map<string, Buffer>();
  readonly redactor: Redactor;
  readonly #folder: string;
  readonly #copies = new Map<string, StoredFile>();

  constructor(folder: string, redactor: Redactor) {
    this.#folder = folder;
    this.redactor = redactor;
  }

  /** `bytes` is the size of the original, when `content` is only its start. */
  add(name: string, content: Buffer, bytes = content.length, limit: number = LIMITS.storedFileBytes): StoredFile {
    const safe = this.redactor.bytes(content);
    const cut = bytes > content.length || safe.length > limit;
    const state = cut ? 'cut' : safe === content ? 'whole' : 'redacted';
    return this.addRedacted(name, safe.subarray(0, limit), state, bytes);
  }

  /** For what its maker has already redacted and bounded. */
  addRedacted(name: string, content: Buffer, state: StoredFile['state'], bytes: number): StoredFile {
    const file = `${this.#folder}/${name}`;
    this.files.set(file, content);
    return { file, state, bytes };
  }

  /** Stores a file of the sandbox, once for each content. The name ends in `.txt` so that no tool takes it for its own. */
  addCopy(file: { path: string; content: Buffer; executable?: boolean; bytes?: number }, limit?: number): StoredCopy {
    const { content, bytes = content.length } = file;
    const path = this.redactor.text(file.path);
    const binary = isBinary(content);
    const key = `${bytes}:${sha256(content)}`;
    const hint = (path.split('/').at(-1) ?? '').replace(/[^\w.-]+/g, '_').slice(-60);
    const stored =
      this.#copies.get(key) ??
      this.add(`${this.#copies.size + 1}-${hint}.${binary ? 'bin' : 'txt'}`, content, bytes, limit);
    this.#copies.set(key, stored);
    return { path, ...stored, ...(binary && { binary }), ...(file.executable && { executable: true }) };
  }

  addTranscript({ events, complete }: Transcript): Trial['transcript'] {
    const lines: Buffer[] = [];
    let [bytes, kept, redacted, cut] = [0, 0, false, !complete];
    for (const event of events) {
      const line = JSON.stringify(event);
      const safe = JSON.stringify(this.redactor.record(event));
      const content = Buffer.from(`${safe}\n`);
      bytes += Buffer.byteLength(line) + 1;
      kept += content.length;
      if (kept > LIMITS.transcriptBytes) continue;
      lines.push(content);
      redacted ||= safe !== line;
      cut ||= Boolean(event.cut);
    }
    const partial = !complete || lines.length < events.length;
    const state = cut || partial ? 'cut' : redacted ? 'redacted' : 'whole';
    return { ...this.addRedacted('transcript.jsonl', Buffer.concat(lines), state, bytes), ...(partial && { partial }) };
  }

  /** Redacts, then shortens, a text that goes into a record. */
  quote(text: string, length: number): string {
    return clip(this.redactor.text(text), length);
  }
}
