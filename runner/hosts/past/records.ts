import { closeSync, openSync, readFileSync, readSync, statSync } from 'node:fs';
import { zstdDecompressSync } from 'node:zlib';
import { asFields, type Fields, parseJson } from '../../common/json.ts';
import { LIMITS } from '../../common/limits.ts';
import { splitLines } from '../../process/output.ts';

/** Most logs are opened only for their first lines. */
const CHUNK_BYTES = { first: 8 * 1024, later: 64 * 1024 };

/** A line that could not be read. */
export type Lost = 'broken' | 'too-large';

/**
 * The records of a file of JSON lines, or the one of a JSON document. A last line without its end is still being written,
 * or was cut off, and is passed over.
 */
export function* readRecords(file: string): Generator<Fields | Lost> {
  const waiting: [line: string, cut: boolean][] = [];
  const lines = splitLines(LIMITS.lineBytes, (line, cut) => waiting.push([line, cut]));
  let isFirst = true;
  for (const chunk of readChunks(file)) {
    lines.write(chunk);
    for (const [line, cut] of waiting.splice(0)) {
      const text = line.trim();
      if (isFirst && text === '{') return yield readDocument(file);
      isFirst &&= text === '';
      if (text) yield cut ? 'too-large' : (asFields(parseJson(text)) ?? 'broken');
    }
  }
  lines.end();
  const last = asFields(parseJson(waiting[0]?.[0].trim() ?? ''));
  if (last) yield last;
}

function readDocument(file: string): Fields | Lost {
  if (statSync(file).size > LIMITS.sessionBytes) return 'too-large';
  return asFields(parseJson(readFileSync(file, 'utf8').trim())) ?? 'broken';
}

function* readChunks(file: string): Generator<Buffer> {
  if (file.endsWith('.zst'))
    return yield zstdDecompressSync(readFileSync(file), { maxOutputLength: LIMITS.sessionBytes });
  const descriptor = openSync(file, 'r');
  try {
    for (let bytes = CHUNK_BYTES.first; ; bytes = CHUNK_BYTES.later) {
      const chunk = Buffer.allocUnsafe(bytes);
      const length = readSync(descriptor, chunk);
      if (length === 0) return;
      yield chunk.subarray(0, length);
    }
  } finally {
    closeSync(descriptor);
  }
}
