import { lstatSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../common/diagnostic.ts';
import { LIMITS } from '../common/limits.ts';
import { isWithin } from '../common/safe-path.ts';
import { formatBytes } from '../common/units.ts';
import { findRealPath } from '../disk/disk.ts';
import { readStart } from '../process/open-file.ts';
import type { Evidence } from '../schema/check-result.ts';
import type { CheckContext } from './context.ts';

/** `cause` ends a sentence about the path. With neither field, nothing is there. */
type Sighting =
  { file: string; stats: Stats; cause?: undefined } | { file?: undefined; stats?: undefined; cause?: string };

/**
 * What lies at a path of the sandbox. A link could lead to a file that the agent did not write, so the only ones followed
 * are those that package managers make: in node_modules, and to a place in the sandbox.
 */
export function look(sandbox: string, path: string): Sighting {
  let found: Sighting = {};
  const segments = path.split('/');
  for (const [index, segment] of segments.entries()) {
    try {
      found = step(found.file ?? sandbox, segment);
      if (segments.slice(0, index).includes('node_modules')) found = followInside(sandbox, found);
    } catch (thrown) {
      return codeOf(thrown) === 'ENOTDIR' ? {} : { cause: `cannot be reached (${codeOf(thrown)})` };
    }
    if (!found.stats) return {};
    if (found.stats.isSymbolicLink()) {
      return {
        cause: index === segments.length - 1 ? 'is a symbolic link' : `is reached through the symbolic link ${segment}`,
      };
    }
  }
  const plain = found.stats?.isFile() || found.stats?.isDirectory();
  return plain ? found : { cause: 'is neither a regular file nor a folder' };
}

/** Reads a file for a check, and keeps it as evidence. Without `content`, the evidence says why. */
export function readChecked(
  path: string,
  context: Pick<CheckContext, 'sandbox' | 'keepFile'>,
  { keep = true } = {},
): { content?: Buffer; evidence: Evidence } {
  const { file, stats, cause } = look(context.sandbox, path);
  if (!file) return { evidence: { path, exists: cause !== undefined, cause } };
  if (stats.isDirectory()) return { evidence: { path, exists: true, cause: 'is a folder' } };
  const tooLarge = stats.size > LIMITS.checkedFileBytes;
  let start: { content: Buffer; bytes: number };
  try {
    start = readStart(file, tooLarge ? 2 * LIMITS.storedFileBytes : stats.size);
  } catch (thrown) {
    return { evidence: { path, exists: true, cause: `cannot be read (${codeOf(thrown)})` } };
  }
  const evidence = { path, exists: true, stored: keep ? context.keepFile({ path, ...start }) : undefined };
  if (!tooLarge) return { content: start.content, evidence };
  return { evidence: { ...evidence, cause: `is over ${formatBytes(LIMITS.checkedFileBytes)}, too large to check` } };
}

function followInside(sandbox: string, found: Sighting): Sighting {
  const file = found.stats?.isSymbolicLink() ? findRealPath(found.file) : undefined;
  return file && isWithin(findRealPath(sandbox) ?? sandbox, file) ? { file, stats: lstatSync(file) } : found;
}

/** An accent can be one character or two, and editors and file systems differ on which. */
function step(folder: string, name: string): Sighting {
  for (const form of new Set([name, name.normalize('NFC'), name.normalize('NFD')])) {
    const file = join(folder, form);
    const stats = lstatSync(file, { throwIfNoEntry: false });
    if (stats) return { file, stats };
  }
  return {};
}
