import type { FileContent } from '../schema/files.ts';
import { type Baseline, listSandbox, readBaseline } from './baseline.ts';
import { planCopy } from './copy.ts';
import { copyFixture, type Fixture } from './fixture.ts';
import { listHarnessRules } from './ignore.ts';
import { layFiles } from './overlay.ts';
import { makeRepository } from './repository.ts';
import type { Workspace } from './workspace.ts';

/** A fixture with a harness over it, assembled once and copied for each trial. */
export interface Template {
  baseline: Baseline;
  /** Ignore rules besides those in its own files. */
  rules: string[];
  /** For what a setup command adds to the baseline. */
  blobs: string;
  copyTo(folder: string): Promise<void>;
}

/** A scenario with a setup command gets no repository here, since that is made after its setup. */
export async function createTemplate(
  workspace: Workspace,
  fixture: Fixture,
  harness: readonly FileContent[],
  withRepository: boolean,
  afterCommit?: (folder: string) => Promise<void>,
): Promise<Template> {
  const folder = workspace.createFolder();
  copyFixture(fixture, folder);
  layFiles(folder, harness);
  const rules = [...(fixture.outerRules ?? []), ...listHarnessRules(harness)];
  if (withRepository) {
    await makeRepository(folder, { rules, isTemplate: true });
    await afterCommit?.(folder);
  }
  const baseline = await readBaseline(folder, await listSandbox(workspace, folder, rules));
  return { baseline, rules, blobs: workspace.createFolder(), copyTo: planCopy(folder) };
}
