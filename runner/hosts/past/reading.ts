import { relative } from 'node:path';
import type { Fields } from '../../common/json.ts';
import { isWithin } from '../../common/safe-path.ts';
import {
  placePath,
  readTarget,
  STARTED_IN,
  type Transcript,
  type TranscriptEvent,
  targetsPath,
} from '../../schema/transcript.ts';
import type { Given } from '../session/given.ts';
import { Reading, sortByTime } from '../session/reading.ts';
import { type Origin, readTime } from '../session/transcript.ts';
import { readRecords } from './records.ts';

/** A session that the user ran, as a trial's checks see one. None of it is redacted. */
export interface PastSession {
  id: string;
  host: string;
  /** The checkout that it ran in. Paths in the transcript start from there. */
  root: string;
  startedAt: number;
  commit?: string;
  transcript: Transcript;
  given: Given;
  /** Each time that the user took prompts back: the first of those turns, and the one that came in its place. */
  rewinds: [from: number, to: number][];
  /** How many records of each type were not understood. */
  skipped: Record<string, number>;
}

/** A whole session, of any number of turns, with no limit to watch. */
export class PastReading extends Reading {
  /** The host may name the session anew as it goes on. */
  id?: string;
  commit?: string;
  readonly #rewinds: PastSession['rewinds'] = [];
  #prompts = 0;
  #time = this.startedAt;
  #subfolder = '';
  readonly #skipped = new Map<string, number>();

  constructor(root: string, startedAt: number, folder = root) {
    const limits = { timeoutMs: 0, maxTokens: Number.POSITIVE_INFINITY, signal: new AbortController().signal };
    super(
      { ...limits, prompt: '', sandbox: root || '\0', harness: { files: [], fingerprint: '', stale: false } },
      startedAt,
      root && isWithin(root, folder) ? folder : undefined,
    );
    this.moveTo();
  }

  *readRecords(file: string): Generator<Fields> {
    for (const record of readRecords(file)) {
      if (typeof record !== 'string') yield record;
      else {
        this.recorder.markLost(false);
        this.skip(`${record} line`);
      }
    }
  }

  skip(type: unknown): void {
    const name = String(type).slice(0, 60);
    this.#skipped.set(name, (this.#skipped.get(name) ?? 0) + 1);
  }

  prompt(text: string, time: unknown): void {
    this.recorder.say('user', text, this.place(time));
    this.#prompts += Number(text.trim() !== '');
  }

  /** The number of the next turn. */
  get turn(): number {
    return this.#prompts;
  }

  /** The user takes back that turn and all since. What was done in them has happened all the same. */
  rewind(turn: number): void {
    this.#rewinds.push([turn, this.#prompts]);
  }

  override giveInstructions(text?: string, path?: string): void {
    super.giveInstructions(text, path, this.place(undefined).atMs);
  }

  /** The folder from which the relative paths of the next calls start. */
  moveTo(folder = this.folder): void {
    const { sandbox } = this.request;
    this.#subfolder = isWithin(sandbox, folder) ? relative(sandbox, folder) : '';
  }

  /** Records that the log goes on from another, as that of a fork may. */
  markContinued(): void {
    this.recorder.markMissing('The log lacks the steps of the session that it goes on from.');
  }

  interrupt(time: unknown): void {
    this.recorder.notice('info', 'The user interrupted.', this.place(time));
  }

  /** A record without a time follows the one before it. What a fork took over from its parent comes before 0. */
  override place(time: unknown, subagent?: string): Origin {
    this.#time = readTime(time) ?? this.#time;
    return { atMs: this.#time - this.startedAt, [STARTED_IN]: this.#subfolder, ...(subagent && { subagent }) };
  }

  build(): Pick<PastSession, 'commit' | 'transcript' | 'given' | 'rewinds' | 'skipped'> {
    const { events: all } = this.recorder.build();
    const calls = all.filter((event) => event.type === 'tool');
    for (const call of calls) {
      const isRelative = targetsPath(call.tool) && call.target === readTarget(call.tool, call.input);
      if (call.target && isRelative) call.target = placePath(call.target, call);
    }
    const hasCalled = calls.some(({ tool, status, atMs = 0 }) => tool === 'subagent' && status === 'ok' && atMs >= 0);
    if (hasCalled && !all.some(({ subagent }) => subagent))
      this.recorder.markMissing("The log lacks its subagents' steps.");
    const { events, complete } = this.recorder.build();
    return {
      commit: this.commit,
      transcript: { events: numberTurns(sortByTime(events)), complete },
      given: this.given,
      rewinds: this.#rewinds,
      skipped: Object.fromEntries(this.#skipped),
    };
  }
}

/** The steps before a time, if a call is among them. A prompt alone may only have been logged before its session's header. */
export function countStepsBefore(events: TranscriptEvent[], time: number): number {
  const earlier = events.filter(({ atMs = time }) => atMs < time);
  return earlier.some(({ type }) => type === 'tool') ? earlier.length : 0;
}

function numberTurns(events: TranscriptEvent[]): TranscriptEvent[] {
  let turn = -1;
  for (const event of events) {
    if (event.type === 'message' && event.role === 'user') turn++;
    if (turn > 0) event.turn = turn;
  }
  return events;
}
