import { mkdtempSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { EnvironmentError, error } from '../common/diagnostic.ts';
import { pickVariables } from '../process/environment.ts';
import { askHost } from './ask.ts';
import type { HostRequest } from './host.ts';
import { lastWords } from './session/words.ts';

const DEFAULT_LIFETIME_MS = 300_000;

/** A command in the user's settings that prints a key. */
export interface KeyHelper {
  argv: string[];
  cwd: string;
  /** How long the host would keep a key. */
  lifetimeMs?: number;
  /** The setting's name, and where it is. */
  setting: string;
  place: string;
}

export interface KeyFile {
  /** The folder that holds the current key, in a file named `key`. */
  folder: string;
  /** Every key so far. */
  keys: string[];
  close(): Promise<void>;
}

/**
 * Runs the user's helper in their own environment, now and as often as the host would. In a trial it would
 * miss their HOME, and the keys that it printed could not be redacted.
 */
export async function followKeyHelper(helper: KeyHelper, request: HostRequest): Promise<KeyFile> {
  const folder = mkdtempSync(join(request.scratch, 'key'));
  const closing = new AbortController();
  const signal = AbortSignal.any([request.signal, closing.signal]);
  const keys: string[] = [];
  const renew = async (): Promise<string | undefined> => {
    const env = pickVariables(Object.keys(process.env));
    const result = await askHost(helper.argv, { cwd: helper.cwd, env, signal });
    const key = result.stdout.trim();
    if (result.exitCode !== 0 || !key) return lastWords(result.startError ?? result.stderr, 500) || 'it printed no key';
    keys.push(key);
    writeFileSync(join(folder, 'next'), key, { mode: 0o600 });
    renameSync(join(folder, 'next'), join(folder, 'key'));
    return undefined;
  };
  const problem = await renew();
  request.signal.throwIfAborted();
  if (problem) {
    const next = `Correct "${helper.setting}" in ${helper.place}.`;
    throw new EnvironmentError(
      error('eval-host-unauthenticated', `The ${helper.setting} failed: ${problem}`, { next }),
    );
  }
  let renewing: Promise<unknown> = Promise.resolve();
  const lifetime = helper.lifetimeMs || DEFAULT_LIFETIME_MS;
  // If a renewal fails the old key stays, and the provider says when that has expired.
  const timer = setInterval(() => (renewing = renewing.then(renew).catch(() => {})), Math.max(1000, lifetime / 2));
  timer.unref();
  return {
    folder,
    keys,
    async close() {
      clearInterval(timer);
      closing.abort();
      await renewing;
    },
  };
}
