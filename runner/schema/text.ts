export type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be';

/** Turns a file as people save it (UTF-8 or UTF-16, a BOM, CRLF) into text with LF line ends. */
export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder(detectEncoding(bytes)).decode(bytes).replaceAll('\r\n', '\n');
}

export function detectEncoding(bytes: Uint8Array): Encoding {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return 'utf-16le';
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return 'utf-16be';
  return 'utf-8';
}

/** Git's rule, a NUL near the start, except that UTF-16 is text. */
export function isBinary(bytes: Uint8Array): boolean {
  return detectEncoding(bytes) === 'utf-8' && bytes.subarray(0, 8000).includes(0);
}

/** Shortens text to `length` characters, marking the cut. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).toWellFormed()}…`;
}

/** Orders strings by code unit, as Atlante does, whatever the locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}
