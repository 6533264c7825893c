import { listNeeds } from '../checks/registry.ts';
import { formatList } from '../common/units.ts';
import { plainGitEnvironment } from '../process/environment.ts';
import { type Frozen, freezeChanges } from '../sandbox/freeze.ts';
import { readTips } from '../sandbox/repository.ts';
import { listParts } from '../schema/stored-scenario.ts';
import type { Note } from '../schema/trial.ts';
import type { RunContext } from './context.ts';
import type { PreparedScenario, Sandbox } from './prepare.ts';

const LIST = ['for-each-ref', '--no-merged=HEAD', '--sort=-committerdate', '--format=%(objectname) %(refname)'];
const STASH = 'refs/stash';

/**
 * Freezes the agent's changes. One that commits on a branch and then switches back, or commits in a worktree, leaves
 * its work out of the checks' sight, so that branch is checked out if it is all the work there is.
 */
export async function freezeWork(
  { machine }: RunContext,
  { scenario }: PreparedScenario,
  { folder, parent, baseline }: Sandbox,
  isOthers: (path: string) => boolean,
): Promise<{ frozen: Frozen; notes: Note[] }> {
  const freeze = (): Promise<Frozen> => freezeChanges(folder, baseline, isOthers, { ignoresCaches: true });
  const frozen = await freeze();
  if (readTips(folder).isSubsetOf(baseline.tips)) return { frozen, notes: [] };
  // The agent may have configured git to run anything, so git is confined as the agent was.
  const launcher = machine.createLauncher('session', { writable: [parent], network: false });
  const options = { cwd: folder, env: plainGitEnvironment(), timeoutMs: 120_000, maxOutputBytes: 1 << 20 };
  const git = (...args: string[]): ReturnType<typeof launcher.run> =>
    launcher.run({ ...options, argv: ['git', '--git-dir=.git', '--work-tree=.', ...args] });
  const { stdout } = await git(...LIST, 'refs/heads', STASH);
  const refs = [...stdout.matchAll(/^(\w+) (refs\/.+)$/gm)].flatMap(([, tip = '', ref = '']) =>
    baseline.tips.has(tip) ? [] : ref,
  );
  const branch = refs.find((ref) => ref !== STASH);
  // A scenario whose checks run git is about the branches themselves.
  const asksGit = scenario.checks.flatMap(listParts).some((check) => /\bgit\b/.test(`${listNeeds(check).command}`));
  const switches = ['-c', 'core.hooksPath=/dev/null', 'switch', '--ignore-other-worktrees', '--'];
  const isGraded =
    branch && frozen.changes.length === 0 && !asksGit && (await git(...switches, shorten(branch))).exitCode === 0;
  const unseen = refs.flatMap((ref) => (isGraded && ref === branch ? [] : describeRef(ref)));
  const notes: Note[] = [];
  if (isGraded) {
    const message = `The agent left its work on ${describeRef(branch)}, which was checked out for the checks.`;
    notes.push({ code: 'branch-checked-out', message });
  }
  if (unseen.length > 0) {
    const message = `The agent left work in ${formatList(unseen)}, which is not among the changes that were graded.`;
    notes.push({ code: 'work-not-checked-out', message });
  }
  return { frozen: isGraded ? await freeze() : frozen, notes };
}

function shorten(ref: string): string {
  return ref.replace('refs/heads/', '');
}

function describeRef(ref: string): string {
  return ref === STASH ? 'a stash' : `the branch ${shorten(ref)}`;
}
