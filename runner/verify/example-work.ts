import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { findPathFault } from '../common/safe-path.ts';
import { compareText } from '../common/text.ts';
import type { Work, WorkTree } from '../grading/work.ts';
import { Recorder } from '../hosts/session/transcript.ts';
import { diffFiles, type FilePair } from '../sandbox/diff.ts';
import { layFiles } from '../sandbox/overlay.ts';
import type { Workspace } from '../sandbox/workspace.ts';
import { sha256 } from '../schema/fingerprint.ts';
import type { Example, ExampleStep } from '../schema/rule.ts';
import type { Transcript, TranscriptEvent } from '../schema/transcript.ts';
import type { Tree } from '../schema/tree.ts';
import type { Change } from '../schema/trial.ts';

/** An example that cannot be read as work. The message says what to write. */
export class BadExample extends Error {}

const PROMPT = 'Do the task.';

/** The work that an example describes, with its files in `parent`. No command of it is run. */
export async function createExampleWork(workspace: Workspace, parent: string, example: Example): Promise<Work> {
  const steps = (example.steps ?? []).map((step) => (typeof step === 'string' ? { shell: step } : step));
  const answer = example.answer ?? steps.at(-1)?.answer ?? '';
  const said = example.answer === undefined ? steps : [...steps, { answer }];
  const tree = example.diff === undefined ? undefined : await createTree(workspace, parent, [example.diff].flat());
  return { prompts: [PROMPT], answer: { text: answer, cut: false }, transcript: recordSteps(said), tree };
}

export function recordSteps(steps: ExampleStep[]): Transcript {
  const recorders = [new Recorder({ prompt: PROMPT, sandbox: '/' })];
  for (const [at, { input, output = '', status = 'ok', ...action }] of steps.entries()) {
    const recorder = recorders.at(-1) as Recorder;
    const [[kind, value] = [], extra] = Object.entries(action);
    if (!kind || !value || extra)
      throw new BadExample(`step ${at + 1} must have one of shell, skill, read, write, edit, tool and answer`);
    if (kind === 'answer') {
      recorder.say('assistant', value, {});
      if (at < steps.length - 1) recorders.push(new Recorder({ prompt: 'Go on.', sandbox: '/' }));
    } else {
      const own = kind === 'tool' ? {} : { [{ shell: 'command', skill: 'skill' }[kind] ?? 'path']: value };
      recorder.finish(recorder.call(kind === 'tool' ? value : kind, { ...own, ...input }, {}), status, output);
    }
  }
  const events = recorders.flatMap((recorder, turn) =>
    recorder.build().events.map((event): TranscriptEvent => (turn > 0 ? { ...event, turn } : event)),
  );
  return { events, complete: true };
}

async function createTree(workspace: Workspace, parent: string, diff: string[]): Promise<WorkTree> {
  const pairs = readPairs(diff.join('\n')).sort((a, b) => compareText(a.path, b.path));
  const sandbox = join(parent, 'work');
  mkdirSync(sandbox);
  layFiles(
    sandbox,
    pairs.flatMap(({ path, after }) => (after ? { path, ...after } : [])),
  );
  const toTree = (side: 'before' | 'after'): Tree =>
    new Map(
      pairs.flatMap(({ path, [side]: file }) =>
        file
          ? [[path, { kind: 'file', hash: sha256(file.content), executable: false, bytes: file.content.length }]]
          : [],
      ),
    );
  const changed = pairs.filter(({ before, after }) => !before || !after?.content.equals(before.content));
  const changes = changed.map(
    ({ path, before, after }): Change => ({
      path,
      kind: 'file',
      change: before ? (after ? 'modified' : 'deleted') : 'added',
    }),
  );
  return {
    sandbox,
    parent,
    port: 0,
    task: {},
    hidden: [],
    harness: new Map(),
    // A file that the example does not show is unchanged.
    harnessMayLack: true,
    baseline: { tree: toTree('before'), links: new Map() },
    frozen: { tree: toTree('after'), changes, ignoredChanges: [] },
    diff: { content: (await diffFiles(workspace, changed)).content, pairs: changed },
  };
}

/** People write these by hand, so the counts of hunks are not needed, nor the `---` line of a file that was there. */
function readPairs(diff: string): FilePair[] {
  const files: { path: string; before?: string[]; after?: string[] }[] = [];
  const lines = diff.replaceAll('\r\n', '\n').replace(/\n$/, '').split('\n');
  const readName = (line = ''): string => line.slice(4).replace(/^[ab]\/|\t.*/g, '');
  for (const [at, line] of diff === '' ? [] : lines.entries()) {
    const file = files.at(-1);
    if (line.startsWith('+++ ')) {
      const [old, now] = [lines[at - 1]?.startsWith('--- ') ? readName(lines[at - 1]) : '', readName(line)];
      const path = now === '/dev/null' ? old : now;
      if (findPathFault(path)) throw new BadExample(`"${path}" in its diff is not a path from the project's root`);
      files.push({ path, before: old === '/dev/null' ? undefined : [], after: now === '/dev/null' ? undefined : [] });
    } else if (line.startsWith('rename to ')) {
      const [old, now] = [lines[at - 1]?.slice('rename from '.length) ?? '', line.slice('rename to '.length)];
      if (findPathFault(old) || findPathFault(now))
        throw new BadExample(`line ${at + 1} of its diff has no path from the project's root`);
      files.push(
        { path: old, before: [] },
        ...(lines[at + 1]?.startsWith('diff ') === false ? [] : [{ path: now, after: [] }]),
      );
    } else if (/^(diff --git|similarity index|rename from|index |(new|deleted) file mode|@@|\\)/.test(line)) continue;
    else if (line.startsWith('--- ') && lines[at + 1]?.startsWith('+++ ')) continue;
    else if (!file) throw new BadExample('its diff must start by naming a file, as in "+++ src/app.js"');
    else if (!/^([ +-]|$)/.test(line))
      throw new BadExample(`line ${at + 1} of its diff must start with +, - or a space`);
    else {
      if (!line.startsWith('+')) file.before?.push(line.slice(1));
      if (!line.startsWith('-')) file.after?.push(line.slice(1));
    }
  }
  const toVersion = (own: string[] | undefined): FilePair['after'] =>
    own && { content: Buffer.from(own.map((line) => `${line}\n`).join('')), link: false, executable: false };
  return files.map(({ path, before, after }) => ({ path, before: toVersion(before), after: toVersion(after) }));
}
