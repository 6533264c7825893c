import { accessSync, constants, existsSync, readFileSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { succeeds } from '../common/failures.ts';
import { listFolder } from '../disk/disk.ts';
import { findExecutable } from './executable.ts';

/**
 * A variable that tells a tool where its files are, and where they are when it is not set.
 *
 * - `installed` files stay readable under isolation.
 * - A `cache` is written to, so isolation puts another folder in its place.
 * - `versions` is a cache with a folder for each installed version, which that other folder has too.
 * - `settings` may hold a password, so isolation hides them.
 */
type Place = [
  variable: string,
  usual: string | undefined,
  ...roles: ('installed' | 'cache' | 'versions' | 'settings')[],
];

export interface Cache {
  /** Of its variable. */
  name: string;
  path?: string;
  /** What in it is no cache, but the user's own programs and settings. */
  installed: string[];
  holdsVersions: boolean;
}

/** Cargo, Go and pnpm keep these beside what they download. */
const INSTALLED = /^(bin|src|env|global|pnpm|(config|credentials)(\.toml)?)$/;

/** These choose among the installed versions. */
const VERSIONS = /^((ASDF|MISE)_\w+_VERSION|(PY|RB)ENV_VERSION|RUSTUP_TOOLCHAIN|GOTOOLCHAIN|VOLTA_FEATURE_PNPM)$/;

const home = (path: string): string => join(homedir(), path);
const xdg = (kind: string, usual: string) => (path: string) =>
  join(process.env[`XDG_${kind}_HOME`] || home(usual), path);
const [data, config, cache] = [xdg('DATA', '.local/share'), xdg('CONFIG', '.config'), xdg('CACHE', '.cache')];

function listPlaces(): Place[] {
  const mac = (path: string): string | undefined => (process.platform === 'darwin' ? home(path) : undefined);
  const store = readPnpmStore([
    join(mac('Library/Preferences/pnpm') ?? config('pnpm'), 'config.yaml'),
    home('.npmrc'),
    join(mac('Library/Preferences/pnpm') ?? config('pnpm'), 'rc'),
  ]);
  return [
    ['RUSTUP_HOME', home('.rustup'), 'installed'],
    ['CARGO_HOME', home('.cargo'), 'cache'],
    ['VOLTA_HOME', home('.volta'), 'installed'],
    ['NVM_DIR', home('.nvm'), 'installed'],
    ['ASDF_DIR', undefined, 'installed'],
    ['ASDF_DATA_DIR', home('.asdf'), 'installed'],
    ['ASDF_CONFIG_FILE', home('.asdfrc'), 'installed'],
    ['MISE_DATA_DIR', data('mise'), 'installed'],
    ['MISE_CONFIG_DIR', config('mise'), 'installed'],
    ['PYENV_ROOT', home('.pyenv'), 'installed'],
    ['RBENV_ROOT', home('.rbenv'), 'installed'],
    ['JAVA_HOME', undefined, 'installed'],
    ['GOROOT', undefined, 'installed'],
    ['GOENV', mac('Library/Application Support/go/env') ?? config('go/env'), 'settings'],
    ['GOPATH', home('go'), 'cache'],
    ['GOMODCACHE', undefined, 'cache'],
    ['GOCACHE', mac('Library/Caches/go-build') ?? cache('go-build'), 'cache'],
    ['npm_config_cache', home('.npm'), 'cache'],
    ['COREPACK_HOME', cache('node/corepack'), 'cache'],
    ['PNPM_HOME', (!process.env.XDG_DATA_HOME && mac('Library/pnpm')) || data('pnpm'), 'installed', 'cache'],
    // pnpm 10 reads the first, and later versions the second.
    ['npm_config_store_dir', store, 'cache'],
    ['pnpm_config_store_dir', store, 'cache'],
    ['PIP_CACHE_DIR', mac('Library/Caches/pip') ?? cache('pip'), 'cache'],
    ['UV_CACHE_DIR', cache('uv'), 'cache'],
    ['UV_PYTHON_INSTALL_DIR', data('uv/python'), 'installed', 'cache', 'versions'],
  ];
}

/** Leads the user's version managers and package managers to their files, from a program with another HOME. */
export function toolchainEnvironment(): Record<string, string> {
  const canWrite = succeeds(() => accessSync(homedir(), constants.W_OK));
  const places = listPlaces().flatMap(([name, usual, ...roles]) => {
    // Setup may be the first to make a cache.
    const isUsable = usual && (roles.includes('cache') ? canWrite : existsSync(usual));
    const path = process.env[name] || (isUsable && usual);
    return path ? [[name, path]] : [];
  });
  return Object.fromEntries([...places, ...Object.entries(process.env).filter(([name]) => VERSIONS.test(name))]);
}

/** mise refuses a project's settings until the user trusts its folder, which they cannot do for each new sandbox. */
export function trustFolder(folder: string): Record<string, string> {
  return { MISE_TRUSTED_CONFIG_PATHS: [process.env.MISE_TRUSTED_CONFIG_PATHS, folder].filter(Boolean).join(delimiter) };
}

/** What a confined program must be able to read. */
export function listToolchainFolders(): string[] {
  const env = toolchainEnvironment();
  const installed = listPlaces().flatMap(([name, , ...roles]) => (roles.includes('installed') && env[name]) || []);
  // Go finds its compiler and its library from where it lies.
  const go = findExecutable('go');
  const root = go && dirname(dirname(realpathSync(go)));
  // The programs that uv and pipx put on PATH are links into these.
  const linked = [process.env.UV_TOOL_DIR || data('uv/tools'), data('pipx'), home('.local/pipx')];
  return [...installed, ...linked, ...(root && existsSync(join(root, 'pkg/tool')) ? [root] : [])];
}

/** The package caches of a program with these variables. */
export function listCaches(env = toolchainEnvironment()): Cache[] {
  return listPlaces().flatMap(([name, usual, ...roles]) => {
    // Go writes to the first of its folders.
    const path = env[name]?.split(delimiter)[0];
    if (!roles.includes('cache') || !(path || usual || name === 'pnpm_config_store_dir')) return [];
    const holdsVersions = roles.includes('versions');
    const installed = (path ? listFolder(path) : [])
      .filter((entry) => !entry.isSymbolicLink() && (holdsVersions ? /^\w/ : INSTALLED).test(entry.name))
      .map((entry) => join(entry.parentPath, entry.name));
    return { name, path, installed, holdsVersions };
  });
}

/** Left to choose, a confined pnpm would put its store in the sandbox, since it cannot link files across mounts. */
export function namePnpmStore(folder: string): Record<string, string> {
  const { PNPM_HOME, ...env } = toolchainEnvironment();
  const store = env.pnpm_config_store_dir ?? env.npm_config_store_dir ?? (PNPM_HOME && join(PNPM_HOME, 'store'));
  // npm warns of the variable that pnpm 10 reads, so only a project of pnpm's gets it.
  const isPnpms = ['pnpm-lock.yaml', 'pnpm-workspace.yaml'].some((name) => existsSync(join(folder, name)));
  return store ? { pnpm_config_store_dir: store, ...(isPnpms && { npm_config_store_dir: store }) } : {};
}

/** pnpm refuses a node_modules that was installed from another store. Its settings stay out, since they hold tokens. */
function readPnpmStore(files: string[]): string | undefined {
  const text = files.flatMap((file) => (existsSync(file) ? readFileSync(file, 'utf8') : [])).join('\n');
  const store = /^(?:store-dir *=|storeDir:) *["']?(.+?)["']?\s*$/m.exec(text)?.[1];
  return store?.replace(/^(~|\$\{HOME\})(?=\/)/, homedir);
}
