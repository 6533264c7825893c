import { mkdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { EnvironmentError, error } from '../../common/diagnostic.ts';
import { LIMITS } from '../../common/limits.ts';
import { isWithin } from '../../common/safe-path.ts';
import { inspect } from '../../disk/disk.ts';
import { readGit } from '../../git/read.ts';
import { splitItems } from '../../git/run.ts';
import { readSmallFile } from '../../hosts/files.ts';
import { type Host, NO_TRIAL, type SessionResult } from '../../hosts/host.ts';
import { createAnswerTest, createScenarioTest } from '../../project/answers.ts';
import type { Project } from '../../project/types.ts';
import { layFiles } from '../../sandbox/overlay.ts';
import { locateSandbox } from '../../sandbox/workspace.ts';
import type { RunContext } from '../../trial/context.ts';
import { readHarness } from '../rules.ts';
import { ANSWER_FILE } from './brief.ts';

/** Runs one session in a copy of the project, under a trial's limits, and gives the text that it left as its answer. */
export async function runDraftSession(
  project: Project,
  context: RunContext,
  host: Host,
  instructions: string,
  maxCostUsd: number | undefined,
): Promise<SessionResult & { written: string }> {
  const parent = context.workspace.createFolder();
  const [sandbox, state] = [locateSandbox(parent), join(parent, 'h')];
  for (const folder of [sandbox, state]) mkdirSync(folder);
  await copyProject(project, sandbox);
  const { timeoutMs, maxTokens, excludesCacheReads, maxTurns } = project.eval.budget;
  const limits = { timeoutMs, maxTokens, excludesCacheReads, maxTurns, maxCostUsd };
  const { signal, machine } = context;
  const session = await host.openSession({
    sandbox,
    state,
    ...NO_TRIAL,
    ...limits,
    signal,
    machine,
  });
  const result = await session.send(instructions).finally(session.close);
  const file = join(sandbox, ANSWER_FILE);
  const written = inspect(file)?.isFile() ? readSmallFile(file)?.toString() : /\[.*\]/s.exec(result.answer)?.[0];
  signal.throwIfAborted();
  if (written !== undefined) return { ...result, written };
  const why =
    'message' in result.end
      ? result.end.message
      : result.end.status === 'completed'
        ? `it wrote no ${ANSWER_FILE}`
        : `it ended as ${result.end.status}`;
  const next =
    'Try again, with a larger budget if a limit stopped it. draft --print gives the instructions, for use by hand.';
  throw new EnvironmentError(
    error('draft-failed', context.createRedactor(sandbox).text(`The session left no answer: ${why}`), { next }),
  );
}

/** What git tracks, and the instructions. Ignored files may be private, and the content and the answers are no part of it. */
async function copyProject(project: Project, sandbox: string): Promise<void> {
  const { root, content } = project;
  const isAnswer = createAnswerTest(root, createScenarioTest(project));
  const tracked = splitItems(await readGit(root, ['ls-files', '-z']).catch(() => ''));
  let room: number = LIMITS.fixtureBytes;
  for (const path of tracked.slice(0, LIMITS.fixtureFiles)) {
    const isWanted = path !== ANSWER_FILE && !isAnswer(path) && !isWithin(relative(root, content), path);
    const bytes = isWanted && room > 0 && inspect(join(root, path))?.isFile() && readSmallFile(join(root, path));
    if (bytes) layFiles(sandbox, [{ path, content: bytes, executable: false }]);
    room -= bytes ? bytes.length : 0;
  }
  layFiles(
    sandbox,
    (await readHarness(project)).files.filter(({ path, private: isPrivate }) => path.endsWith('.md') && !isPrivate),
  );
}
