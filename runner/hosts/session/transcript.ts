import { ignoreFailure } from '../../common/failures.ts';
import { LIMITS } from '../../common/limits.ts';
import type { Harness } from '../../schema/files.ts';
import type { STARTED_IN, ToolEvent, Transcript, TranscriptEvent } from '../../schema/transcript.ts';
import { ENDED_AT, findSkills } from '../../schema/transcript.ts';
import { Answer } from './answer.ts';
import { JsonSize, measure } from './json-size.ts';
import { describeCall } from './tools.ts';
import { keepEnds, keepStart } from './words.ts';

export type Origin = Pick<TranscriptEvent, 'atMs' | 'subagent' | typeof STARTED_IN>;

/** Past this share of the limit, events keep their place but lose their texts, so that checks still see every call. */
const TEXT_BYTES = 0.75 * LIMITS.transcriptBytes;
const EVENT_BYTES = 160;
const NAME_CHARS = 200;

export const COMPACTED = 'The conversation was compacted.';

export interface RecorderRequest {
  prompt: string;
  sandbox: string;
  harness?: Pick<Harness, 'files'>;
  onStep?: (event: TranscriptEvent) => void;
}

/** Builds a host-neutral transcript within the limits, and the answer in full. */
export class Recorder {
  readonly answer = new Answer();
  /** The calls whose commands go on after they returned, by the host's id for each. */
  readonly running: Map<unknown, ToolEvent> = new Map();
  hasLoadedSkill = false;
  readonly #sandbox: string;
  readonly #harness: string[];
  readonly #events: TranscriptEvent[] = [];
  readonly #gaps = new Map<string, TranscriptEvent>();
  readonly #onStep: RecorderRequest['onStep'];
  readonly #size = new JsonSize();
  /** When the latest call of each agent began. */
  readonly #latest = new Map<string | undefined, number>();

  constructor({ prompt, sandbox, harness, onStep }: RecorderRequest) {
    this.#onStep = onStep;
    this.#harness = harness?.files.map(({ path }) => path) ?? [];
    this.#sandbox = sandbox;
    this.say('user', prompt, { atMs: 0 });
  }

  say(role: 'user' | 'assistant', text: string, origin: Origin): void {
    if (!text.trim()) return;
    this.#addText({ type: 'message', role, text: '', ...origin }, text);
    if (role === 'assistant' && !origin.subagent) this.answer.add(text);
  }

  think(text: string, origin: Origin): void {
    if (text.trim()) this.#addText({ type: 'reasoning', text: '', ...origin }, text);
  }

  notice(level: 'info' | 'warning' | 'error', text: string, origin: Origin): void {
    this.#addText({ type: 'notice', level, text: '', ...origin }, text);
  }

  /** The call is `unfinished` until it is passed to `finish`. */
  call(name: string, input: unknown, origin: Origin, told?: { tool?: string; target?: string }): ToolEvent {
    const short = keepStart(name, NAME_CHARS);
    const { tool, target } = describeCall(
      told?.tool ? keepStart(told.tool, NAME_CHARS) : short,
      input,
      this.#sandbox,
      told?.target,
    );
    const event: ToolEvent = { type: 'tool', tool, name: short, status: 'unfinished', ...origin };
    if (!origin.subagent) this.answer.call(tool);
    this.#latest.set(origin.subagent, Math.max(origin.atMs ?? 0, this.#latest.get(origin.subagent) ?? 0));
    if (target) event.target = keepStart(target, LIMITS.targetChars);
    if (this.#add(event) && input !== undefined) event.input = this.#fitInput(event, input);
    this.#onStep?.(event);
    return event;
  }

  /** `endedAt` is the host's own time, in milliseconds or ISO 8601, where its word arrives later than that. */
  finish(event: ToolEvent, status: ToolEvent['status'], output: string, endedAt?: unknown): void {
    event.status = status;
    event[ENDED_AT] = readTime(endedAt) ?? Date.now();
    if (output) event.output = this.#fit(event, output, LIMITS.eventChars, keepEnds);
    const lost = output.length - (event.output?.length ?? 0);
    if (lost > 0) event.outputCut = (event.outputCut ?? 0) + lost;
    this.#onStep?.(event);
    if (this.hasLoadedSkill) return;
    const { names, isLoaded } = findSkills(event, (path) =>
      this.#harness.includes(path.replace(`${this.#sandbox}/`, '')),
    );
    this.hasLoadedSkill = isLoaded && names.length > 0;
  }

  markRunning(id: unknown, call: ToolEvent): void {
    call.unended = true;
    this.running.set(id, call);
  }

  /** Gives a call of `running` the status of its command, once the host tells it. */
  finishRunning(id: unknown, exitCode: number | undefined, endedAt?: unknown): void {
    const call = this.running.get(id);
    if (!call || exitCode === undefined) return;
    this.running.delete(id);
    delete call.unended;
    this.finish(call, exitCode === 0 ? 'ok' : 'error', '', endedAt);
    this.markOverlap(call);
  }

  /** Records that a command has ended only now, after any calls that began since. */
  markOverlap(call: ToolEvent): void {
    const overlapMs = (this.#latest.get(call.subagent) ?? 0) - (call.atMs ?? 0);
    if (overlapMs > 0) call.overlapMs = overlapMs;
  }

  /** Records a skill that the host loaded with no call from the model. */
  loadSkill(skill: string, how: string, origin: Origin): void {
    this.finish(this.call('Skill', { skill }, origin), 'ok', how);
  }

  markCompacted(origin: Origin): void {
    this.notice('info', COMPACTED, origin);
  }

  /** Records that events are missing, and why. */
  markMissing(reason: string): void {
    this.#gaps.set(reason, { type: 'notice', level: 'warning', text: reason });
  }

  /** Records that events are missing because the agent did more than fits. */
  markOverflow(): void {
    const text = 'The transcript reached a size limit, and events were left out.';
    this.#gaps.set(text, { type: 'notice', level: 'warning', text, overflow: true });
  }

  /** Records a line of the host's that could not be read. */
  markLost(isTooLarge: boolean): void {
    if (isTooLarge) this.markOverflow();
    else this.markMissing('An event was cut short.');
  }

  build(): Transcript {
    return { events: [...this.#events, ...this.#gaps.values()], complete: this.#gaps.size === 0 };
  }

  #addText(event: Exclude<TranscriptEvent, ToolEvent>, text: string): void {
    if (this.#add(event)) event.text = this.#fit(event, text);
    this.#onStep?.(event);
  }

  #add(event: TranscriptEvent): boolean {
    this.#size.add(measure(event) + EVENT_BYTES);
    if (this.#size.exceeds(LIMITS.transcriptBytes)) {
      this.markOverflow();
      return false;
    }
    this.#events.push(event);
    return true;
  }

  #fit(event: TranscriptEvent, text: string, length: number = LIMITS.eventChars, keep = keepStart): string {
    // A slice would keep the whole of a huge text in memory.
    let kept = text.length > length ? Buffer.from(keep(text, length)).toString() : text;
    if (!this.#size.tryText(kept, TEXT_BYTES)) kept = '';
    if (kept.length < text.length) event.cut = (event.cut ?? 0) + text.length - kept.length;
    return kept;
  }

  /** An input keeps its shape if it can, with its long texts cut. */
  #fitInput(event: ToolEvent, input: unknown): unknown {
    const json = stringify(input);
    if (json && json.length <= LIMITS.eventChars && this.#size.tryBytes(Buffer.byteLength(json), TEXT_BYTES))
      return input;
    const entries = typeof input === 'object' && input !== null ? Object.entries(input) : [];
    if (entries.length === 0 || entries.length > 16 || entries.some(([key]) => key.length > NAME_CHARS)) {
      return this.#fit(event, json);
    }
    this.#size.add(measure(entries.map(([key]) => key)));
    const share = Math.floor(LIMITS.eventChars / entries.length);
    return Object.fromEntries(
      entries.map(([key, value]) => [
        key,
        this.#fit(event, typeof value === 'string' ? value : stringify(value), share),
      ]),
    );
  }
}

export function readTime(time: unknown): number | undefined {
  return new Date(time as string | number).getTime() || undefined;
}

/** Empty for a value that is nested too deeply to be written. */
function stringify(value: unknown): string {
  return ignoreFailure(() => JSON.stringify(value)) ?? '';
}
