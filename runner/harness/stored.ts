import { join, resolve } from 'node:path';
import { collectErrors } from '../common/collect-errors.ts';
import { LIMITS } from '../common/limits.ts';
import { findPathFault } from '../common/safe-path.ts';
import { readBoundedFile } from '../document/read-file.ts';
import type { Project } from '../project/types.ts';
import type { FileContent } from '../schema/files.ts';
import { sha256 } from '../schema/fingerprint.ts';
import { findArm } from '../schema/membership.ts';
import type { StoredCopy } from '../schema/stored-file.ts';
import { readEvidence } from '../store/evidence.ts';
import type { StoredRun } from '../store/runs.ts';
import { fingerprintFiles } from './fingerprints.ts';
import { loadHarness } from './load.ts';
import { removeParts } from './sections/without.ts';

/** A run's harness: its stored copies, and the working tree's file for each that is private, redacted or cut. */
export async function recallHarness(
  project: Project,
  { folder, report }: StoredRun,
): Promise<FileContent[] | undefined> {
  const stored = report.harness?.files;
  if (!stored || stored.some(({ path }) => findPathFault(path))) return undefined;
  const copies = stored.map((copy) => (copy.state === 'whole' ? readEvidence(folder, copy) : undefined));
  const isWhole = !copies.includes(undefined);
  const today = isWhole ? [] : ((await loadHarness(project, report.meta.host).catch(() => {}))?.harness.files ?? []);
  const arm = findArm(report);
  const cut = isWhole ? [] : (collectErrors([], () => removeParts(today, arm?.without ?? [])) ?? []);

  const findToday = ({ path, sha256: hash }: StoredCopy): Buffer | undefined => {
    const loaded = [...cut, ...today].flatMap((file) => (file.path === path ? [file.content] : []));
    if (hash === undefined) return loaded[0];
    // Today's harness may no longer take the file, or it was in the folder of an arm.
    const lying = [project.root, resolve(project.root, arm?.harness ?? '')].flatMap(
      (root) => collectErrors([], () => [readBoundedFile(join(root, path), LIMITS.harnessBytes, '')]) ?? [],
    );
    return [...loaded, ...lying].find((content) => sha256(content) === hash);
  };
  const files = stored.flatMap((copy, index): FileContent[] => {
    const { path, executable = false, state, yields } = copy;
    const content = copies[index] ?? findToday(copy);
    return content ? [{ path, content, executable, yields, ...(state === 'private' && { private: true }) }] : [];
  });
  return isWhole || fingerprintFiles(files) === report.harness?.fingerprint ? files : undefined;
}
