import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';

/** Removes whatever an agent left, read-only folders and paths too long for Node included. It follows no link. */
export function removePath(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch {
    spawnSync('chmod', ['-R', 'u+rwX', path]);
    spawnSync('rm', ['-rf', path]);
  }
}
