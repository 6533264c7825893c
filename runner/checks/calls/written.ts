import { posix } from 'node:path';
import type { ShellCommand } from '../../common/shell/commands.ts';
import { findWrites } from '../../common/shell/writes.ts';
import { readText, type ToolEvent, type TranscriptEvent } from '../../schema/transcript.ts';
import type { CheckContext } from '../context.ts';
import { listInput, splitTarget } from './target.ts';

/**
 * What the agent had put into a file of this name before one command of the last of `events`. It is undefined if no call
 * tells, or a program wrote the file.
 */
export function findWritten(
  path: string,
  events: TranscriptEvent[],
  part: number,
  scrub: CheckContext['scrub'],
): string | undefined {
  const isMeant = (other: string): boolean => posix.basename(other) === posix.basename(path);
  let text: string | undefined;
  for (const call of events) {
    if (call.type !== 'tool') continue;
    const pieces = splitTarget(call, scrub).pieces.slice(0, call === events.at(-1) ? part : undefined);
    if (
      ['write', 'edit'].includes(call.tool) &&
      call.status === 'ok' &&
      pieces.some(({ forms }) => forms.some(isMeant))
    )
      text = applyEdit(call, text ?? '', scrub);
    for (const { command } of call.status === 'denied' && call !== events.at(-1) ? [] : pieces) {
      if (!command || !findWrites(command).paths.some(isMeant)) continue;
      text = isAppend(command) ? `${text ?? ''}\n${readPrinted(command) ?? ''}` : readPrinted(command);
    }
  }
  return text;
}

/** The text that a command passes on, if it holds that itself. */
export function readPrinted({ fed, words: [program = '', ...rest] }: ShellCommand): string | undefined {
  return fed ?? (/^(echo|printf)$/.test(program) ? rest.join(' ') : undefined);
}

export function isAppend({ text }: ShellCommand): boolean {
  return /^[^\n]*>>|^tee -a/.test(text);
}

function applyEdit(call: ToolEvent, text: string, scrub: CheckContext['scrub']): string {
  const read = (...keys: string[]): string | undefined => readText(call.input, keys);
  const [whole, old] = [read('content', 'file_text'), read('old_string', 'oldString', 'old_str')];
  if (whole) return scrub(whole);
  if (old) return text.replace(scrub(old), () => scrub(read('new_string', 'newString', 'new_str') ?? ''));
  const patch = listInput(call, scrub).slice(1).join('\n');
  const [added, removed]: string[][] = [/(?<=^\+).*/gm, /(?<=^-).*/gm].map((sign) => patch.match(sign) ?? []);
  return [...(text ? text.split('\n') : []).filter((line) => !removed?.includes(line)), ...(added ?? [])].join('\n');
}
