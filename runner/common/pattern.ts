import { messageOf } from './diagnostic.ts';

/** Why a value cannot mean what its author meant, and what to write instead. */
export interface Typo {
  message: string;
  next?: string;
}

/** One escape, with its operand. */
const ESCAPE = /\\(?:[pPu]\{[^}]*\}|x[\dA-Fa-f]{2}|u[\dA-Fa-f]{4}|c[A-Za-z]|k<|.)/gsu;
const CLASS = /\[[^\]]*\]/g;
const POSIX_CLASS = /\[:\^?(alnum|alpha|ascii|blank|cntrl|digit|graph|lower|print|punct|space|upper|word|xdigit):\]/;
const JOINED_EMOJI = /\p{Extended_Pictographic}(\ufe0f|\p{Emoji_Modifier}|\u200d.)+|\p{Regional_Indicator}{2}/u;

const SPELLINGS: Record<string, string> = {
  '\\A': 'Write ^, or with "multiline" (?<!.).',
  '\\Z': 'Write $, or with "multiline" (?!.).',
  '\\z': 'Write $, or with "multiline" (?!.).',
  '\\h': 'Write [ \\\\t].',
  '\\R': 'Write \\\\r?\\\\n.',
  '\\p': 'Write the property in braces, as in \\\\p{L}.',
  '\\x': 'Write a code point as \\\\u{1F680}.',
};

/**
 * Compiles a check's regular expression. Unicode mode refuses habits such as `\-` and `\"`, so it is used only where the
 * pattern would mean something else without it.
 */
export function compilePattern(source: string, flags = ''): RegExp {
  const bare = source.replace(ESCAPE, '_');
  const needsUnicode =
    listEscapes(source).some((sequence) => /^\\[pPu]\{/.test(sequence)) ||
    bare.match(CLASS)?.some((members) => /[\u{10000}-\u{10ffff}]/u.test(members)) ||
    /[\u{10000}-\u{10ffff}]([*+?]|\{\d)/u.test(bare);
  return new RegExp(source, [...new Set(needsUnicode ? `${flags}u` : flags)].join(''));
}

export function escapePattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/** JavaScript reads much of other dialects as plain letters, and a negated check that matches nothing always passes. */
export function findPatternTypo(source: string, isRegex: boolean): Typo | undefined {
  if (source.includes('\b')) {
    const next = `For a word boundary, write \\\\b${isRegex ? '' : ' and set "regex": true'}.`;
    return { message: 'JSON reads \\b, with one backslash, as a backspace', next };
  }
  if (!isRegex) return undefined;
  const escapes = listEscapes(source);
  const foreign = escapes.find((sequence) => /^\\(?![bBdDsSwWfnrtv])[A-Za-z]$/.test(sequence));
  if (foreign) {
    const next = SPELLINGS[foreign] ?? 'Remove the backslash. To find a backslash, write \\\\\\\\.';
    return { message: `JavaScript reads ${foreign} as the plain letter ${foreign[1]}`, next };
  }
  if (escapes.some((sequence) => /^\\p\{Emoji\}$/i.test(sequence))) {
    return { message: '\\p{Emoji} also matches the digits, # and *', next: 'Write \\\\p{Extended_Pictographic}.' };
  }
  const bare = source.replace(ESCAPE, '_');
  const [posix] = POSIX_CLASS.exec(bare) ?? [];
  if (posix) {
    return { message: `JavaScript has no class ${posix}`, next: 'Write \\\\s, \\\\d, \\\\w or a range such as [a-z].' };
  }
  const [joined] = bare.match(CLASS)?.join('').match(JOINED_EMOJI) ?? [];
  if (joined) {
    const message = `${joined} is several characters, and a class matches each of them alone`;
    return { message, next: 'Write the choices as (a|b) in place of [ab].' };
  }
  const [open] = /\{,\d+\}/.exec(bare.replace(CLASS, '_')) ?? [];
  if (open) return { message: `JavaScript reads ${open} as plain text`, next: `Write {0${open.slice(1)}.` };
  try {
    compilePattern(source);
  } catch (thrown) {
    const message = messageOf(thrown);
    if (!message.includes('/u: ')) return { message };
    return {
      message,
      next: 'With \\p{…} or an emoji, put a backslash before each of ^$\\.*+?()[]{}| that you mean literally, and before nothing else.',
    };
  }
  return undefined;
}

function listEscapes(source: string): string[] {
  return source.match(ESCAPE) ?? [];
}
