import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';

export type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be';

interface DecodeOptions {
  /** Throw a TypeError at bytes that are not text. Without it they become U+FFFD, as suits evidence. */
  strict?: boolean;
  keepLineEnds?: boolean;
}

/** Turns a file as people save it (UTF-8 or UTF-16, a BOM, CRLF) into text with LF line ends. */
export function decodeText(bytes: Uint8Array, { strict, keepLineEnds }: DecodeOptions = {}): string {
  const text = new TextDecoder(detectEncoding(bytes), { fatal: strict }).decode(bytes);
  return keepLineEnds ? text : text.replaceAll('\r\n', '\n');
}

/** As in Markdown and YAML, where a carriage return alone also ends a line. */
export function unifyLineEnds(text: string): string {
  return text.replace(/\r\n?/g, '\n');
}

export function detectEncoding(bytes: Uint8Array): Encoding {
  return getBOMEncoding(bytes) ?? 'utf-8';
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

export function capitalize(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function estimateTokens(text: string): number {
  return Math.ceil(text.length / 4);
}
