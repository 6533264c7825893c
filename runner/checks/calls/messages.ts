import { succeeds } from '../../common/failures.ts';
import type { ShellCommand } from '../../common/shell/commands.ts';
import { type FileReader, readPrinted } from './written.ts';

const TAKES_PROSE = /^(git|gh)$/;
const TAKES_MESSAGE = /^(-[a-z]*[mbt]|--(message|body|title|notes))$/;
const HOLDS_MESSAGE = /^--(message|body|title|notes)=/;
/** In words that NUL joins. */
const NAMES_FILE = /\0(?:-[a-z]*F\0?|--(?:body-|notes-)?file[=\0])([^\0]+)|\$\((?:cat|<) ?"?([^\s")<]+)"?\)/;

/** As long as a hyphen, so that places in the text stay. */
const OTHER_HYPHEN = '\u2011';

/** What a command of git or gh gives as prose, such as a commit's message or a pull request's body. */
export function listMessages({ words, fed }: ShellCommand): string[] {
  if (!TAKES_PROSE.test(words[0] ?? '')) return [];
  const given = words.filter((word, at) => HOLDS_MESSAGE.test(word) || TAKES_MESSAGE.test(words[at - 1] ?? ''));
  return [...given.map((word) => word.replace(HOLDS_MESSAGE, '')), ...(fed ? [fed] : [])];
}

/**
 * The command with the text that was written for it, through a file, or in its own call through a pipe or a variable. It is
 * undefined if the calls do not tell that text.
 */
export function feedMessage(
  command: ShellCommand,
  earlier: (ShellCommand | undefined)[],
  read: FileReader,
): ShellCommand | undefined {
  const { words, fed, input } = command;
  if (fed || !TAKES_PROSE.test(words[0] ?? '') || !/^(commit|tag|merge|pr|issue|release)$/.test(words[1] ?? ''))
    return command;
  const [, named, printed] = NAMES_FILE.exec(words.join('\0')) ?? [];
  const file = named === '-' ? (input ?? named) : (named ?? printed);
  if (!file && !listMessages(command).some((text) => /^\$\{?\w+\}?$/.test(text))) return command;
  const printers = file ? earlier.slice(-1) : earlier;
  const text = file && file !== '-' ? read(file) : printers.map((one) => readPrinted(one, read)).findLast(Boolean);
  return text === undefined ? undefined : { ...command, fed: text };
}

/** What a pattern asks of a command before it turns to the message, if it has more than options to look for there. */
export function readHead(pattern: string): string | undefined {
  const at = pattern.search(/\.[*+{]|\[\\s\\S\]|\(\?[=!]/);
  const rest = pattern.slice(at).replace(/\\\w|(?<!\w)--?[\w-]+/g, '');
  const head = pattern.slice(0, at);
  return at > 0 && /[\p{L}\d#]/u.test(rest) && succeeds(() => new RegExp(head)) ? head : undefined;
}

/** A spelling of the command in which no word of a message can pass for an option, as `-d` in "run docker compose up -d" would. */
export function maskOptions(text: string, messages: string[]): string {
  const lines = messages.flatMap((message) => message.split('\n')).filter((line) => /\s--?\w|^--?\w.*\s/.test(line));
  return lines.reduce(
    (masked, line) =>
      masked.replace(line, () => line.replace(/(?<!\S)--?(?=\w)/g, ({ length }) => OTHER_HYPHEN.repeat(length))),
    text,
  );
}
