import { dirname } from 'node:path';
import { removePath } from '../disk/disk.ts';
import { noteIfFull } from '../disk/space.ts';
import { runUtility } from '../process/utility.ts';

/** Removes a folder without holding up the other trials. */
export async function removeFolder(folder: string): Promise<void> {
  noteIfFull(dirname(folder));
  if ((await runUtility(['rm', '-rf', folder])).exitCode !== 0) removePath(folder);
}
