import type { ShellCommand } from '../../common/shell/commands.ts';
import { feedMessage, listMessages, maskOptions } from './messages.ts';
import type { Piece, Target } from './target.ts';
import type { FileReader } from './written.ts';

const NEAR_COMMANDS = 10;

/** `input` gives what stands for a target that the call lacks. */
export interface Searched extends Target {
  input(): string[];
  /** The files as they were before one of its commands. */
  trace(part: number): FileReader;
}

/** A call as `matches` sees it. */
interface Spelt extends Target {
  joinsLines: boolean;
  /** Those of each piece. */
  spellings: string[][];
  /** All of them, and the whole. */
  texts: string[];
  /** The pieces whose message no call shows. */
  unfed: number[];
}

/** Each of a trial's checks asks about the same calls. */
const known = new WeakMap<Piece[], Spelt>();

export function spellCall(call: Searched, joinsLines: boolean): Spelt {
  const { pieces, input, trace } = call;
  const earlier = known.get(pieces);
  if (earlier?.joinsLines === joinsLines) return earlier;
  const unfed: number[] = [];
  const spellings = pieces.map(({ forms, command }, part) => {
    if (!command) return forms[0] === '' ? input() : forms;
    const near = pieces.slice(Math.max(0, part - NEAR_COMMANDS), part).map((piece) => piece.command);
    const fed = feedMessage(command, near, (path) => trace(part)(path));
    if (!fed) unfed.push(part);
    return [...new Set(listSpellings(fed ?? command, joinsLines))];
  });
  const whole = maskMessages(call);
  const spelt = { whole, pieces, joinsLines, spellings, texts: [whole, ...spellings.flat()], unfed };
  known.set(pieces, spelt);
  return spelt;
}

/**
 * `.` stops at a line break, so one spelling has only the first line of each word, and another a whole message on one line.
 * Options before a subcommand may as well follow it, except with git.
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
