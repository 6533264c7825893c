import { isUtf8 } from 'node:buffer';
import { collectErrors } from '../common/collect-errors.ts';
import { decodeText, detectEncoding, isBinary } from '../common/text.ts';
import { parseDocument } from '../document/document.ts';
import { toPlain } from '../document/json-node.ts';
import type { FileContent } from '../schema/files.ts';
import { fingerprint, sha256 } from '../schema/fingerprint.ts';

/** Of files as the host receives them. */
export function fingerprintFiles(files: FileContent[]): string {
  return fingerprint(
    Object.fromEntries(files.map((file) => [file.path.normalize(), [sha256(canonicalize(file)), file.executable]])),
  );
}

/**
 * Drops what an editor changes unasked: the encoding, line ends, blanks at the end in Markdown, and JSON's layout.
 * A script counts byte for byte, since a carriage return or a byte order mark keeps it from running.
 */
function canonicalize({ path, content }: FileContent): string | Buffer {
  if (detectEncoding(content) === 'utf-8' && (!isUtf8(content) || isBinary(content))) return content;
  const text = decodeText(content);
  if (/\.(ba|z)?sh$/.test(path) || (text.startsWith('#!') && !path.endsWith('.md'))) return content;
  if (path.endsWith('.md'))
    return text
      .split(/[\r\n]/)
      .map((line) => line.trimEnd())
      .join('\n')
      .trimEnd();
  // The order of keys stays, since it decides between OpenCode's permissions.
  const document = /\.jsonc?$/.test(path) && collectErrors([], () => parseDocument(path, text));
  return document ? JSON.stringify(toPlain(document)) : text;
}
