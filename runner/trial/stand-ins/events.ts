import { posix } from 'node:path';
import { LIMITS } from '../../common/limits.ts';
import { listShellCommands, type ShellCommand } from '../../common/shell/commands.ts';
import { mayBeSkipped } from '../../common/shell/skipped.ts';
import { findWrites } from '../../common/shell/writes.ts';
import { formatCommand } from '../../common/units.ts';
import { keepStart } from '../../hosts/session/words.ts';
import {
  ENDED_AT,
  readTarget,
  type ToolEvent,
  type Transcript,
  type TranscriptEvent,
} from '../../schema/transcript.ts';
import type { Note } from '../../schema/trial.ts';

export interface StubCall {
  argv: string[];
  /** By this machine's clock. */
  at: number;
  turn: number;
  output: string;
  exit: number;
  note?: Note;
}

/** One command of a shell call, with the calls to stubs that are put down to it. */
interface Step {
  event: ToolEvent;
  part: number;
  command: ShellCommand;
  calls: StubCall[];
}

const EXPANDS = /[$`*?~{]/;

/**
 * Adds each call to a stub after the shell call that made it, unless that already shows it as it was. A script's calls
 * are added, and those of a loop, or with a variable, or whose status a pipe hid. A command that names one of the stubbed
 * `programs` and never called it is marked as skipped.
 */
export function addStubCalls(
  transcript: Transcript | undefined,
  calls: StubCall[],
  programs: string[],
): Transcript | undefined {
  if (calls.length === 0 && (!transcript || programs.length === 0)) return transcript;
  const { events = [], complete = false } = transcript ?? {};
  const shells = events
    .filter((event): event is ToolEvent => event.type === 'tool' && event.tool === 'shell' && event.status !== 'denied')
    .sort((a, b) => readEnd(a) - readEnd(b));
  const steps = shells.flatMap((event) =>
    listShellCommands(readTarget('shell', event.input) ?? event.target ?? '')
      .map((command, part): Step => ({ event, part, command, calls: [] }))
      .filter(({ command }) => !command.goal),
  );
  const byEvent = Map.groupBy(steps, ({ event }) => event);
  const placed = calls.map((call) => {
    const running = shells.find((event) => readEnd(event) >= call.at);
    const own = (running && byEvent.get(running)) ?? [];
    // Calls may run at once, and a command host may tell of one before or long after it.
    const step = findTyped(own, call) ?? findScript(own, call) ?? findTyped(steps, call) ?? own.at(-1);
    step?.calls.push(call);
    return { call, step };
  });
  for (const { event, part } of steps.filter((step) => step.calls.length === 0 && namesStub(step, programs)))
    event.skipped = [...(event.skipped ?? []), part];
  const unseen = placed.filter(({ call, step }) => !step || !showsCall(step, call));
  const byMaker = Map.groupBy(unseen, ({ step }): TranscriptEvent | undefined => step?.event);
  const describe = (maker: TranscriptEvent | undefined): ToolEvent[] =>
    (byMaker.get(maker) ?? []).map(({ call, step }) => toEvent(call, step));
  return { events: [...events.flatMap((event) => [event, ...describe(event)]), ...describe(undefined)], complete };
}

/** With a folder before its name, the real program runs. */
function namesStub({ command: { words, forms } }: Step, programs: string[]): boolean {
  const [program = ''] = words;
  return programs.includes(program) && !forms.some((form) => form.split(' ', 1)[0]?.endsWith(`/${program}`));
}

function readEnd(event: ToolEvent): number {
  return event[ENDED_AT] ?? Number.MAX_SAFE_INTEGER;
}

/** The command that spells the call out, or else one that would, were it not for its variables or `xargs`. */
function findTyped(steps: Step[], call: StubCall): Step | undefined {
  const [program, ...given] = call.argv;
  const fitting = steps.filter(({ command: { words } }) => {
    const end = words.findIndex((word) => EXPANDS.test(word));
    const plain = words.slice(1, end < 0 ? undefined : end);
    return posix.basename(words[0] ?? '') === program && plain.every((word) => given.includes(word));
  });
  const exact = fitting.filter((step) => spellsCall(step, call));
  const open = fitting.filter(
    ({ command: { forms } }) =>
      forms.length > 2 || /^xargs |^\S+ -/.test(forms[0] ?? '') || EXPANDS.test(forms[0] ?? ''),
  );
  const likely = exact.length > 0 ? exact : open;
  return likely.find(({ calls }) => calls.length === 0) ?? likely.at(-1);
}

/** The first command that may run others, and that does not come before an earlier call's. */
function findScript(steps: Step[], { argv }: StubCall): Step | undefined {
  const from = Math.max(
    0,
    steps.findLastIndex(({ calls }) => calls.length > 0),
  );
  return steps.slice(from).find(({ command }) => command.words[0] !== argv[0] && findWrites(command).isOpaque);
}

function spellsCall({ command: { argv: words } }: Step, { argv }: StubCall): boolean {
  return [posix.basename(words[0] ?? ''), ...words.slice(1)].join('\0') === argv.join('\0');
}

function showsCall(step: Step, call: StubCall): boolean {
  const isEnded = !step.event.unended && !step.command.isDetached;
  const isSure = !step.command.runs && isEnded && !mayBeSkipped(step.command, step.event);
  const isPlain = step.calls.length === 1 && isSure && spellsCall(step, call) && !step.command.argv[0]?.includes('/');
  return isPlain && step.event.status === (call.exit === 0 ? 'ok' : 'error');
}

function toEvent({ argv, output, exit, turn }: StubCall, step: Step | undefined): ToolEvent {
  const command = formatCommand(argv);
  return {
    type: 'tool',
    tool: 'shell',
    name: 'stub',
    target: keepStart(command, LIMITS.targetChars),
    input: { command },
    output,
    status: exit === 0 ? 'ok' : 'error',
    part: step?.part,
    atMs: step?.event.atMs,
    subagent: step?.event.subagent,
    turn: turn || undefined,
  };
}
