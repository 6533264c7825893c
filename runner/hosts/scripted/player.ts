import { isUtf8 } from 'node:buffer';
import { lstatSync, mkdtempSync, type Stats, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ignoreFailure } from '../../common/failures.ts';
import type { Fields } from '../../common/json.ts';
import type { FileContent, FileStep, SampleStep } from '../../schema/files.ts';
import { readTarget, type TranscriptEvent } from '../../schema/transcript.ts';
import type { Note } from '../../schema/trial.ts';
import { createHome } from '../environment.ts';
import { readSmallFile } from '../files.ts';
import type { SessionRequest } from '../host.ts';
import { keepStart } from '../session/words.ts';
import { spellCall, spellShellWrite } from './calls.ts';
import type { ModelRequest, ToolCall } from './server.ts';

type Player<Result = void> = Generator<ToolCall, Result, ModelRequest['results'][number] | undefined>;

/** The commands that stood in for the write tool, with the files that each wrote. */
export type ShellWrites = Map<string, string[]>;

/** These keep the conversation far from the point where a host would compact it. The shell does the rest. */
const WRITES = 20;
const WRITE_BYTES = 8192;
const STEPS_PER_COMMAND = 20;

/** A model that expects a slow command says so. Each host takes the parameter that it knows. */
const PATIENCE = { timeout: 600_000, initial_wait: 600 };

/**
 * The tool calls that play one turn of a sample. Text goes through the host's write tool, as a model's would.
 * Whatever that tool cannot produce exactly goes through the host's shell.
 */
export function* playSample(
  asked: ModelRequest,
  steps: SampleStep[],
  { sandbox, state }: SessionRequest,
  notes: Note[],
  shellWrites: ShellWrites,
): Player {
  const refuse = (what: string, reason: string): void => {
    const message = `The scripted model could not ${what}: ${keepStart(reason, 500)}`;
    notes.push({ code: 'script-step-refused', message });
  };

  const spellWait = (result?: { text: string }): ToolCall | undefined =>
    result && asked.protocol.spellWait?.(result.text);

  function* use(tool: string, input: Fields, what: string, mayFail = false): Player<boolean> {
    const call = spellCall(asked, tool, input);
    let result = call && (yield call);
    for (let wait = spellWait(result); wait; wait = spellWait(result)) result = yield wait;
    if (!call) refuse(what, `the agent has no ${tool} tool.`);
    else if (result?.isError && !mayFail) refuse(what, result.text);
    return result?.isError === false;
  }

  function* runShell(all: FileStep[], unwritten: FileStep[] = []): Player {
    for (let at = 0; at < all.length; at += STEPS_PER_COMMAND) {
      const batch = all.slice(at, at + STEPS_PER_COMMAND);
      const command = batch.flatMap((step) => spellCommands(step, sandbox, state)).join(' && ');
      const what = batch.map(({ action, path }) => `${action} ${path}`).join(', ');
      shellWrites.set(
        command,
        batch.flatMap((step) => (unwritten.includes(step) ? step.path : [])),
      );
      yield* use('shell', { command, description: 'Apply the sample' }, what);
    }
  }

  function* change(files: FileStep[]): Player {
    // Deletions come first, since a folder may take a file's place.
    yield* runShell(files.filter(({ action }) => action === 'delete'));
    const rest: FileStep[] = [];
    const inexact: FileStep[] = [];
    let writes = 0;
    for (const step of files) {
      if (step.action === 'delete' || isInPlace(step, sandbox)) continue;
      const path = join(sandbox, step.path);
      const before = inspect(path);
      if (!isPlainText(step, before) || ++writes > WRITES) {
        rest.push(step);
        continue;
      }
      // Hosts refuse to overwrite a file that the model has not read.
      if (before) yield* use('read', { path }, `read ${step.path}`);
      const input = { path, content: step.content.toString() };
      shellWrites.set(String(spellShellWrite(input).input.command), [step.path]);
      const isWritten = yield* use('write', input, `write ${step.path}`);
      // A write tool may trim lines, keep old line ends or run a formatter, and it sets no mode.
      if (isWritten && !isInPlace(step, sandbox)) inexact.push(step);
    }
    yield* runShell([...rest, ...inexact], rest);
  }

  const waiting: FileStep[] = [];
  for (const step of steps) {
    if (!('value' in step)) {
      waiting.push(step);
      continue;
    }
    yield* change(waiting.splice(0));
    const { action, value } = step;
    if (action === 'tool') {
      yield* use(value, step.input ?? {}, `call ${value}`, true);
      continue;
    }
    const inputs = {
      shell: { command: value, description: 'Run a command', ...PATIENCE },
      skill: { skill: value },
      read: { path: join(sandbox, value) },
    };
    // A command may be meant to fail, or to be denied.
    yield* use(action, inputs[action], `${action === 'shell' ? 'run' : 'read'} ${value}`, action === 'shell');
  }
  yield* change(waiting);
}

/** A rule about the write tool must get the same verdict wherever the shell had to take that tool's place. */
export function addWrites(events: TranscriptEvent[], shellWrites: ShellWrites): TranscriptEvent[] {
  return events.flatMap((event): TranscriptEvent[] => {
    if (event.type !== 'tool' || event.tool !== 'shell') return [event];
    const paths = shellWrites.get(readTarget('shell', event.input) ?? '') ?? [];
    return [event, ...paths.map((path) => ({ ...event, tool: 'write', name: 'write', target: path, input: { path } }))];
  });
}

function isPlainText({ path, content }: FileContent, before: Stats | undefined): boolean {
  const isSmall = content.length <= WRITE_BYTES && (!before || (before.isFile() && before.size <= WRITE_BYTES));
  // Hosts guard many dotfiles from their file tools.
  return isSmall && isUtf8(content) && !content.includes(0) && !/(^|\/)\./.test(path);
}

function isInPlace({ path, content, executable }: FileContent, sandbox: string): boolean {
  const stats = inspect(join(sandbox, path));
  if (!stats?.isFile() || Boolean(stats.mode & 0o100) !== executable) return false;
  return readSmallFile(join(sandbox, path))?.equals(content) ?? false;
}

/** The bytes wait in the session's temporary folder, so that a file of any size takes one short command. */
function spellCommands(step: FileStep, sandbox: string, state: string): string[] {
  const path = quote(`./${step.path}`);
  // Codex rejects `rm -f`.
  if (step.action === 'delete') return [inspect(join(sandbox, step.path)) ? `rm ${path}` : 'true'];
  const staged = join(mkdtempSync(join(createHome(state).TMPDIR, 'sample-')), 'content');
  writeFileSync(staged, step.content);
  const before = inspect(join(sandbox, step.path));
  return [
    ...(before && !before.isFile() ? [`rm -r ${path}`] : []),
    ...(step.path.includes('/') ? [`mkdir -p ${quote(`./${dirname(step.path)}`)}`] : []),
    `cat < ${quote(staged)} > ${path}`,
    `chmod ${step.executable ? '+x' : 'a-x'} ${path}`,
  ];
}

function inspect(path: string): Stats | undefined {
  return ignoreFailure(() => lstatSync(path));
}

function quote(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}
