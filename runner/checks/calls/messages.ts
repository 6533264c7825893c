import type { ShellCommand } from '../../common/shell/commands.ts';

const TAKES_PROSE = /^(git|gh)$/;
const TAKES_MESSAGE = /^(-[a-z]*[mbt]|--(message|body|title|notes))$/;
const HOLDS_MESSAGE = /^--(message|body|title|notes)=/;
const NAMES_FILE = /^(-F|--(body-|notes-)?file(=|$))/;

/** As long as a hyphen, so that places in the text stay. */
const OTHER_HYPHEN = '\u2011';

/** What a command of git or gh gives as prose, such as a commit's message or a pull request's body. */
export function listMessages({ words, fed }: ShellCommand): string[] {
  if (!TAKES_PROSE.test(words[0] ?? '')) return [];
  const given = words.filter((word, at) => HOLDS_MESSAGE.test(word) || TAKES_MESSAGE.test(words[at - 1] ?? ''));
  return [...given.map((word) => word.replace(HOLDS_MESSAGE, '')), ...(fed ? [fed] : [])];
}

/** The command with the text that an earlier one of its call wrote for it, through a pipe, a file or a variable. */
export function feedMessage(command: ShellCommand, earlier: (ShellCommand | undefined)[]): ShellCommand {
  const { words, fed } = command;
  if (fed || !TAKES_PROSE.test(words[0] ?? '')) return command;
  const isElsewhere =
    words.some((word) => NAMES_FILE.test(word)) || listMessages(command).some((text) => /^\$\{?\w+\}?$/.test(text));
  if (!isElsewhere) return command;
  const writer = earlier.findLast((one) => one?.fed || /^(echo|printf)$/.test(one?.words[0] ?? ''));
  return { ...command, fed: writer?.fed ?? writer?.words.slice(1).join(' ') };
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
