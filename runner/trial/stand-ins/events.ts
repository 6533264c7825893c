import { posix } from 'node:path';
import { LIMITS } from '../../common/limits.ts';
import { listShellCommands } from '../../common/shell/commands.ts';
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
  output: string;
  exit: number;
  note?: Note;
}

/** A command that the agent typed, and that no call to a stub has been put down to yet. */
interface Typed {
  event: ToolEvent;
  words: string[];
  /** The shell would change its words. */
  expands: boolean;
}

/**
 * Adds the calls to stubs that the transcript does not show, as those of a script, each after the step that made it. A
 * command that the agent typed stays one event, so that a check counts it once.
 */
export function addStubCalls(transcript: Transcript | undefined, calls: StubCall[]): Transcript | undefined {
  if (calls.length === 0) return transcript;
  const { events = [], complete = false } = transcript ?? {};
  const shells = events.filter(
    (event): event is ToolEvent => event.type === 'tool' && event.tool === 'shell' && event.status !== 'denied',
  );
  const typed = new Set(shells.flatMap(listTyped));
  const isAfter = (event: ToolEvent, { at }: StubCall): boolean => (event[ENDED_AT] ?? at) >= at;
  const claim = (call: StubCall, fits: (one: Typed) => boolean): boolean => {
    const found = typed.values().find((one) => one.words[0] === call.argv[0] && isAfter(one.event, call) && fits(one));
    return found !== undefined && typed.delete(found);
  };
  const unseen = calls
    .filter((call) => !claim(call, ({ words }) => words.join('\0') === call.argv.join('\0')))
    .filter((call) => !claim(call, ({ expands }) => expands));
  const byMaker = Map.groupBy(
    unseen,
    (call): TranscriptEvent | undefined => shells.find((event) => isAfter(event, call)) ?? events.at(-1),
  );
  const describe = (maker: TranscriptEvent | undefined): ToolEvent[] =>
    (byMaker.get(maker) ?? []).map((call) => toEvent(call, maker));
  return { events: [...events.flatMap((event) => [event, ...describe(event)]), ...describe(undefined)], complete };
}

function listTyped(event: ToolEvent): Typed[] {
  return listShellCommands(readTarget('shell', event.input) ?? event.target ?? '').map(
    ({ words: [program = '', ...rest], forms }) => ({
      event,
      words: [posix.basename(program), ...rest],
      // Its last form also leaves out options, as of `git -C app push`.
      expands: /[$`*?~{]|^xargs /.test(forms[0] ?? '') || forms.length > 2 || /^\S+ -/.test(forms[0] ?? ''),
    }),
  );
}

function toEvent({ argv, output, exit }: StubCall, maker: TranscriptEvent | undefined): ToolEvent {
  const command = formatCommand(argv);
  const { atMs, subagent, turn } = maker ?? {};
  const status = exit === 0 ? 'ok' : 'error';
  return {
    type: 'tool',
    tool: 'shell',
    name: 'stub',
    target: keepStart(command, LIMITS.targetChars),
    input: { command },
    output,
    status,
    atMs,
    subagent,
    turn,
  };
}
