import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { execa } from 'execa';
import { walkFolder } from './scan.ts';

/** Up to this many files go sooner than a process would start. */
const FEW_FILES = 500;

/** Removes whatever an agent left, read-only folders and paths too long for Node included. It follows no link. */
export function removePath(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch {
    spawnSync('chmod', ['-R', 'u+rwX', path]);
    spawnSync('rm', ['-rf', path]);
  }
}

/** The same for a folder that may be large, without holding up the other trials. */
export async function removeFolder(folder: string): Promise<void> {
  if (!walkFolder(folder).drop(FEW_FILES).next().done) await execa('rm', ['-rf', folder], { reject: false });
  removePath(folder);
}
