import type { ShellCommand } from '../../common/shell/commands.ts';
import type { Range } from '../match.ts';
import { findRanges, pickMatching } from '../search.ts';
import { feedMessage, listMessages, maskOptions, readHead } from './messages.ts';
import type { Piece, Target } from './target.ts';
import type { FileReader } from './written.ts';

/** A pattern that starts at a command, and asks what follows it. */
const JOINED = /^\^.*(&&|;|\\\|)/;
const CHAIN_CHARS = 2000;
const NEAR_COMMANDS = 10;

/** A pattern that asks what a whole command lacks, as against what follows some word in it. */
const ABSENCE = /^\^.*\(\?!|\(\?!\.\*/;

/** A pattern that asks about a line's length, or about its end and no word, which the later lines of a message must not affect. */
const OF_LINE = /(?<!\\)\.\{|\[\^[^\]]*\]\{|^(?!.*\.[*+].*[A-Za-z]{3}).*\$/;

/** `input` gives what stands for a target that the call lacks. */
interface Searched extends Target {
  input(): string[];
  /** The files as they were before one of its commands. */
  trace(part: number): FileReader;
}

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
  const calls = given.map((call) => ({ ...call, whole: maskMessages(call) }));
  const find = (text: string): Promise<Range[]> => findRanges({ pattern, regex: true, flags }, text);
  const joinsLines = !OF_LINE.test(pattern);
  const unfed = new Set<ShellCommand | undefined>();
  const spellings = calls.map(({ pieces, input, trace }) =>
    pieces.map(({ forms, command }, part) => {
      if (!command) return forms[0] === '' ? input() : forms;
      const earlier = pieces.slice(Math.max(0, part - NEAR_COMMANDS), part).map((piece) => piece.command);
      const fed = feedMessage(command, earlier, (path) => trace(part)(path));
      if (!fed) unfed.add(command);
      return listSpellings(fed ?? command, joinsLines);
    }),
  );
  const texts = [...calls.map(({ whole }) => whole), ...spellings.flat(2)];
  const matched = await pickMatching(pattern, flags, texts);
  const isAbsence = asksAbsence(pattern);
  const near = isAbsence ? await pickMatching(dropAbsences(pattern), flags, texts) : matched;
  const head = unfed.size > 0 ? readHead(pattern) : undefined;
  const headed = head ? await pickMatching(head, flags, spellings.flat(2)) : undefined;
  const found: Picked[] = [];
  for (const [at, { whole, pieces }] of calls.entries()) {
    const asked = (spellings[at] ?? []).map((some) => some.filter((text) => near.has(text)));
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
    const unread = [...pieces.keys()].filter(
      (part) =>
        unfed.has(pieces[part]?.command) &&
        head?.includes(pieces[part]?.command?.words[1] ?? '') &&
        parts.includes(part) === isAbsence &&
        spellings[at]?.[part]?.some((text) => headed?.has(text)),
    );
    found.push({ parts: parts.filter((part) => !unread.includes(part)), isUnread: unread.length > 0 });
  }
  return found;
}

/**
 * What `matches` is tested against. `.` stops at a line break, so one has only the first line of each word, and another a whole
 * message on one line. Options before a subcommand may as well follow it, except with git.
 */
function listSpellings(command: ShellCommand, joinsLines: boolean): string[] {
  const { forms, text, words, argv, fed = '' } = command;
  const early = words[0] === 'git' ? [] : argv.slice(1, argv.length - words.length + 2);
  const options = early.toSpliced(early.lastIndexOf(words[1] ?? ''), 1);
  const messages = listMessages(command);
  const spellings = [...forms, text, [...words.map((word) => word.split('\n', 1)[0]), ...options].join(' ')];
  const joined =
    joinsLines && messages.length > 0 ? [maskOptions([...words, ...options, fed].join(' ').trim(), messages)] : [];
  return [...spellings.map((one) => maskOptions(one, messages)), ...joined.map((one) => one.replaceAll('\n', ' '))];
}

function maskMessages({ whole, pieces }: Target): string {
  return pieces.reduce((masked, { command }) => {
    const text = command && maskOptions(command.text, listMessages(command));
    return text && text !== command.text ? masked.replace(command.text, () => text) : masked;
  }, whole);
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
