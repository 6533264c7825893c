// This file runs before the Node version is known, so it imports nothing but Node's own modules.
import { spawn, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { constants, homedir } from 'node:os';
import { basename, join } from 'node:path';

const MINIMUM = '22.23.4';

/**
 * Calls `start` on a supported Node. On an older one, runs the same command line on a cached Node 24.
 * @param {() => Promise<unknown>} start
 * @returns {Promise<void>}
 */
export async function launch(start) {
  if (process.versions.node.localeCompare(MINIMUM, 'en', { numeric: true }) < 0) return handOver(findNode());
  if (process.env.TRIALBOOK_LAUNCHED && process.channel) dieWithLauncher();
  await start();
}

/** `kill -9` cannot be forwarded, so the child watches its channel to the launcher instead. */
function dieWithLauncher() {
  delete process.env.TRIALBOOK_LAUNCHED;
  process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
  process.channel?.unref();
}

/** @param {string} node */
function handOver(node) {
  const child = spawn(node, process.argv.slice(1), {
    stdio: ['inherit', 'inherit', 'inherit', 'ipc'],
    env: { ...process.env, TRIALBOOK_LAUNCHED: '1' },
  });
  for (const signal of /** @type {const} */ (['SIGINT', 'SIGTERM', 'SIGHUP'])) {
    process.on(signal, () => child.kill(signal));
  }
  child.on('error', (error) => refuse(`the cached one did not start (${error.message})`));
  child.on('exit', (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : (code ?? 1)));
}

/** @returns {string} */
function findNode() {
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'trialbook');
  const node = join(cache, 'node-24', 'bin', 'node');
  if (existsSync(node)) return node;
  if (spawnSync('micromamba', ['--version']).status !== 0) refuse('install it, or put micromamba on PATH to fetch it');

  console.error(`Node ${process.versions.node} is too old for Trialbook: fetching Node 24 from conda-forge, once.`);
  mkdirSync(cache, { recursive: true });
  // A conda prefix cannot be moved, so a link publishes it once it is whole.
  const folder = mkdtempSync(join(cache, 'download-'));
  const create = ['create', '-y', '-q', '-p', join(folder, 'env'), '--override-channels', '-c', 'conda-forge'];
  const fetched = spawnSync('micromamba', [...create, 'nodejs=24'], { encoding: 'utf8' });
  if (fetched.status !== 0) {
    rmSync(folder, { recursive: true, force: true });
    refuse(`micromamba could not fetch it (${fetched.stderr.trim().split('\n').pop()})`);
  }
  symlinkSync(join(basename(folder), 'env'), join(folder, 'link'));
  renameSync(join(folder, 'link'), join(cache, 'node-24'));
  return node;
}

/**
 * @param {string} detail
 * @returns {never}
 */
function refuse(detail) {
  console.error(`Trialbook needs Node ${MINIMUM} or later, and this is ${process.versions.node}: ${detail}.`);
  process.exit(3);
}
