import { z } from 'zod';
import { asFields, parseJson } from '../../common/json.ts';
import { LIMITS } from '../../common/limits.ts';
import { inspect } from '../../disk/disk.ts';
import { readStartOrNothing } from '../../process/open-file.ts';
import type { Note, Usage } from '../../schema/trial.ts';
import type { Turn } from '../host.ts';
import { Recorder } from './transcript.ts';
import { addUsage, NO_USAGE } from './usage.ts';

const count = z.number().min(0).optional();
const origin = { atMs: count, subagent: z.string().optional() };

/** The stored form, with defaults for all that a short script would leave out. */
const lineSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('usage'), input: count, output: count, cacheRead: count, cacheWrite: count, cost: count }),
  z.object({
    type: z.literal('message'),
    role: z.enum(['user', 'assistant']).default('assistant'),
    text: z.string(),
    ...origin,
  }),
  z.object({ type: z.literal('reasoning'), text: z.string(), ...origin }),
  z.object({
    type: z.literal('notice'),
    level: z.enum(['info', 'warning', 'error']).default('info'),
    text: z.string(),
    ...origin,
  }),
  z
    .object({
      type: z.literal('tool'),
      tool: z.string().min(1).optional(),
      name: z.string().min(1).optional(),
      target: z.string().optional(),
      input: z.unknown().optional(),
      output: z.string().optional(),
      status: z.enum(['ok', 'error', 'denied', 'unfinished']).default('ok'),
      ...origin,
    })
    .refine(({ tool, name }) => tool ?? name, { path: ['tool'], message: 'it is missing' }),
]);

/** Reads the file in which a command host tells what it does, as the file grows. */
export class ReportedEvents {
  readonly recorder: Recorder;
  readonly warnings: Note[] = [];
  usage?: Usage;
  cost?: number;
  /** One for each line of usage. */
  calls = 0;
  readonly #file: string;
  readonly #prompt: string;
  #offset = 0;
  #lines = 0;
  #events = 0;

  constructor(file: string, request: Turn) {
    this.#file = file;
    this.#prompt = request.prompt;
    this.recorder = new Recorder(request);
  }

  /** Until the host has ended, a last line without its line break may be half written. */
  read(hasEnded = false): void {
    const size = inspect(this.#file)?.size ?? 0;
    if (size > LIMITS.transcriptBytes) this.recorder.markOverflow();
    if (Math.min(size, LIMITS.transcriptBytes) <= this.#offset) return;
    const fresh = readStartOrNothing(this.#file, LIMITS.transcriptBytes).subarray(this.#offset);
    const whole = hasEnded ? fresh : fresh.subarray(0, fresh.lastIndexOf('\n') + 1);
    this.#offset += whole.length;
    for (const line of new TextDecoder().decode(whole).match(/[^\n]*\n|[^\n]+/g) ?? []) this.#add(line, ++this.#lines);
  }

  /** A host that tells only its usage has said nothing of its calls. An empty file says that it made none. */
  get isUntold(): boolean {
    return this.#events === 0 && (this.calls > 0 || !inspect(this.#file));
  }

  #add(line: string, number: number): void {
    if (!line.trim()) return;
    const { data, error } = lineSchema.safeParse(dropNullFields(parseJson(line)));
    if (data?.type === 'usage') {
      const { input = 0, output = 0, cacheRead = 0, cacheWrite = 0, cost } = data;
      this.usage = addUsage(this.usage ?? NO_USAGE, { input, output, cacheRead, cacheWrite });
      if (cost !== undefined) this.cost = (this.cost ?? 0) + cost;
      this.calls++;
      return;
    }
    this.#events++;
    if (!data) {
      const key = error.issues[0]?.path[0];
      const message = `Line ${number} of TRIALBOOK_TRANSCRIPT ${key ? `has no valid "${String(key)}"` : 'is not a JSON object'}. Write one event on each line.`;
      if (this.warnings.length === 0) this.warnings.push({ code: 'invalid-transcript', message });
      this.recorder.markMissing('The host wrote an event that could not be read.');
      return;
    }
    const { atMs, subagent } = data;
    if (data.type === 'notice') this.recorder.notice(data.level, data.text, { atMs, subagent });
    else if (data.type === 'reasoning') this.recorder.think(data.text, { atMs, subagent });
    else if (data.type === 'tool') {
      const input =
        data.input ?? ((data.target?.length ?? 0) >= LIMITS.targetChars ? { target: data.target } : undefined);
      const event = this.recorder.call(data.name ?? data.tool ?? '', input, { atMs, subagent }, data);
      this.recorder.finish(event, data.status, data.output ?? '');
    } else if (data.role !== 'user' || data.text.trim() !== this.#prompt.trim())
      this.recorder.say(data.role, data.text, { atMs, subagent });
  }
}

/** A script often writes null for what it does not know. */
function dropNullFields(value: unknown): unknown {
  const fields = asFields(value);
  return fields ? Object.fromEntries(Object.entries(fields).filter(([, field]) => field !== null)) : value;
}
