import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { globSync } from 'tinyglobby';
import { ignoreFailure } from '../../common/failures.ts';
import { asFields, parseJson } from '../../common/json.ts';
import { LIMITS } from '../../common/limits.ts';
import { compareText } from '../../common/text.ts';
import type { HostRecord } from './reading.ts';
import type { HostLog } from './turn.ts';

/** Follows the files of JSON lines that a host keeps of its session, across all of the session's turns. */
export class Tail implements HostLog {
  readonly #folder: string;
  readonly #pattern: string;
  readonly #offsets = new Map<string, number>();

  constructor(folder: string, pattern: string) {
    this.#folder = folder;
    this.#pattern = pattern;
  }

  /** The whole lines that are new, in the order of their `timestamp`. */
  read(): HostRecord[] {
    const files = globSync(this.#pattern, { cwd: this.#folder, absolute: true }).sort();
    const lines = files.flatMap((file) => {
      let time = '';
      return (ignoreFailure(() => this.#readLines(file)) ?? []).map((line) => {
        const event = asFields(parseJson(line));
        // A file keeps its own order, whatever its lines say.
        time = [time, String(event?.timestamp ?? '')].sort()[1] ?? '';
        const isTooLarge = !event && Buffer.byteLength(line) >= LIMITS.lineBytes;
        const record: HostRecord = event ? { logged: event, file } : { lost: isTooLarge ? 'too-large' : 'broken' };
        return { time, record };
      });
    });
    return lines.sort((a, b) => compareText(a.time, b.time)).map(({ record }) => record);
  }

  #readLines(file: string): string[] {
    const lines: string[] = [];
    const { size } = statSync(file);
    const descriptor = openSync(file, 'r');
    try {
      for (let offset = this.#offsets.get(file) ?? 0; offset < size; ) {
        const chunk = Buffer.allocUnsafe(Math.min(size - offset, LIMITS.lineBytes));
        const length = readSync(descriptor, chunk, { position: offset });
        // A line that fills the chunk is given up on, piece by piece.
        const end = chunk.subarray(0, length).lastIndexOf('\n') + 1 || (length === LIMITS.lineBytes ? length : 0);
        if (end === 0) break;
        lines.push(...chunk.toString('utf8', 0, end).split('\n').filter(Boolean));
        offset += end;
        this.#offsets.set(file, offset);
      }
    } finally {
      closeSync(descriptor);
    }
    return lines;
  }
}
