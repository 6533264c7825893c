import type { Fields } from '../../common/json.ts';
import { number } from '../../common/json.ts';
import { LIMITS } from '../../common/limits.ts';
import type { Launcher } from '../../machine/launcher.ts';
import { splitLines } from '../../process/output.ts';
import type { ProcessOptions, ProcessResult } from '../../process/run.ts';
import type { Note, Usage } from '../../schema/trial.ts';
import { listSkills, noteUnloadedSkills, type Skill } from '../agent-files.ts';
import type { SessionEnd, SessionResult, Turn } from '../host.ts';
import { findSlashCommand, noteUnexpanded } from '../session/slash.ts';
import type { Origin } from '../session/transcript.ts';
import { Recorder } from '../session/transcript.ts';
import { addUsage, NO_USAGE } from '../session/usage.ts';
import { Watch } from '../session/watch.ts';
import type { Tail } from './tail.ts';

const POLL_MS = 100;

/** What is known of one turn of a host that prints some of its events, and logs the rest. */
export class TurnState {
  readonly request: Turn;
  readonly watch: Watch;
  readonly recorder: Recorder;
  readonly warnings: Note[] = [];
  usage?: Usage;
  /** The main agent's replies. */
  calls = 0;
  model?: string;
  readonly #startedAt = Date.now();

  constructor(request: Turn) {
    this.request = request;
    this.watch = new Watch(request);
    this.recorder = new Recorder(request);
  }

  /** `time` is the host's, in milliseconds or ISO 8601. */
  place(time: unknown, subagent?: string): Origin {
    const at = new Date(time as string | number).getTime() || Date.now();
    return { atMs: Math.max(0, at - this.#startedAt), ...(subagent && { subagent }) };
  }

  /** Takes the names of the skills that the host offers its model. */
  noteSkills(offered: unknown[]): void {
    const isLoaded = ({ names }: Skill): boolean => names.some((name) => offered.includes(name));
    const advice = 'Check that it is in a folder that the host reads, and has a name and a description.';
    this.warnings.push(...noteUnloadedSkills(listSkills(this.request.harness), isLoaded, advice));
  }

  /** These hosts count what was cached as input too. */
  spend(counts: Record<keyof Usage, unknown>): void {
    const [input = 0, output = 0, cacheRead = 0, cacheWrite = 0] = [
      counts.input,
      counts.output,
      counts.cacheRead,
      counts.cacheWrite,
    ].map(number);
    this.usage = addUsage(this.usage ?? NO_USAGE, {
      input: Math.max(0, input - cacheRead - cacheWrite),
      output,
      cacheRead,
      cacheWrite,
    });
    this.watch.recover();
    this.watch.count(this.usage);
  }
}

/** One host's reading of a turn. */
export interface TurnReader {
  readPrinted(event: Fields): void;
  readLogged(event: Fields, file: string): void;
  readStderr?(line: string): void;
  /** How the turn ended, unless it was stopped. It is called either way, once all events are read. */
  conclude(result: ProcessResult): SessionEnd;
  /** In place of the recorder's. */
  readAnswer?(): string;
}

export interface TurnLaunch extends Pick<ProcessOptions, 'argv' | 'env'> {
  launcher: Launcher;
  log: Tail;
}

export async function runLoggedTurn(
  { log, ...launch }: TurnLaunch,
  state: TurnState,
  reader: TurnReader,
): Promise<SessionResult> {
  const { watch, recorder } = state;
  const onLostEvent = (isTooLarge: boolean): void => recorder.markLost(isTooLarge);
  const follow = (): void => {
    for (const { event, file, isTooLarge } of log.read()) {
      if (event) reader.readLogged(event, file);
      else onLostEvent(isTooLarge);
      watch.follow(state.calls, recorder);
    }
  };
  const timer = setInterval(follow, POLL_MS);
  const onEvent = (event: Fields): void => {
    reader.readPrinted(event);
    watch.follow(state.calls, recorder);
  };
  const stderr = splitLines(LIMITS.lineBytes, (line) => reader.readStderr?.(line));
  const result = await watch
    .run({ ...launch, onEvent, onLostEvent, onStderr: (text) => stderr.write(Buffer.from(text)) })
    .finally(() => clearInterval(timer));
  follow();
  const concluded = reader.conclude(result);
  const end = watch.explain(result) ?? concluded;
  const { events, complete } = recorder.build();
  return {
    end,
    durationMs: result.durationMs,
    usage: state.usage,
    modelCalls: state.calls,
    model: state.model,
    answer: reader.readAnswer?.() ?? recorder.answer.text,
    // A call may be logged only when it ends.
    transcript: {
      events: events.sort((a, b) => (a.atMs ?? Number.MAX_VALUE) - (b.atMs ?? Number.MAX_VALUE)),
      complete,
    },
    warnings: [...state.warnings, ...watch.noteSilence(end)],
  };
}

/** For a host that gives a prompt's slash command to the model as it is. */
export function notePlainCommand({ request, recorder }: TurnState, reason: string): Note[] {
  const command = findSlashCommand(request.prompt);
  return command && !recorder.hasLoadedSkill ? [noteUnexpanded(command, reason)] : [];
}
