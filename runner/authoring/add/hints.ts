import { posix } from 'node:path';
import type { Diagnostic, Place } from '../../common/diagnostic.ts';
import { warning } from '../../common/diagnostic.ts';
import { formatList } from '../../common/units.ts';
import { readGit } from '../../git/read.ts';
import { listNewStatements, PROSE_PATH, squeeze } from '../../harness/fix.ts';
import type { Commit } from './commits.ts';
import { diffCommit } from './commits.ts';

/** Shorter code could be in a message by chance. */
const TELLING_LENGTH = 16;

/** Warns when a commit's message is too easy or too hard as a prompt. `at` is the scenario's file. */
export async function checkMessage(root: string, commit: Commit, patch: string, at: Place): Promise<Diagnostic[]> {
  const { message, code, tests, parent = '' } = commit;
  const statements = listNewStatements(patch);
  const tested =
    (await diffCommit(root, commit, ['-p', '-U0'], tests)).match(/(?<=^\+(?!\+\+ )).*/gm)?.join('\n') ?? '';
  // A message may quote a part of a line, such as a condition.
  const expressions = (message.match(/(?<=`)[^`\n]+(?=`)|[\w.$]+\([^()\n]+\)/g) ?? []).filter((span) =>
    /[(=<>?&|].*\w/.test(span),
  );
  const [removed, added] = [squeeze(patch.replace(/^\+.*/gm, '')), squeeze(statements.join('\n'))];
  const shown =
    statements.find((line) => squeeze(line).length >= TELLING_LENGTH && squeeze(message).includes(squeeze(line))) ??
    expressions.find(
      (span) => span.length >= TELLING_LENGTH && added.includes(squeeze(span)) && !removed.includes(squeeze(span)),
    );

  // Names, numbers and quoted texts.
  const listWords = (text: string): string[] => text.match(/[A-Za-z_]\w{3,}|\b\d{2,}\b/g) ?? [];
  const quoted = statements.flatMap((line) =>
    [...line.matchAll(/(['"`])([^'"`\\$]{3,}?)\1/g)].map(([, , text = '']) => text.trim()),
  );
  const inTests = new Set(listWords(tested));
  const names = listWords(
    [...statements, ...code.flatMap((path) => (PROSE_PATH.test(path) ? [] : posix.parse(path).name))].join('\n'),
  );
  const shared = new Set(
    [
      ...names.filter((word) => inTests.has(word)),
      ...quoted.filter((text) => /\w{2}/.test(text) && tested.includes(text)),
    ].filter((word) => !message.includes(word)),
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
            { at, next: 'Mention those in task.prompt, since the agent cannot guess them.' },
          ),
        ]
      : []),
  ];
}
