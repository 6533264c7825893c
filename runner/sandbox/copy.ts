import { constants, copyFileSync, mkdirSync, readdirSync, readlinkSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { visitWithPauses } from '../process/pause.ts';

/** On macOS, GNU's `cp` may come first on PATH, and it has other flags. */
const [CP, ...CLONE] = process.platform === 'darwin' ? ['/bin/cp', '-Rpc'] : ['cp', '-a', '--reflink=auto'];

/**
 * Copies a file to a path that must be free. A copy that may overwrite truncates its target first, which ext4 takes
 * as a cue to write it to disk on closing: that makes a sandbox several times slower to fill and to remove.
 */
export function copyToNew(source: string, target: string): void {
  copyFileSync(source, target, constants.COPYFILE_EXCL);
}

/** Fills an empty folder with all of another, times and permissions too, as reflinks where the disk allows. */
export async function cloneFolder(source: string, target: string): Promise<void> {
  const { failed, stderr, shortMessage } = await execa(CP, [...CLONE, `${source}/.`, target], { reject: false });
  if (failed) throw new Error(`what setup made could not be copied: ${stderr.split('\n')[0] || shortMessage}`);
}

/** Lists the folder once, so that each copy is the bare system calls and nothing that is added later comes along. */
export function planCopy(source: string): (target: string) => Promise<void> {
  const steps: ((target: string) => void)[] = [];
  const folders = [''];
  for (const folder of folders) {
    steps.push((target) => mkdirSync(target + folder));
    for (const item of readdirSync(join(source, folder), { withFileTypes: true })) {
      const path = `${folder}/${item.name}`;
      if (item.isDirectory()) folders.push(path);
      else if (item.isFile()) steps.push((target) => copyToNew(source + path, target + path));
      else steps.push((target) => symlinkSync(readlinkSync(source + path), target + path));
    }
  }
  return (target) => visitWithPauses(steps, (step) => step(target));
}
