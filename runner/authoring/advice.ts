import { collectErrors } from '../common/collect-errors.ts';
import { plural } from '../common/units.ts';
import type { Project } from '../project/types.ts';
import { sum } from '../stats/interval.ts';
import { findObstacle, listCommits } from './add/commits.ts';
import { readSources } from './import/find.ts';
import { countScenarios } from './import/source.ts';

const COMMITS_READ = 20;

/** The commands that would make scenarios of what the project already has, each with what it does. */
export async function adviseStart(project: Project): Promise<[command: string, effect: string][]> {
  const suites = collectErrors([], () => readSources(project.root, project.root)) ?? [];
  const count = sum(suites.flatMap(({ drafts }) => drafts.map(countScenarios)));
  if (count > 0)
    return [['trialbook import .', `makes scenarios of the ${plural(count, 'case')} that the project has`]];
  const commits = await listCommits(project.root, 'HEAD', COMMITS_READ).catch(() => []);
  const fixes = commits.filter((commit) => findObstacle(commit) === undefined).length;
  const add: [string, string] = ['trialbook add <name> --prompt <text>', 'writes a scenario on your own code'];
  if (fixes === 0) return [add];
  return [
    [
      `trialbook add --last ${commits.length}`,
      `tries the ${plural(fixes, 'recent commit')} with code and tests as scenarios`,
    ],
  ];
}
