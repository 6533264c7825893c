import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findExecutable } from '../../runner/process/executable.ts';

const TOOLS = join(import.meta.dirname, '..', 'tools');

/** Debian's packages that the tests need, each with the names that its program goes by. */
const PROGRAMS = {
  // The whole browser takes twice the time.
  'chromium-headless-shell': [
    process.env.TRIALBOOK_CHROMIUM ?? 'chromium-headless-shell',
    ...(existsSync('/etc/debian_version') ? [] : ['chromium', 'chromium-browser', 'google-chrome']),
  ],
  'firefox-esr': [process.env.TRIALBOOK_FIREFOX ?? 'firefox-esr', 'firefox'],
  ripgrep: ['rg'],
  'git-lfs': ['git-lfs'],
  'python3-pytest': ['/usr/bin/pytest-3', ...(process.platform === 'linux' ? [] : ['pytest'])],
  procps: ['ps'],
  lsof: ['lsof'],
  jq: ['jq'],
  curl: ['curl'],
  zsh: ['zsh'],
  ...(process.platform === 'linux' && { bubblewrap: ['bwrap'] }),
};

/** Installs what is missing, or says how to. Tests read the result with `inject('tools')`. */
export default function setup(project) {
  install();
  project.provide('tools', {
    chromium: locate('chromium-headless-shell'),
    firefox: locate('firefox-esr'),
    bin: join(TOOLS, 'node_modules/.bin'),
  });
}

// .ci/run starts this early, so it imports no package.
if (import.meta.main) install();

function install() {
  installPinned();
  installPrograms();
}

function installPinned() {
  const lock = readFileSync(join(TOOLS, 'package-lock.json'), 'utf8');
  const stamp = join(TOOLS, 'node_modules/.installed');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === lock) return;
  console.error('Installing the pinned hosts and the registry into tests/tools.');
  const env = { ...process.env, PATH: `${dirname(process.execPath)}:${process.env.PATH}` };
  execFileSync('npm', ['ci', '--prefix', TOOLS, '--no-audit', '--no-fund'], { cwd: TOOLS, env, stdio: 'inherit' });
  writeFileSync(stamp, lock);
}

function installPrograms() {
  const missing = Object.keys(PROGRAMS).filter((name) => !locate(name));
  if (missing.length === 0) return;
  if (process.getuid() !== 0 || !findExecutable('apt-get')) {
    throw new Error(
      `The tests need ${missing.join(', ')}. On Debian: sudo apt-get install ${missing.join(' ')}. ` +
        'TRIALBOOK_CHROMIUM and TRIALBOOK_FIREFOX name a browser that is not on PATH.',
    );
  }
  console.error(`Installing Debian's ${missing.join(', ')}.`);
  const options = {
    env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
    stdio: ['ignore', 'ignore', 'inherit'],
  };
  execFileSync('apt-get', ['update', '-qq'], options);
  execFileSync('apt-get', ['install', '-y', '-qq', '--no-install-recommends', ...missing], options);
}

function locate(name) {
  return PROGRAMS[name].map((program) => findExecutable(program)).find(Boolean);
}
