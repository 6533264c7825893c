import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ignoreFailure } from '../../common/failures.ts';
import { fields, number } from '../../common/json.ts';
import { LIMITS } from '../../common/limits.ts';
import { findRealPath } from '../../disk/disk.ts';
import { readStartOrNothing } from '../../process/open-file.ts';
import { parseFields } from '../files.ts';

const POLL_MS = 250;

/**
 * A copy of the user's credentials for all confined sessions of a run. Claude Code takes turns at a refresh by a lock
 * beside that file, and the user's own folder must not be written to. A refreshed token replaces the old one for good,
 * so each refresh, the user's too, is carried to the other file at once.
 */
export class SharedLogin {
  /** What a session must be able to write. One of the locks lies beside the file's own folder. */
  readonly root: string;
  readonly file: string;
  readonly #original: string;
  readonly #timer: NodeJS.Timeout;
  #known: Buffer = Buffer.alloc(0);

  constructor(original: string, scratch: string) {
    this.#original = findRealPath(original) ?? original;
    this.root = mkdtempSync(join(scratch, 'login'));
    this.file = join(this.root, 'claude/.credentials.json');
    mkdirSync(dirname(this.file));
    this.update();
    this.#timer = setInterval(() => this.update(), POLL_MS).unref();
  }

  /** `refreshed` is where a session may have left a later token. */
  update(refreshed = this.file): void {
    ignoreFailure(() => {
      const [users, sessions] = [read(this.#original), read(refreshed)];
      const isRefreshed = !sessions.equals(this.#known) && readExpiry(sessions) > readExpiry(users);
      // The user may have signed out, or their file may be half written.
      if (users.length === 0) return;
      if (isRefreshed) this.#write(this.#original, sessions);
      const latest = isRefreshed ? sessions : users;
      if ((!latest.equals(this.#known) || !existsSync(this.file)) && !latest.equals(read(this.file))) {
        this.#write(this.file, latest);
      }
      this.#known = latest;
    });
  }

  close(): void {
    clearInterval(this.#timer);
    this.update();
    ignoreFailure(() => rmSync(this.root, { recursive: true }));
  }

  /** A session may have put a link in the place of the file or its folder. */
  #write(file: string, content: Buffer): void {
    if (findRealPath(dirname(file)) !== dirname(file)) return;
    const draft = `${file}.${process.pid}`;
    rmSync(draft, { force: true });
    writeFileSync(draft, content, { mode: 0o600, flag: 'wx' });
    try {
      renameSync(draft, file);
    } catch {
      // A file that is mounted into a container cannot be replaced.
      rmSync(draft);
      if (file === this.#original) writeFileSync(file, content);
    }
  }
}

function read(file: string): Buffer {
  return readStartOrNothing(file, LIMITS.documentBytes);
}

function readExpiry(content: Buffer): number {
  return number(fields(parseFields(content.toString()), 'claudeAiOauth').expiresAt) ?? 0;
}
