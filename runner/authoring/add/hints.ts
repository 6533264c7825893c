import { posix } from 'node:path';
import type { Diagnostic, Place } from '../../common/diagnostic.ts';
import { warning } from '../../common/diagnostic.ts';
import { formatList } from '../../common/units.ts';
import { readGit } from '../../git/read.ts';
import type { Commit } from './commits.ts';
import { diffCommit } from './commits.ts';

/** A shorter line could be in a message by chance. */
const TELLING_LENGTH = 20;

/** Warns when a commit's message is too easy or too hard as a prompt. `at` is the scenario's file. */
export async function checkMessage(root: string, commit: Commit, at: Place): Promise<Diagnostic[]> {
  const { message, code, tests, parent = '' } = commit;
  const listAdded = async (paths: string[]): Promise<string[]> =>
    (await diffCommit(root, commit, ['-p', '-U0'], paths))
      .split('\n')
      .flatMap((line) => (/^\+(?!\+\+ )/.test(line) ? line.slice(1).trim() : []));
  const program = code.filter((path) => !/\.(md|mdx|rst|txt)$/.test(path));
  const [fix, tested] = [await listAdded(program), (await listAdded(tests)).join('\n')];
  const statements = fix.filter((line) => !/^(\/\/|#|\/?\*)/.test(line));
  const shown = statements
    .map((line) => line.replace(/[;,{]$/, '').trim())
    .find((line) => line.length >= TELLING_LENGTH && message.includes(line));

  const listWords = (text: string): string[] => text.match(/[A-Za-z_]\w{3,}/g) ?? [];
  const inTests = new Set(listWords(tested));
  const shared = new Set(
    listWords([...statements, ...program.map((path) => posix.parse(path).name)].join('\n')).filter(
      (word) => inTests.has(word) && !message.includes(word),
    ),
  );
  const search = ['grep', '-ohwIF', '-f', '-', parent, '--'];
  // Git exits 1 when it finds none.
  const found = shared.size > 0 ? await readGit(root, search, [...shared].join('\n')).catch(() => '') : '';
  const old = new Set(found.split('\n'));
  const needed = [...shared].filter((word) => !old.has(word));
  return [
    ...(shown
      ? [
          warning('prompt-gives-fix', `The commit's message gives away a line of the fix: ${shown}`, {
            at,
            next: 'Rewrite task.prompt so that it describes only the problem.',
          }),
        ]
      : []),
    ...(needed.length > 0
      ? [
          warning(
            'prompt-lacks-name',
            `The tests use ${formatList(needed, 5)}, which the fix introduces and its message does not name.`,
            { at, next: 'Mention those names in task.prompt, since the agent cannot guess them.' },
          ),
        ]
      : []),
  ];
}
