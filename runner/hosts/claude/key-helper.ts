import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { EnvironmentError, error } from '../../common/diagnostic.ts';
import { pickVariables } from '../../process/environment.ts';
import { askHost } from '../ask.ts';
import type { HostRequest } from '../host.ts';
import { lastWords } from '../session/words.ts';

const DEFAULT_LIFETIME_MS = 300_000;

export interface KeyFile {
  /** The folder that holds the current key, in a file named `key`. */
  folder: string;
  /** Every key so far. */
  keys: string[];
  close(): Promise<void>;
}

/**
 * Runs the user's `apiKeyHelper` in their own environment, now and as often as Claude Code would. In a trial it would
 * miss their HOME, and the keys that it printed could not be redacted.
 */
export async function followKeyHelper(helper: string, folder: string, request: HostRequest): Promise<KeyFile> {
  const closing = new AbortController();
  const signal = AbortSignal.any([request.signal, closing.signal]);
  const keys: string[] = [];
  const renew = async (): Promise<string | undefined> => {
    const env = pickVariables(Object.keys(process.env));
    const result = await askHost(['/bin/sh', '-c', helper], { cwd: request.root, env, signal });
    const key = result.stdout.trim();
    if (result.exitCode !== 0 || !key) return lastWords(result.stderr, 500) || 'it printed no key';
    keys.push(key);
    writeFileSync(join(folder, 'next'), key, { mode: 0o600 });
    renameSync(join(folder, 'next'), join(folder, 'key'));
    return undefined;
  };
  const problem = await renew();
  request.signal.throwIfAborted();
  if (problem) {
    const next = 'Correct "apiKeyHelper" in the settings of Claude Code.';
    throw new EnvironmentError(error('eval-host-unauthenticated', `The apiKeyHelper failed: ${problem}`, { next }));
  }
  let renewing: Promise<unknown> = Promise.resolve();
  const lifetime = Number(process.env.CLAUDE_CODE_API_KEY_HELPER_TTL_MS) || DEFAULT_LIFETIME_MS;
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
