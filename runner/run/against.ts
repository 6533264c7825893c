import { relative } from 'node:path';
import { type LoadedHarness, renderHarnessAt } from '../harness/load.ts';
import type { Project } from '../project/types.ts';
import { exportCommit, resolveCommit } from '../sandbox/commit.ts';
import type { Workspace } from '../sandbox/workspace.ts';
import { type Diagnostic, error, InputError, messageOf, Refusal, warning } from '../schema/diagnostic.ts';
import { isWithin } from '../schema/safe-path.ts';

/** The other harness of `--against`. Both fields are absent for `none`. */
export interface Opponent {
  loaded?: LoadedHarness;
  commit?: string;
}

export function warnIfSame(own: LoadedHarness, opponent: Opponent | undefined): Diagnostic[] {
  if (opponent?.loaded?.harness.fingerprint !== own.harness.fingerprint) return [];
  const message = 'Both sides have the same harness, so any difference between them is chance';
  return [warning('same-harness', message, { next: 'After an edit to its sources, run trialbook build.' })];
}

/** Builds a ref's harness from a copy of its files. `pinned` is the commit that the ref meant when the run began. */
export async function loadOpponent(
  workspace: Workspace,
  project: Project,
  host: string,
  { ref, pinned }: { ref: string; pinned?: string },
): Promise<Opponent> {
  if (ref === 'none') return {};
  const commit = await resolveCommit(project.root, pinned ?? ref);
  if (!commit) {
    const next = 'Give a branch, a tag, a commit or "none". In a shallow clone, fetch the ref first.';
    throw new InputError(
      error('unknown-ref', `"${pinned ?? ref}" names no commit of the project's git repository`, { next }),
    );
  }
  const folder = workspace.createFolder('ref');
  const stored = ['runs', 'packs'].map((name) => relative(project.root, `${project.content}/${name}`));
  try {
    await exportCommit(project.root, commit, folder, (path) => stored.some((item) => isWithin(item, path)));
    return { commit, loaded: await renderHarnessAt(project, folder, host) };
  } catch (thrown) {
    const next = 'Compare with another ref.';
    const cause = thrown instanceof Refusal ? thrown.diagnostics : [error('invalid-ref', messageOf(thrown), { next })];
    // The copy is about to be removed, so its files are named as git does.
    const placed = cause.map(({ at, ...rest }) => ({
      ...rest,
      message: `At ${ref}: ${rest.message}`,
      at: at && { ...at, file: at.file.replace(`${folder}/`, () => `${ref}:`) },
    }));
    throw new InputError(placed);
  }
}
