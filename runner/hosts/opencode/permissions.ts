import { homedir } from 'node:os';
import { dirname } from 'node:path';
import type { Fields } from '../../common/json.ts';
import { listPrefixes } from '../../disk/disk.ts';
import type { Environment } from '../environment.ts';
import type { SessionRequest } from '../host.ts';

/**
 * The last matching rule wins, and merging leaves a key where it first stood. Keys that no one else writes come last,
 * and so also beat a `"*": "allow"`. For that reason they open nothing where the project `hasOwnRules` on outside paths.
 */
export function listPermissions(
  { machine, sandbox }: SessionRequest,
  { HOME, TMPDIR }: Environment,
  root: string,
  hasOwnRules: boolean,
): Fields {
  const denied = { 'webfetch*': 'deny', 'websearch*': 'deny', 'question*': 'deny' };
  // Its rule on outside paths also denies many harmless commands, and a confined session has no need of it.
  if (machine.confines('session')) return denied;
  const open = hasOwnRules ? {} : { ...allowTmp([sandbox, root, homedir()]), ...allowWayUp(sandbox) };
  // The host saves a long output of a tool below its data folder, for the agent to read in parts.
  const own = { [`${TMPDIR}/*`]: 'allow', [`${HOME}/.local/share/opencode/*/*`]: 'allow' };
  return { 'external_directory*': { '*': 'deny', ...open, ...own }, ...denied };
}

/** Agents keep scratch files in /tmp, whatever TMPDIR says. The folders there that hold `closed` paths stay closed. */
function allowTmp(closed: string[]): Fields {
  const folders = closed.flatMap((path) => /^(?:\/private)?\/tmp(\/[^/]+)/.exec(path)?.[1] ?? []);
  const rules = ['/tmp', '/private/tmp'].flatMap((tmp) => [
    [`${tmp}/*`, 'allow'],
    ...folders.map((folder) => [`${tmp}${folder}/*`, 'deny']),
  ]);
  return Object.fromEntries(rules);
}

/**
 * It reads each path of a command from the sandbox's root, so `cd src && cd ..` seems to leave it. It asks about a
 * folder as `folder/*`, which `?` matches without opening the folders below.
 */
function allowWayUp(sandbox: string): Fields {
  const parent = dirname(sandbox);
  const patterns = [...listPrefixes(parent).map((folder) => `${folder}/?`), `${parent}/*`];
  return Object.fromEntries(patterns.map((pattern) => [pattern, 'allow']));
}
