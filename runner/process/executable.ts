import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';

/** The absolute path that a shell in `cwd` would run for `name`, or undefined. */
export function findExecutable(name: string, path = process.env.PATH ?? '', cwd = process.cwd()): string | undefined {
  const folders = name.includes('/') ? [''] : path.split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(cwd, folder, name)).find(isExecutable);
}

function isExecutable(file: string): boolean {
  try {
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
