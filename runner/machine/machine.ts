import { EnvironmentError, error } from '../common/diagnostic.ts';
import { findExecutable } from '../process/executable.ts';
import { namePnpmStore } from '../process/toolchains.ts';
import type { Plan } from '../schema/plan.ts';
import { findObstacle, type Obstacle, openBubblewrap } from './bubblewrap.ts';
import { type Access, type Launcher, LOCAL, type Role } from './launcher.ts';
import { ProjectFolders } from './project.ts';
import { createView, type Folders } from './view.ts';

/** What a run stores of how it was confined. */
export type Conditions = Pick<Plan['meta'], 'confinement' | 'isolated'>;

type Confinement = NonNullable<Conditions['confinement']>;

export interface MachineOptions extends Folders {
  /** The project's root. */
  root: string;
  /** More folders that hold its answers: the content, and the packs that scenarios come from. */
  hidden: string[];
  /** True confines every program or refuses, and false confines none. Otherwise sessions are, where that works. */
  isolate?: boolean;
  /** Of the runs that are being resumed or regraded. They hold unless `isolate` is given. */
  earlier?: Conditions[];
  /** No built-in host will start, so nothing need be ready to confine one. */
  onlyScripts?: boolean;
}

/** Where the programs of a run's trials start. */
export interface Machine {
  project: ProjectFolders;
  confines(role: Role): boolean;
  createLauncher(role: Role, access: Access): Launcher;
  /** For a new run whose host has this role. */
  describe(role: Role): Conditions;
  /** For a run whose sessions are graded again here. */
  describeRegraded(earlier: Conditions): Conditions;
}

export async function openMachine({
  root,
  hidden,
  isolate,
  earlier = [],
  onlyScripts,
  ...folders
}: MachineOptions): Promise<Machine> {
  const project = new ProjectFolders(root, hidden, folders);
  const asked = isolate === undefined ? recall(earlier) : isolate ? 'all' : 'none';
  const wanted = asked === 'sessions' && onlyScripts ? 'none' : asked;
  const view = wanted === 'none' ? undefined : createView(project, folders, wanted === 'all');
  const obstacle = view && (await findObstacle(view({ writable: [], network: wanted !== 'all' })));
  if (obstacle && wanted === 'all') {
    const next = `${obstacle.next} Or run ${isolate && earlier.length === 0 ? 'without --isolate' : 'with --no-isolate'}.`;
    throw new EnvironmentError(
      error('isolation-unavailable', `--isolate cannot work here: ${obstacle.cause}`, { next }),
    );
  }
  const confinement = obstacle ? 'none' : wanted;
  const confines = (role: Role): boolean => confinement === 'all' || (confinement === 'sessions' && role === 'session');

  const createLauncher = (role: Role, access: Access): Launcher => ({
    run({ argv: [name = '', ...args], env: given, ...options }) {
      // The host itself may be installed in the project.
      const argv = [(role === 'session' && findExecutable(name, given.PATH, options.cwd)) || name, ...args];
      const named = { ...(confinement === 'sessions' && namePnpmStore(options.cwd)), ...given };
      const env = role === 'session' ? project.hideFrom(named) : named;
      return (view && confines(role) ? openBubblewrap(view(access, env)) : LOCAL).run({ ...options, argv, env });
    },
  });
  return {
    project,
    confines,
    createLauncher,
    describe: (role) => store(confines(role) ? confinement : 'none'),
    describeRegraded: (before) => (recall([before]) === 'all' ? store(confinement === 'all' ? 'all' : 'sessions') : {}),
  };
}

/** Why `isolate` would be refused on this machine. */
export function findIsolationObstacle(): Promise<Obstacle | undefined> {
  return findObstacle({ hidden: [], readable: [], writable: [], network: false });
}

/** The strictest of them. An arm on a command host is not confined, though the arm beside it may be. */
function recall(runs: Conditions[]): Confinement {
  if (runs.some(({ isolated }) => isolated)) return 'all';
  return runs.length === 0 || runs.some(({ confinement }) => confinement === 'sessions') ? 'sessions' : 'none';
}

function store(confinement: Confinement): Conditions {
  return { confinement, isolated: confinement === 'all' || undefined };
}
