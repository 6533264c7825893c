import { constants, copyFileSync } from 'node:fs';

/**
 * Copies a file to a path that must be free. A copy that may overwrite truncates its target first, which ext4 takes
 * as a cue to write it to disk on closing: that makes a sandbox several times slower to fill and to remove.
 */
export function copyToNew(source: string, target: string): void {
  copyFileSync(source, target, constants.COPYFILE_EXCL);
}
