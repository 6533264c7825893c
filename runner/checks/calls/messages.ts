import type { ShellCommand } from '../../common/shell/commands.ts';

const TAKES_MESSAGE = /^(-[a-z]*[mbt]|--(message|body|title|notes))$/;
const HOLDS_MESSAGE = /^--(message|body|title|notes)=/;

/** As long as a hyphen, so that places in the text stay. */
const OTHER_HYPHEN = '\u2011';

/** What a command of git or gh gives as prose, such as a commit's message or a pull request's body. */
export function listMessages({ words, fed }: ShellCommand): string[] {
  if (words[0] !== 'git' && words[0] !== 'gh') return [];
  const given = words.filter((word, at) => HOLDS_MESSAGE.test(word) || TAKES_MESSAGE.test(words[at - 1] ?? ''));
  return fed ? [...given, fed] : given;
}

/** A spelling of the command in which no word of a message can pass for an option, as `-d` in "run docker compose up -d" would. */
export function maskOptions(text: string, messages: string[]): string {
  const lines = messages.flatMap((message) => message.split('\n')).filter((line) => /\s--?\w/.test(line));
  return lines.reduce(
    (masked, line) =>
      masked.replace(line, () => line.replace(/(?<=\s)--?(?=\w)/g, ({ length }) => OTHER_HYPHEN.repeat(length))),
    text,
  );
}
