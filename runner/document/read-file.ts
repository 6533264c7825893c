import { closeSync, constants, fstatSync, openSync, readFileSync } from 'node:fs';
import { codeOf, type Details, error, InputError, messageOf } from '../common/diagnostic.ts';
import { decodeText } from '../common/text.ts';

const CAUSES = new Map([
  ['ENOENT', 'does not exist'],
  ['ENOTDIR', 'does not exist'],
  ['EACCES', 'cannot be read: permission denied'],
  ['ELOOP', 'is a loop of symbolic links'],
]);

/** Reads a file that a user or a pack supplied. A FIFO or a huge file is refused at once, under `code`. */
export function readBoundedFile(file: string, maxBytes: number, code: string, details: Details = {}): Buffer {
  const refuse = (cause: string, next: string): InputError =>
    new InputError(error(code, `${file} ${cause}.`, { at: { file }, next, ...details }));
  let descriptor: number;
  try {
    descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
  } catch (thrown) {
    const cause = CAUSES.get(codeOf(thrown) ?? '') ?? `cannot be read: ${messageOf(thrown)}`;
    throw refuse(cause, 'Check the path and its permissions.');
  }
  try {
    const stats = fstatSync(descriptor);
    if (!stats.isFile()) throw refuse('is not a regular file', 'Replace it with a regular file.');
    if (stats.size > maxBytes) {
      throw refuse(`is larger than the limit of ${Math.ceil(maxBytes / 2 ** 20)} MiB`, 'Make it smaller.');
    }
    return readFileSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Decodes a file that a person typed. One in another encoding is refused, since its accents would be garbled. */
export function decodeTyped(bytes: Uint8Array, file: string): string {
  try {
    return decodeText(bytes, { strict: true });
  } catch {
    const lines = (decodeText(bytes).split('\ufffd', 1)[0] ?? '').split('\n');
    const at = { file, line: lines.length, column: (lines.at(-1) ?? '').length + 1 };
    const message = 'This character is not UTF-8. The file may be saved as Windows-1252 ("ANSI") or Latin-1.';
    throw new InputError(error('invalid-encoding', message, { at, next: 'Save the file as UTF-8.' }));
  }
}
