import { availableParallelism } from 'node:os';
import { renderHarnessAt } from '../../harness/load.ts';
import type { Project } from '../../project/types.ts';
import { openRunContext } from '../../trial/context.ts';
import { Benches } from './benches.ts';
import { type Commit, findObstacle } from './commits.ts';
import { type Mined, mineCommit, nameScenario } from './from-commit.ts';
import { PassedOver, Prover } from './prove.ts';
import type { Commands } from './toolchain.ts';

export interface MineOptions extends Commands {
  /** For a single commit's scenario. */
  name?: string;
  isolate?: boolean;
  signal?: AbortSignal;
  onPhase(commit: Commit, phase: string): void;
  /** Called as each commit ends, so that a run that is stopped keeps what it has made. */
  onEnd(commit: Commit, outcome: Mined | { reason: string }): Promise<void>;
}

/** Test runners start workers of their own, and each commit needs a copy of the packages. */
const MOST_AT_ONCE = 4;

/** So many more commits get ready meanwhile, so that the tests seldom wait for an install. */
const AHEAD = 2;

/** Tries each commit, several at once. */
export async function mineCommits(project: Project, commits: Commit[], options: MineOptions): Promise<void> {
  for (const commit of commits) {
    const reason = findObstacle(commit);
    if (reason) await options.onEnd(commit, { reason });
  }
  const {
    root,
    content,
    eval: { host },
  } = project;
  const harness = host ? (await renderHarnessAt(project, root, host)).harness.files : [];
  const failure = new AbortController();
  const signal = AbortSignal.any([failure.signal, ...(options.signal ? [options.signal] : [])]);
  const context = await openRunContext({ isolate: options.isolate, signal, root, hidden: [content, root] });
  const atOnce = Math.min(Math.max(availableParallelism(), 2), MOST_AT_ONCE);
  const mine = {
    project,
    context,
    harness,
    benches: new Benches(context, harness, atOnce),
    prover: new Prover(),
    commands: options,
  };
  const waiting = commits.filter((commit) => !findObstacle(commit));
  const work = async (): Promise<void> => {
    for (let commit = waiting.shift(); commit; commit = waiting.shift()) {
      const name = options.name ?? nameScenario(commit);
      const outcome = await mineCommit(mine, commit, name, options.onPhase.bind(options, commit)).catch((thrown) => {
        if (thrown instanceof PassedOver) return { reason: context.createRedactor().text(thrown.message) };
        throw thrown;
      });
      signal.throwIfAborted();
      context.workspace.requireRoom();
      await options.onEnd(commit, outcome);
    }
  };
  const workers = Array.from({ length: atOnce + AHEAD }, work);
  await Promise.all(workers.map((worker) => worker.catch((thrown) => failure.abort(thrown))));
  await context.close();
  signal.throwIfAborted();
}
