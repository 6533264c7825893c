import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { error, InputError, suggestNear } from '../common/diagnostic.ts';
import { decodeTyped } from '../document/read-file.ts';
import type { Sample } from '../project/types.ts';
import { isLeftover } from '../project/walk.ts';
import { applySavedPatch } from '../sandbox/apply.ts';
import { readOverlay } from '../sandbox/fixture.ts';
import { freezeChanges } from '../sandbox/freeze.ts';
import { layFiles } from '../sandbox/overlay.ts';
import type { FileStep, SampleTurn } from '../schema/files.ts';
import { listPrompts } from '../schema/scenario.ts';
import type { RunContext } from './context.ts';
import { type PreparedScenario, withSandbox } from './prepare.ts';

/** Makes the sandbox look as if an agent had left this sample's files. */
export async function laySample(context: RunContext, folder: string, sample: Sample): Promise<void> {
  if (sample.kind === 'folder') layFiles(folder, readOverlay(sample.path, isLeftover));
  const fault =
    sample.kind === 'patch' ? await applySavedPatch(context.workspace, folder, readFileSync(sample.path)) : undefined;
  if (fault === undefined) return;
  refuse(
    sample,
    `does not apply to the fixture: ${fault}`,
    'Make it again with git diff --binary, in a copy of the fixture.',
  );
}

export function readAnswer({ answer }: Sample): string | undefined {
  return answer === undefined ? undefined : decodeTyped(readFileSync(answer), answer);
}

/**
 * The sample as what an agent does in each turn. A file that no step names is written at the start of the last turn that
 * has steps. A turn whose answer is not given has an empty one.
 */
export async function listTurns(
  context: RunContext,
  prepared: PreparedScenario,
  sample: Sample,
): Promise<SampleTurn[]> {
  const files = await listFileSteps(context, prepared, sample);
  // Replies make a turn of as many as the sample has.
  const answers = (sample.steps ?? []).slice(0, -1).filter(({ action }) => action === 'answer').length;
  const length = Math.max(listPrompts(prepared.scenario.task).length, answers + 1);
  const turns = Array.from({ length }, (): SampleTurn => ({ steps: [], answer: '' }));
  let turn = 0;
  const unnamed = new Set(files);
  for (const { action, value, input, at } of sample.steps ?? []) {
    const current = turns[turn] as SampleTurn;
    if (action === 'answer') {
      current.answer = value;
      turn = Math.min(turn + 1, turns.length - 1);
    } else if (action === 'write') {
      const file = files.find(({ path }) => path === value);
      if (!file) {
        const paths = files.map(({ path }) => path);
        const next = suggestNear(value, paths) ?? "Put the file in the sample's folder or patch.";
        throw new InputError(
          error('invalid-scenario-samples', `The sample ${sample.name} has no file ${value}`, { at, next }),
        );
      }
      current.steps.push(file);
      unnamed.delete(file);
    } else current.steps.push({ action, value, input });
  }
  turns[turn]?.steps.unshift(...unnamed);
  const answer = readAnswer(sample) ?? '';
  for (const rest of turns.slice(turn)) rest.answer ||= answer;
  return turns;
}

async function listFileSteps(context: RunContext, prepared: PreparedScenario, sample: Sample): Promise<FileStep[]> {
  if (sample.kind === 'said') return [];
  if (sample.kind === 'folder')
    return readOverlay(sample.path, isLeftover).map((file) => ({ action: 'write', ...file }));
  return withSandbox(context, prepared, async ({ folder, baseline }) => {
    await laySample(context, folder, sample);
    const { changes, ignoredChanges, tree } = await freezeChanges(folder, baseline);
    const steps = [...changes, ...ignoredChanges].map(({ path, change, kind }): FileStep => {
      if (change === 'deleted') return { action: 'delete', path };
      if (kind !== 'file')
        refuse(sample, `makes the link ${path}, which the scripted model cannot play`, 'Play another.');
      const executable = tree.get(path)?.executable ?? false;
      return { action: 'write', path, content: readFileSync(join(folder, path)), executable };
    });
    // A file may take the place of a folder.
    return steps.sort((a, b) => Number(b.action === 'delete') - Number(a.action === 'delete'));
  });
}

function refuse({ name, path }: Sample, fault: string, next: string): never {
  throw new InputError(error('invalid-scenario-samples', `The sample ${name} ${fault}`, { at: { file: path }, next }));
}
