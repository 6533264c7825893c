import { basename } from 'node:path';
import type { ShellCommand } from '../../common/shell/commands.ts';
import { findWrites } from '../../common/shell/writes.ts';
import { readText, type ToolEvent, type TranscriptEvent } from '../../schema/transcript.ts';
import type { CheckContext } from '../context.ts';
import { listInput, type Piece, splitTarget } from './target.ts';

/** A file's text, where the calls tell all of it. */
export type FileReader = (path: string) => string | undefined;

/** What the agent had put into files before one command of the last of `events`. A file goes by its name alone. */
export function traceFiles(events: TranscriptEvent[], part: number, scrub: CheckContext['scrub']): FileReader {
  const texts = new Map<string, string | undefined>();
  const read: FileReader = (path) => texts.get(basename(path));
  for (const call of events) {
    if (call.type !== 'tool' || (call.status === 'denied' && call !== events.at(-1))) continue;
    const pieces = splitTarget(call, scrub).pieces.slice(0, call === events.at(-1) ? part : undefined);
    const isEdit = ['write', 'edit'].includes(call.tool) && call.status === 'ok';
    for (const [at, { command, forms }] of pieces.entries()) {
      for (const path of isEdit ? forms.slice(0, 1) : command ? findWrites(command).paths : []) {
        const kept = command && isAppend(command) && texts.has(basename(path)) ? [read(path)] : [];
        const text = command ? joinKnown([...kept, readWritten(pieces, at, read)]) : applyEdit(call, read(path), scrub);
        texts.set(basename(path), text);
      }
    }
  }
  return read;
}

/** The text that a command prints, if it only passes on its own words or known files. */
export function readPrinted(command: ShellCommand | undefined, read: FileReader): string | undefined {
  const { fed, input, words: [program = '', ...rest] = [] } = command ?? {};
  if (/^(echo|printf)$/.test(program)) return rest.join(' ');
  if (!/^(cat|tee|read)$/.test(program)) return undefined;
  return fed ?? joinKnown((input ? [input] : program === 'cat' ? rest : []).map(read));
}

function readWritten(pieces: Piece[], at: number, read: FileReader): string | undefined {
  const { words = [], grouped = 1, fed } = pieces[at]?.command ?? {};
  if (/^(mv|cp)$/.test(words[0] ?? '')) return read(words.at(-2) ?? '');
  const from = words[0] === 'tee' && !fed ? at - 1 : at;
  return joinKnown(pieces.slice(from, from + grouped).map(({ command }) => readPrinted(command, read)));
}

function joinKnown(texts: (string | undefined)[]): string | undefined {
  return texts.length === 0 || texts.includes(undefined) ? undefined : texts.join('\n');
}

export function isAppend({ text }: ShellCommand): boolean {
  return /^[^\n]*>>|^tee -a/.test(text);
}

function applyEdit(call: ToolEvent, text: string | undefined, scrub: CheckContext['scrub']): string | undefined {
  const read = (...keys: string[]): string | undefined => readText(call.input, keys);
  const [whole, old] = [read('content', 'file_text'), read('old_string', 'oldString', 'old_str')];
  if (whole) return scrub(whole);
  if (old) return text?.replace(scrub(old), () => scrub(read('new_string', 'newString', 'new_str') ?? ''));
  const patch = listInput(call, scrub).slice(1).join('\n');
  const [added = [], removed = []]: string[][] = [/(?<=^\+).*/gm, /(?<=^-).*/gm].map((sign) => patch.match(sign) ?? []);
  const kept = patch.includes('*** Add File') ? [] : text?.split('\n').filter((line) => !removed.includes(line));
  return kept && [...kept, ...added].join('\n');
}
