import { readFileSync, statSync } from 'node:fs';
import type { z } from 'zod';
import { codeOf, error, InputError, messageOf, type Place } from '../common/diagnostic.ts';
import { LIMITS } from '../common/limits.ts';
import { clip, decodeText } from '../common/text.ts';
import { formatBytes } from '../common/units.ts';
import { findSyntaxFault, isTooDeep } from '../document/document.ts';

const RESTORE = 'Restore the file from a backup or from version control, or remove its folder.';

/** Reads a stored JSON file that may be damaged, foreign or newer. Its messages hold no path: that is in `at`. */
export function readStored<Schema extends z.ZodType>(
  file: string,
  schema: Schema,
  version: number,
  remedy = RESTORE,
): z.output<Schema> {
  const refuse = (message: string, at: Omit<Place, 'file'> = {}, next = remedy): never => {
    throw new InputError(error('invalid-report', message, { at: { file, ...at }, next }));
  };
  let text = '';
  let value: unknown;
  try {
    text = readText(file);
    value = JSON.parse(text);
  } catch (thrown) {
    if (!(thrown instanceof SyntaxError)) refuse(`The file cannot be read: ${codeOf(thrown) ?? messageOf(thrown)}`);
    // The engine's message quotes the text around the fault, which may be a secret.
    const position = /at position (\d+)/.exec(messageOf(thrown))?.[1];
    const ended = /end of JSON/.test(messageOf(thrown)) || Number(position) >= text.trimEnd().length;
    const at = ended || position ? locate(text, Number(position ?? text.length)) : findSyntaxFault(text);
    refuse(`The file is not valid JSON${ended ? ': it ends too early' : ''}`, at);
  }
  if (isTooDeep(value)) refuse(`The file is nested more than ${2 * LIMITS.documentDepth} levels deep`);
  const written = (value as { formatVersion?: unknown } | null)?.formatVersion;
  if (typeof written === 'number' && written > version) {
    refuse(`The file has format ${written}, and this Trialbook reads up to ${version}`, {}, 'Upgrade Trialbook.');
  }
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const pointer = clip(issue?.path.map((key) => `/${String(key)}`).join('') ?? '', 200);
  return refuse(`The file is malformed at ${pointer || 'its root'}: ${clip(issue?.message ?? '', 200)}`, { pointer });
}

function readText(file: string): string {
  const stats = statSync(file);
  if (!stats.isFile()) throw new Error('it is not a regular file');
  if (stats.size > LIMITS.reportBytes) throw new Error(`it is larger than ${formatBytes(LIMITS.reportBytes)}`);
  return decodeText(readFileSync(file));
}

function locate(text: string, offset: number): { line: number; column: number } {
  const lines = text.slice(0, offset).split('\n');
  return { line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
}
