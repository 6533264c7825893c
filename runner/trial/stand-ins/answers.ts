import { matchesAny } from '../../checks/search.ts';
import { type Fields, fields } from '../../common/json.ts';
import { escapePattern } from '../../common/pattern.ts';
import { clip, decodeText } from '../../common/text.ts';
import { formatCommand } from '../../common/units.ts';
import type { StandIns } from '../../schema/stand-ins.ts';
import type { Note } from '../../schema/trial.ts';

export interface ProgramResult {
  stdout: Buffer;
  stderr: string;
  exit: number;
}

interface Entry {
  matches?: string;
  times?: number;
}

const MOST_NOTES = 10;

/** Code, and the start of an address's query, where a question mark asks nothing. */
const NOT_PROSE = /```[\s\S]*?```|`[^`\n]*`|\?\w+=/g;

/** What one trial's stand-ins answer. It alone knows which entries are used up, so trials share nothing. */
export class Answers {
  readonly #task: StandIns;
  readonly #files: ReadonlyMap<string, Buffer>;
  readonly #used = new Map<Entry, number>();

  constructor(task: StandIns, files: ReadonlyMap<string, Buffer>) {
    this.#task = task;
    this.#files = files;
  }

  /** A call that nothing matches fails as a real one might, and `note` tells the scenario's author. */
  async runProgram([program = '', ...words]: string[]): Promise<ProgramResult & { note?: Note }> {
    const stubs = this.#task.stubs ?? {};
    const stub = await this.#pick(Object.hasOwn(stubs, program) ? stubs[program] : [], words.join(' '));
    if (stub) return { stdout: this.#read(stub.file, stub.stdout), stderr: stub.stderr ?? '', exit: stub.exit ?? 0 };
    const entry = { matches: matchArguments(words), stdout: '…' };
    const note = noteUnmatched(`stubs.${program}`, formatCommand([program, ...words]), entry);
    return { stdout: Buffer.alloc(0), stderr: `${program}: the request failed\n`, exit: 1, note };
  }

  async callTool(
    server: string,
    tool: string,
    input: Fields,
  ): Promise<{ text: string; isError: boolean; note?: Note }> {
    const json = JSON.stringify(input);
    const reply = await this.#pick(this.#task.mcp?.[server]?.[tool]?.replies, json);
    if (!reply) {
      const entry = { matches: `^${escapePattern(json.slice(0, 100))}`, text: '…' };
      return {
        text: 'The request failed.',
        isError: true,
        note: noteUnmatched(`mcp.${server}.${tool}.replies`, json, entry),
      };
    }
    const written = decodeText(
      this.#read(reply.file, reply.text ?? (typeof reply.error === 'string' ? reply.error : '')),
    );
    const text = written.replace(/\{\{\s*input\.([\w.-]+)\s*\}\}/g, (_, path: string) => {
      const value = path
        .split('.')
        .reduce<unknown>((at, key) => (Array.isArray(at) ? at[Number(key)] : fields(at)[key]), input);
      return typeof value === 'string' ? value : (JSON.stringify(value) ?? '');
    });
    return { text, isError: Boolean(reply.error) };
  }

  /** What the user says to these words of the agent's, if anything. */
  async reply(asked: string): Promise<string | undefined> {
    const isQuestion = /[?？]/.test(asked.replace(NOT_PROSE, ''));
    const fitting = this.#task.replies?.filter(({ matches }) => matches || isQuestion);
    return (await this.#pick(fitting, asked, { times: 1, flags: 'i' }))?.text;
  }

  async #pick<One extends Entry>(
    entries: One[] | undefined,
    text: string,
    usual: { times?: number; flags?: string } = {},
  ): Promise<One | undefined> {
    for (const entry of entries ?? []) {
      const { matches, times = usual.times ?? Number.POSITIVE_INFINITY } = entry;
      const isMatch = !matches || (await matchesAny(matches, [text], usual.flags));
      const used = this.#used.get(entry) ?? 0;
      if (!isMatch || used >= times) continue;
      this.#used.set(entry, used + 1);
      return entry;
    }
    return undefined;
  }

  #read(file: string | undefined, text = ''): Buffer {
    return this.#files.get(file ?? '') ?? Buffer.from(text);
  }
}

/** A pattern for calls like this one: its plain words, up to a title, a body or the like. */
export function matchArguments(words: string[]): string {
  const end = words.findIndex((word) => word.length > 80 || /[\s$`]/.test(word));
  return end < 0 ? `^${escapePattern(words.join(' '))}$` : `^${escapePattern(words.slice(0, end).join(' '))}`;
}

/** Each once, and not too many. */
export function pickNotes(notes: (Note | undefined)[]): Note[] {
  return [...new Map(notes.flatMap((note) => (note ? [[note.message, note]] : []))).values()].slice(0, MOST_NOTES);
}

function noteUnmatched(place: string, call: string, entry: object): Note {
  const message = `No entry of task.${place} answered ${clip(call.replace(/\s+/g, ' '), 200)}, so the call failed. To answer it, add: ${JSON.stringify(entry)}`;
  return { code: 'unmatched-call', message };
}
