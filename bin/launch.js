// This file runs before the Node version is known, so it imports nothing but Node's own modules.
import { spawn, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { constants, homedir } from 'node:os';
import { basename, join } from 'node:path';

/** The oldest supported release of each major version below the last, as `engines` in package.json has them. */
const OLDEST = ['22.23.4', '24.15.0'];
const ALL_FROM = 26;

/**
 * Calls `start` on a supported Node. On any other, runs the same command line on a cached Node 24.
 * @param {() => Promise<unknown>} start
 * @returns {Promise<void>}
 */
export async function launch(start) {
  if (process.platform === 'win32') {
    console.error('Trialbook does not run on Windows itself. Run it inside WSL: "wsl --install" sets that up.');
    process.exit(3);
  }
  if (!isSupported(process.versions.node)) return handOver(findNode());
  if (process.env.TRIALBOOK_LAUNCHED && process.channel) dieWithLauncher();
  await start();
}

/**
 * @param {string} version
 * @returns {boolean}
 */
export function isSupported(version) {
  const major = Number.parseInt(version, 10);
  const oldest = OLDEST.find((release) => release.startsWith(`${major}.`));
  // Comparing by locale would load the collation tables, which takes a tenth as long as Node's own start.
  const pad = (/** @type {string} */ release) => release.replace(/\d+/g, (number) => number.padStart(4, '0'));
  return oldest ? pad(version) >= pad(oldest) : major >= ALL_FROM;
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
  child.on('error', (error) => refuse(`The Node that Trialbook fetched did not start (${error.message})`));
  child.on('exit', (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : (code ?? 1)));
}

/** @returns {string} */
function findNode() {
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'trialbook');
  const node = join(cache, 'node-24', 'bin', 'node');
  const cached = spawnSync(node, ['--version'], { encoding: 'utf8' });
  if (cached.status === 0 && isSupported(cached.stdout.slice(1).trim())) return node;
  // Handing over once more could go on for ever.
  if (process.env.TRIALBOOK_LAUNCHED) refuse(`Delete ${cache}, or install a supported Node`);
  if (spawnSync('micromamba', ['--version']).status !== 0) {
    refuse('Install one of those, or put micromamba on PATH and Trialbook will fetch Node 24');
  }

  console.error(`Trialbook does not support Node ${process.versions.node}: fetching Node 24 from conda-forge, once.`);
  mkdirSync(cache, { recursive: true });
  // A conda prefix cannot be moved, so a link publishes it once it is whole.
  const folder = mkdtempSync(join(cache, 'download-'));
  const create = ['create', '-y', '-q', '-p', join(folder, 'env'), '--override-channels', '-c', 'conda-forge'];
  const fetched = spawnSync('micromamba', [...create, `nodejs>=${OLDEST.at(-1)},<25`], { encoding: 'utf8' });
  if (fetched.status !== 0) {
    rmSync(folder, { recursive: true, force: true });
    refuse(`micromamba could not fetch Node 24 (${fetched.stderr.trim().split('\n').pop()})`);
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
  const supported = `${OLDEST.map((release) => `^${release}`).join(', ')} or ${ALL_FROM} and later`;
  console.error(`Trialbook needs Node ${supported}, and this is ${process.versions.node}. ${detail}.`);
  process.exit(3);
}
