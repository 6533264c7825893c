import { existsSync, lstatSync, mkdirSync, readdirSync, realpathSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { ignoreFailure } from '../../common/failures.ts';
import { fields } from '../../common/json.ts';
import { parseFields, readSmallFile } from '../files.ts';
import { CONFIG_FILES } from './user.ts';

const PLUGIN = '@opencode-ai/plugin';
const LOCK = JSON.stringify({ packages: { '': { dependencies: { [PLUGIN]: '*' } } } });
const INSTALLED = ['package.json', 'package-lock.json', 'bun.lock', 'node_modules'];
const IGNORE = [...INSTALLED, '.gitignore'].join('\n');

/** Harness code that imports packages needs the real installation. */
const CODE = ['tool', 'tools', 'plugin', 'plugins'];

/** OpenCode 1 installs a package into each configuration folder, unless it looks installed already. */
export function seedFolder(folder: string): void {
  mkdirSync(join(folder, 'node_modules'), { recursive: true });
  if (!existsSync(join(folder, 'package-lock.json'))) writeFileSync(join(folder, 'package-lock.json'), LOCK);
}

/**
 * Readies the sandbox for OpenCode 1, which writes into its configuration. The function returned undoes what the host
 * wrote and nothing else, so that an agent's edit to the same files is still a change.
 */
export function guardSandbox(sandbox: string, runsCode: boolean): () => void {
  const folder = join(sandbox, '.opencode');
  const configs = [sandbox, folder].flatMap((parent) => CONFIG_FILES.map((name) => join(parent, name)));
  const undo = configs.map((file) => keep(file, (before, after) => dropSchema(after) === dropSchema(before)));
  if (isOwnFolder(sandbox)) {
    const installs = ['package.json', ...(runsCode ? CODE : [])].some((name) => existsSync(join(folder, name)));
    const absent = [...INSTALLED, '.gitignore'].filter((name) => !ignoreFailure(() => lstatSync(join(folder, name))));
    if (absent.includes('.gitignore')) writeFileSync(join(folder, '.gitignore'), IGNORE);
    if (installs) {
      undo.push(keep(join(folder, 'package.json'), differsByPlugin));
      undo.push(keep(join(folder, 'package-lock.json'), (_, after) => after.includes(PLUGIN)));
    } else seedFolder(folder);
    undo.push(...absent.map((name) => () => isOwnFolder(sandbox) && remove(folder, name, installs)));
  }
  return () => {
    for (const step of undo) ignoreFailure(step);
  };
}

/** False for a link, which could lead anywhere. */
function isOwnFolder(sandbox: string): boolean {
  return ignoreFailure(() => lstatSync(join(sandbox, '.opencode')).isDirectory()) ?? false;
}

function keep(file: string, isHostEdit: (before: string, after: string) => boolean): () => unknown {
  const before = readSmallFile(file);
  const place = before && realpathSync(file);
  return () => {
    const after = before && realpathSync(file) === place ? readSmallFile(file) : undefined;
    if (!before || !after || after.equals(before)) return;
    if (isHostEdit(before.toString(), after.toString())) writeFileSync(file, before);
  };
}

function remove(folder: string, name: string, installs: boolean): void {
  const path = join(folder, name);
  const text = readSmallFile(path)?.toString();
  if (name === '.gitignore' ? text === IGNORE : installs || text === LOCK) rmSync(path, { recursive: true });
  else if (name === 'node_modules' && readdirSync(path).length === 0) rmdirSync(path);
}

function dropSchema(text: string): string {
  return text.replace(/^\s*\{(\n {2}"\$schema": "https:\/\/opencode\.ai\/config\.json",)?/, '{');
}

function differsByPlugin(before: string, after: string): boolean {
  const [old, current] = [before, after].map((text) => {
    const manifest = JSON.parse(JSON.stringify(parseFields(text)));
    return { ...manifest, dependencies: { ...fields(manifest, 'dependencies'), [PLUGIN]: '' } };
  });
  return isDeepStrictEqual(old, current);
}
