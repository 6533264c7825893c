import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { error, InputError } from '../common/diagnostic.ts';
import { decodeTyped } from '../common/read-file.ts';
import { decodeText } from '../common/text.ts';
import type { Sample } from '../project/types.ts';
import { isLeftover } from '../project/walk.ts';
import { applyPatch } from '../sandbox/apply.ts';
import { readOverlay } from '../sandbox/fixture.ts';
import { freezeChanges } from '../sandbox/freeze.ts';
import { layFiles } from '../sandbox/overlay.ts';
import type { SampleStep } from '../schema/files.ts';
import type { RunContext } from './context.ts';
import { type PreparedScenario, withSandbox } from './prepare.ts';

/** Makes the sandbox look as if an agent had left this sample. */
export async function laySample(context: RunContext, folder: string, sample: Sample): Promise<void> {
  if (sample.kind === 'folder') return layFiles(folder, readOverlay(sample.path, isLeftover));
  const patch = readFileSync(sample.path);
  const tidy = tidyPatch(patch);
  const fault = await applyPatch(context.workspace, folder, tidy);
  if (fault === undefined) return;
  // A checkout that converted the patch's line ends has converted the fixture's too.
  if (!tidy.equals(patch) && (await applyPatch(context.workspace, folder, patch)) === undefined) return;
  refuse(
    sample,
    `does not apply to the fixture: ${fault}`,
    'Make it again with git diff --binary, in a copy of the fixture.',
  );
}

export function readAnswer({ answer }: Sample): string | undefined {
  return answer === undefined ? undefined : decodeTyped(readFileSync(answer), answer);
}

/** The sample as writes and deletions, for the scripted model. */
export async function listSteps(
  context: RunContext,
  prepared: PreparedScenario,
  sample: Sample,
): Promise<SampleStep[]> {
  if (sample.kind === 'folder')
    return readOverlay(sample.path, isLeftover).map((file) => ({ action: 'write', ...file }));
  return withSandbox(context, prepared, async ({ folder, baseline }) => {
    await laySample(context, folder, sample);
    const { changes, ignoredChanges, tree } = await freezeChanges(folder, baseline);
    const steps = [...changes, ...ignoredChanges].map(({ path, change, kind }): SampleStep => {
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

/** An editor or a shell may have saved it with a BOM, CRLF, UTF-16 or no last line end. Under clean headers a CR is content. */
function tidyPatch(patch: Buffer): Buffer {
  const isResaved = /^(\xef\xbb\xbf|\xff\xfe|\xfe\xff|[^\n]*\r\n)/.test(patch.toString('latin1', 0, 4096));
  const plain = isResaved ? Buffer.from(decodeText(patch)) : patch;
  return plain.length === 0 || plain.at(-1) === 10 ? plain : Buffer.concat([plain, Buffer.from('\n')]);
}

function refuse({ name, path }: Sample, fault: string, next: string): never {
  throw new InputError(error('invalid-scenario-samples', `The sample ${name} ${fault}`, { at: { file: path }, next }));
}
