import { accessSync, constants } from 'node:fs';
import { join } from 'node:path';
import { type Diagnostic, error, type Place, suggestNear } from '../common/diagnostic.ts';
import { succeeds } from '../common/failures.ts';
import { LIMITS } from '../common/limits.ts';
import { findLink, inspect, listAlternatives, listFolder } from '../disk/disk.ts';

export interface TreeRequest {
  root: string;
  /** From the root. */
  folder: string;
  /** What it is, to start a sentence: "The fixture". */
  label: string;
  code: string;
  at: Place;
  /** Whether an entry of this name is left out. */
  skip?(name: string): boolean;
}

const MAX_FAULTS = 10;

/** Lists the files of a folder that will be copied into a sandbox, and says what in it cannot be. */
export function listTree({ root, folder, label, code, at, skip }: TreeRequest): {
  files: string[];
  faults: Diagnostic[];
} {
  const files: string[] = [];
  const faults: Diagnostic[] = [];
  const refuse = (fault: string, next: string): void => {
    faults.push(error(code, `${label} "${folder}" ${fault}.`, { at, next }));
  };
  let bytes = 0;
  let entries = 0;
  const isTooLarge = (): boolean => bytes > LIMITS.fixtureBytes || entries > LIMITS.fixtureFiles;

  const walk = (prefix: string, depth: number): void => {
    for (const entry of listFolder(join(root, folder, prefix))) {
      if (faults.length >= MAX_FAULTS || isTooLarge()) return;
      if (skip?.(entry.name)) continue;
      const path = prefix + entry.name;
      const full = join(root, folder, path);
      entries++;
      if (entry.name === '.git' || entry.name === 'node_modules') {
        refuse(`holds ${path}`, 'Remove it. "task.setup" can install what a trial needs.');
      } else if (entry.isSymbolicLink())
        refuse(`holds the symbolic link ${path}`, 'Replace the link with a copy of its target.');
      else if (!entry.isFile() && !entry.isDirectory())
        refuse(`holds ${path}, which is not a regular file`, 'Remove it.');
      else if (!isReadable(full)) refuse(`holds ${path}, which cannot be read`, 'Check its name and permissions.');
      else if (entry.isFile()) {
        bytes += inspect(full)?.size ?? 0;
        files.push(path);
      } else if (depth < LIMITS.fixtureDepth) walk(`${path}/`, depth + 1);
      else refuse(`is more than ${LIMITS.fixtureDepth} folders deep`, 'Flatten it.');
    }
  };

  const link = findLink(root, folder);
  const stats = inspect(join(root, folder));
  if (link) refuse(`is reached through the symbolic link ${link}`, `Put a real folder there, inside ${root}.`);
  else if (!stats) {
    const near = suggestNear(folder, listAlternatives(root, folder));
    refuse('does not exist', near ?? `Create it. The path is relative to ${root}.`);
  } else if (!stats.isDirectory()) refuse('is not a folder', 'Name the folder that holds the files.');
  else if (!isReadable(join(root, folder))) refuse('cannot be read', 'Check its permissions.');
  else walk('', 0);
  if (isTooLarge()) {
    const limit = `${LIMITS.fixtureBytes / 2 ** 20} MiB or ${LIMITS.fixtureFiles} entries`;
    refuse(`is over the limit of ${limit}`, 'Keep only the files that the task needs.');
  }
  return { files, faults };
}

function isReadable(path: string): boolean {
  return succeeds(() => accessSync(path, constants.R_OK));
}
