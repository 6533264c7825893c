import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ignoreFailure } from '../common/failures.ts';
import { fields, parseJson } from '../common/json.ts';
import { LIMITS } from '../common/limits.ts';
import { VERSION } from '../common/version.ts';
import { replaceFile } from '../disk/draft.ts';
import { readStartOrNothing } from '../process/open-file.ts';

const FILE = 'grades.json';

/** What was worked out from logs that have not changed since, in `.trialbook/cache`. All of it goes when `key` changes. */
export class SessionCache<Value> {
  readonly #folder: string;
  readonly #key: string;
  readonly #entries: Map<string, [stamp: string, value: Value]>;
  #hasChanged = false;

  constructor(root: string, key: string) {
    this.#folder = join(root, '.trialbook/cache/sessions');
    // A build between two releases may grade differently.
    this.#key = `${VERSION} ${statSync(import.meta.filename).mtimeMs} ${key}`;
    const stored = fields(parseJson(readStartOrNothing(join(this.#folder, FILE), LIMITS.reportBytes).toString()));
    this.#entries = ignoreFailure(() => new Map(stored.key === this.#key ? (stored.entries as []) : [])) ?? new Map();
  }

  get(id: string, stamp: string): Value | undefined {
    const entry = this.#entries.get(id);
    return entry?.[0] === stamp ? entry[1] : undefined;
  }

  set(id: string, stamp: string, value: Value): Value {
    this.#entries.set(id, [stamp, value]);
    this.#hasChanged = true;
    return value;
  }

  /** Nothing is kept of a log that is gone. A cache that cannot be written only costs time. */
  save(isStored: (id: string) => boolean): void {
    const entries = [...this.#entries].filter(([id]) => isStored(id));
    if (!this.#hasChanged && entries.length === this.#entries.size) return;
    ignoreFailure(() => {
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      writeFileSync(join(this.#folder, '.gitignore'), '*\n');
      replaceFile(join(this.#folder, FILE), JSON.stringify({ key: this.#key, entries }), false);
    });
  }
}
