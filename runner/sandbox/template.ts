import { mkdirSync, readdirSync, readlinkSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { FileContent } from '../schema/files.ts';
import { type Baseline, readBaseline } from './baseline.ts';
import { copyToNew } from './copy.ts';
import { copyFixture, type Fixture } from './fixture.ts';
import { layFiles } from './overlay.ts';
import { commitEverything } from './repository.ts';
import type { Workspace } from './workspace.ts';

/** A fixture with a harness over it, assembled once and copied for each trial. */
export interface Template {
  baseline: Baseline;
  /** For what a setup command adds to the baseline. */
  blobs: string;
  copyTo(folder: string): void;
}

/** A scenario with a setup command gets no repository here, since each trial's is made after its setup. */
export async function createTemplate(
  workspace: Workspace,
  fixture: Fixture,
  harness: readonly FileContent[],
  withRepository: boolean,
): Promise<Template> {
  const folder = workspace.createFolder('template');
  copyFixture(fixture, folder);
  layFiles(folder, harness);
  if (withRepository) await commitEverything(folder);
  return { baseline: readBaseline(folder), blobs: workspace.createFolder('blobs'), copyTo: planCopy(folder) };
}

/** Lists the folder once, so that each copy is the bare system calls and nothing that is added later comes along. */
function planCopy(source: string): (target: string) => void {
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
  return (target) => {
    for (const step of steps) step(target);
  };
}
