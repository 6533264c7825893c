import { join } from 'node:path';
import { listNeeds } from '../../checks/registry.ts';
import { isWithin } from '../../common/safe-path.ts';
import { formatList } from '../../common/units.ts';
import { inspect } from '../../disk/disk.ts';
import { type Frozen, freezeChanges } from '../../sandbox/freeze.ts';
import { isScored } from '../../schema/check-result.ts';
import { listParts } from '../../schema/stored-scenario.ts';
import type { Note, Trial } from '../../schema/trial.ts';
import type { RunContext } from '../context.ts';
import type { PreparedScenario, Sandbox } from '../prepare.ts';
import { type Aside, dropMerged, type Git, isAncestor, listAsides, listWorktrees, openGit } from './asides.ts';

const KEPT_FOR_GIT = 'branch-left-aside';
const ASKS_GIT = /\bgit\b(?!( -\S+)* (log|show) )|\bgit .*(\b(main|master)\b|--(all|branches|decorate))/;

/**
 * Freezes the agent's changes. One that commits on a branch and then switches back, or works in a worktree, leaves its
 * work out of the checks' sight, so the latest such work is checked out if nothing is lost by that.
 */
export async function freezeWork(
  { machine }: RunContext,
  prepared: PreparedScenario,
  sandbox: Sandbox,
  isHosts: (path: string) => boolean,
): Promise<{ frozen: Frozen; notes: Note[] }> {
  const { folder, baseline } = sandbox;
  let worktrees: string[] = [];
  const isOthers = (path: string): boolean =>
    isHosts(path) || worktrees.some((worktree) => isWithin(worktree, join(folder, path)));
  const freeze = (): Promise<Frozen> => freezeChanges(folder, baseline, isOthers, { ignoresCaches: true });
  let frozen = await freeze();
  const { tips, hasWorktrees } = frozen.repository;
  if (tips.isSubsetOf(baseline.repository.tips) && !hasWorktrees) return { frozen, notes: [] };

  const git = openGit(machine, sandbox);
  worktrees = await listWorktrees(git, sandbox);
  if (worktrees.some((path) => isWithin(folder, path))) frozen = await freeze();
  const asides = await listAsides(git, sandbox, worktrees);
  const latest = asides.find(({ target }) => target);
  const fits = latest && (frozen.changes.length === 0 || (await buildsOnSandbox(git, folder, latest, isOthers)));
  if (fits && asksGit(prepared))
    return { frozen, notes: [noteUnseen(KEPT_FOR_GIT, asides, ', since a check runs git')] };
  const isGraded = fits && (await git(['switch', '--ignore-other-worktrees', ...(latest.target ?? [])])) !== undefined;
  const unseen = isGraded ? await dropMerged(git, asides) : asides;
  const notes = unseen.length > 0 ? [noteUnseen('work-not-checked-out', unseen)] : [];
  if (!isGraded) return { frozen, notes };
  const message = `The agent left its work in ${latest.words}, which was checked out for the checks.`;
  return { frozen: await freeze(), notes: [{ code: 'branch-checked-out', message }, ...notes] };
}

/** Whether today's checks would grade a branch that the trial did not store. */
export function lacksBranch(prepared: PreparedScenario, { warnings = [] }: Trial): boolean {
  return warnings.some(({ code }) => code === KEPT_FOR_GIT) && !asksGit(prepared);
}

/** A scenario whose verdict comes from git is about the branches themselves, unless it only reads the latest commits. */
function asksGit({ scenario }: PreparedScenario): boolean {
  const commands = scenario.checks
    .filter(isScored)
    .flatMap(listParts)
    .map((check) => listNeeds(check).command?.join(' ') ?? '');
  return commands.some((command) => ASKS_GIT.test(command));
}

/** All of the sandbox's changes are committed or were made beside the other work, such as a log, and that goes on from there. */
async function buildsOnSandbox(
  git: Git,
  folder: string,
  { commit }: Aside,
  isOthers: (path: string) => boolean,
): Promise<boolean> {
  const status = (await git(['status', '--porcelain', '-z', '--untracked-files=all']))?.split('\0');
  const writtenAt = (path: string): number => inspect(join(folder, path))?.mtimeMs ?? Number.NaN;
  const isHarmless = (line: string): boolean =>
    !line || isOthers(line.slice(3)) || (line.startsWith('??') && writtenAt(line.slice(3)) < writtenAt('.git/HEAD'));
  return Boolean(status?.every(isHarmless)) && isAncestor(git, 'HEAD', commit);
}

function noteUnseen(code: string, asides: Aside[], cause = ''): Note {
  const places = formatList(asides.map(({ words }) => words));
  return {
    code,
    message: `The agent left work in ${places}, which is not among the changes that were graded${cause}.`,
  };
}
