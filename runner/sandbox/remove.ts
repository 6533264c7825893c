import { dirname } from 'node:path';
import { removePath } from '../disk/disk.ts';
import { noteIfFull } from '../disk/space.ts';
import { runUtility } from '../process/utility.ts';

const waiting: string[] = [];

/** Removes a folder without holding up the other trials. */
export async function removeFolder(folder: string): Promise<void> {
  noteIfFull(dirname(folder));
  const folders = [folder, ...waiting.splice(0)];
  if ((await runUtility(['rm', '-rf', ...folders])).exitCode !== 0) folders.forEach(removePath);
}

/** Leaves a folder of a workspace to go with the next sandbox that is removed, or with the workspace. */
export function removeLater(folder: string): void {
  waiting.push(folder);
}
