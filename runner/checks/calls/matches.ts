import type { ShellCommand } from '../../common/shell/commands.ts';
import type { Range } from '../match.ts';
import { findRanges, pickMatching } from '../search.ts';
import { readHead } from './messages.ts';
import { type Searched, spellCall } from './spellings.ts';
import type { Piece } from './target.ts';

/** A pattern that starts at a command, and asks what follows it. */
const JOINED = /^\^.*(&&|;|\\\|)/;
const CHAIN_CHARS = 2000;

/** A pattern that asks what a whole command lacks, as against what follows some word in it. */
const ABSENCE = /^\^.*\(\?!|\(\?!\.\*/;

/** A pattern that asks about a line's length, or about its end and no word, which the later lines of a message must not affect. */
const OF_LINE = /(?<!\\)\.\{|\[\^[^\]]*\]\{|^(?!.*\.[*+].*[A-Za-z]{3}).*\$/;

/** Positions among a call's pieces. */
interface Picked {
  parts: number[];
  /** Its message would decide, and is not known. */
  isUnread: boolean;
}

export function asksAbsence(pattern = ''): boolean {
  return ABSENCE.test(pattern);
}

/** For each call, those of its pieces that a check's `matches` picks. */
export async function matchPieces(pattern: string, flags: string | undefined, given: Searched[]): Promise<Picked[]> {
  const joinsLines = !OF_LINE.test(pattern);
  const calls = given.map((call) => spellCall(call, joinsLines));
  const find = (text: string): Promise<Range[]> => findRanges({ pattern, regex: true, flags }, text);
  const texts = calls.flatMap((call) => call.texts);
  const matched = await pickMatching(pattern, flags, texts);
  const isAbsence = asksAbsence(pattern);
  const near = isAbsence ? await pickMatching(dropAbsences(pattern), flags, texts) : matched;
  const head = calls.some(({ unfed }) => unfed.length > 0) ? readHead(pattern) : undefined;
  const headed = head ? await pickMatching(head, flags, texts) : undefined;
  const found: Picked[] = [];
  for (const { whole, pieces, spellings, unfed } of calls) {
    const asked = spellings.map((some) => some.filter((text) => near.has(text)));
    // What one spelling of a command has, the command does not lack. For a script, only its own commands can tell.
    const parts = asked.flatMap((some, part) => {
      const inner = asked.slice(part + 1, part + 1 + (pieces[part]?.command?.inner ?? 0));
      const isLeftToInner = isAbsence && inner.flat().length > 0;
      return some.length > 0 && !isLeftToInner && some.every((text) => matched.has(text)) ? part : [];
    });
    if (whole !== '' && asked.every(({ length }) => length === 0)) {
      for (const [, end] of matched.has(whole) ? await findSpans(whole, pieces, find) : [])
        parts.push(pieces.findIndex((piece) => piece.end >= end || piece === pieces.at(-1)));
      if (parts.length === 0 && JOINED.test(pattern)) parts.push(...(await findChains(whole, pieces, find)));
    }
    // A word that was found needs no more of the message, and one that was not might be in it.
    const unread = unfed.filter(
      (part) =>
        head?.includes(pieces[part]?.command?.words[1] ?? '') &&
        parts.includes(part) === isAbsence &&
        spellings[part]?.some((text) => headed?.has(text)),
    );
    found.push({ parts: parts.filter((part) => !unread.includes(part)), isUnread: unread.length > 0 });
  }
  return found;
}

/** The pattern with each negative lookahead made one that always holds. */
function dropAbsences(pattern: string): string {
  return pattern.replaceAll('(?!', '(?=|');
}

/**
 * A pattern may span commands, if it asks about what joins them or about a later one's name. One that still matches
 * without those has only run on, as `^git push.* main` does into `; gh pr create --base main`.
 */
async function findSpans(whole: string, pieces: Piece[], find: (text: string) => Promise<Range[]>): Promise<Range[]> {
  const spans = await find(whole);
  const crossed = pieces
    .flatMap(({ command }) => command?.name ?? [])
    .filter(({ pos }) => spans.some(([start, end]) => start < pos && pos < end));
  if (crossed.length === 0) return spans;
  return (await find(maskJoints(whole, crossed))).length > 0 ? [] : spans;
}

/** The commands from which such a span starts, other than at the start of the call. */
async function findChains(whole: string, pieces: Piece[], find: (text: string) => Promise<Range[]>): Promise<number[]> {
  const masked = maskJoints(
    whole,
    pieces.flatMap(({ command }) => command?.name ?? []),
  );
  const parts: number[] = [];
  for (const [part, { forms, end }] of pieces.entries()) {
    const matches = async (text: string): Promise<boolean> =>
      (await find(`${forms.at(-1)}${text.slice(end, end + CHAIN_CHARS)}`)).length > 0;
    if ((await matches(whole)) && !(await matches(masked))) parts.push(part);
  }
  return parts;
}

function maskJoints(whole: string, names: ShellCommand['name'][]): string {
  return names.reduce(
    (text, { pos, end }) => text.slice(0, pos) + '\0'.repeat(end - pos) + text.slice(end),
    whole.replace(/[;&|]/g, '\0'),
  );
}
