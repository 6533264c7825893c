import type { Fields } from '../../common/json.ts';
import { number, strings } from '../../common/json.ts';
import type { ProcessResult } from '../../process/run.ts';
import type { TranscriptEvent } from '../../schema/transcript.ts';
import type { Note, Usage } from '../../schema/trial.ts';
import { listSkills, noteUnloadedSkills, type Skill } from '../agent-files.ts';
import type { SessionEnd, SessionResult, Turn } from '../host.ts';
import { findReceived, type Given } from './given.ts';
import { findSlashCommand, noteUnexpanded } from './slash.ts';
import { type Origin, Recorder, readTime } from './transcript.ts';
import { addUsage, NO_USAGE } from './usage.ts';
import { type Limits, Watch } from './watch.ts';

/** One thing that a host printed or logged. `lost` stands for a line that could not be read. */
export type HostRecord =
  { printed: Fields } | { logged: Fields; file: string } | { stderr: string } | { lost: 'too-large' | 'broken' };

/** Turns one host's records into a `Reading`. It starts nothing and opens nothing, so records can be replayed. */
export interface Reader {
  readPrinted(event: Fields): void;
  readLogged(event: Fields, file: string): void;
  readStderr?(line: string): void;
  /** How the turn ended, unless it was stopped. It is called either way, once all records are read. */
  conclude(result: ProcessResult): SessionEnd;
  /** In place of the recorder's. */
  readAnswer?(end: SessionEnd): string;
}

export type ReadRequest = Limits & Pick<Turn, 'prompt' | 'sandbox' | 'harness' | 'agent' | 'testedSkills' | 'onStep'>;

/** What is known of one turn so far. */
export class Reading {
  readonly request: ReadRequest;
  readonly watch: Watch;
  readonly startedAt: number;
  /** Where the session began, from which its relative paths start. */
  readonly folder: string;
  readonly warnings: Note[] = [];
  readonly given: Given = {};
  recorder: Recorder;
  usage?: Usage;
  cost?: number;
  /** The main agent's replies. */
  calls = 0;
  model?: string;

  constructor(request: ReadRequest, startedAt = Date.now(), folder = request.sandbox) {
    this.request = request;
    this.startedAt = startedAt;
    this.folder = folder;
    this.watch = new Watch(request);
    this.recorder = new Recorder(request);
  }

  take(reader: Reader, record: HostRecord): void {
    if ('printed' in record) reader.readPrinted(record.printed);
    else if ('logged' in record) reader.readLogged(record.logged, record.file);
    else if ('stderr' in record) reader.readStderr?.(record.stderr);
    else this.recorder.markLost(record.lost === 'too-large');
    this.watch.follow(this.calls, this.recorder);
  }

  finish(reader: Reader, process: ProcessResult): SessionResult {
    const concluded = reader.conclude(process);
    const { watch, recorder } = this;
    watch.follow(this.calls, recorder);
    const end = watch.explain(process) ?? concluded;
    const { events, complete } = recorder.build();
    return {
      end,
      durationMs: process.durationMs,
      usage: this.usage,
      cost: this.cost,
      modelCalls: this.calls,
      model: this.model,
      received: findReceived(this.given, this.request),
      answer: reader.readAnswer?.(end) ?? recorder.answer.text,
      transcript: { events: sortByTime(events), complete },
      warnings: [...this.warnings, ...watch.noteSilence(end, events)],
    };
  }

  /** `time` is the host's, in milliseconds or ISO 8601. Without one, it is now. */
  place(time: unknown, subagent?: string): Origin {
    const at = readTime(time) ?? Date.now();
    return { atMs: Math.max(0, at - this.startedAt), ...(subagent && { subagent }) };
  }

  /** Takes instructions that the host gave its model. With no text, it says that there may be none. */
  giveInstructions(text = '', path?: string, atMs?: number): void {
    this.given.instructions ??= [];
    if (text) this.given.instructions.push({ path, text, atMs });
  }

  /** Takes the names of the skills that the host offers its model, and warns of the harness's that are missing. */
  noteSkills(
    offered: unknown[],
    listing?: string,
    advice = 'Check that it is in a folder that the host reads, and has a name and a description.',
  ): void {
    this.given.skills = { names: strings(offered), listing };
    const isLoaded = ({ names }: Skill): boolean => names.some((name) => offered.includes(name));
    this.warnings.push(...noteUnloadedSkills(listSkills(this.request.harness), isLoaded, advice));
  }

  /** For a host that gives a prompt's slash command to the model as it is. */
  notePlainCommand(reason: string): void {
    const command = findSlashCommand(this.request.prompt);
    if (command && !this.recorder.hasLoadedSkill) this.warnings.push(noteUnexpanded(command, reason));
  }

  /** For a host that counts what was cached as input too. */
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

/** Subagents may have logs of their own, and some hosts log a call only when it ends. */
export function sortByTime(events: TranscriptEvent[]): TranscriptEvent[] {
  return events.sort((a, b) => (a.atMs ?? Number.MAX_VALUE) - (b.atMs ?? Number.MAX_VALUE));
}
