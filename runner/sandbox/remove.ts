import { dirname } from 'node:path';
import { execa } from 'execa';
import { removePath } from '../disk/disk.ts';
import { noteIfFull } from '../disk/space.ts';
import { walkFolder } from './scan.ts';

/** Up to this many files go sooner than a process would start. */
const FEW_FILES = 500;

/** Removes a folder that may be large, without holding up the other trials. */
export async function removeFolder(folder: string): Promise<void> {
  noteIfFull(dirname(folder));
  if (!walkFolder(folder).drop(FEW_FILES).next().done) await execa('rm', ['-rf', folder], { reject: false });
  removePath(folder);
}
