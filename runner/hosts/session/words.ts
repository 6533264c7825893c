import { stripVTControlCharacters } from 'node:util';

/** No credential is longer than this, so a longer word may be split. */
const LONGEST_SECRET = 8192;

/** The start of a text, ending between words: redaction would not recognise half of a secret. */
export function keepStart(text: string, length: number): string {
  if (text.length <= length) return text;
  const from = Math.max(0, length - LONGEST_SECRET);
  for (let at = length; at >= from; at--) if (isBreak(text[at])) return text.slice(0, at);
  return from === 0 ? '' : text.slice(0, length).toWellFormed();
}

/** The start and the end of what a program printed, since its summary comes last. */
export function keepEnds(output: string, length: number): string {
  const half = Math.floor(length / 2) - 2;
  const start = keepStart(output, half);
  return `${start}\n${lastWords(output.slice(start.length), half)}`;
}

/** The last of what a program printed, without colour, beginning between words. */
export function lastWords(output: string, length = 2000): string {
  const text = stripVTControlCharacters(output).trim();
  if (text.length <= length) return text;
  let at = text.length - length;
  while (at < text.length && !isBreak(text[at])) at++;
  return `…${text.slice(at)}`;
}

/** Without the frames of Node's stack traces and npm's notes on old packages, which would crowd out the cause. */
export function dropNoise(output: string): string {
  return output.replace(/^((npm \S+)? +at .*:\d+:\d+\)?( \{)?|npm warn deprecated .*)\n/gim, '').trim();
}

function isBreak(character = ''): boolean {
  return /[\s"'`]/.test(character);
}
