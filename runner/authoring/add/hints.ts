import { posix } from 'node:path';
import type { Diagnostic, Place } from '../../common/diagnostic.ts';
import { warning } from '../../common/diagnostic.ts';
import { escapePattern } from '../../common/pattern.ts';
import { formatList } from '../../common/units.ts';
import { readGit } from '../../git/read.ts';
import { listNewStatements, PROSE_PATH, squeeze } from '../../harness/fix.ts';
import type { Commit } from './commits.ts';
import { diffCommit } from './commits.ts';

/** Shorter code could be in a message by chance. */
const TELLING_LENGTH = 16;

/** A variable that a test makes for itself, though the fix may have one of that name. */
const DECLARED =
  /(?<=\b(?:const|let|var|for|function|def) )\w+\b(?! = (require|await import)\()|\b\w+(?=(, \w+)* :=)|(?<=^\s*)\w+(?= = )/gm;
const FUNCTION = /^[-+].*?\b(?:func(?: \([^)\n]*\))?|def|fn|function) (\w+)\(([^)\n]*)\)/gm;

/** Warns when a commit's message is too easy or too hard as a prompt. `at` is the scenario's file. */
export async function checkMessage(root: string, commit: Commit, patch: string, at: Place): Promise<Diagnostic[]> {
  const { message, tests } = commit;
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

  const needed = (await listNewWords(root, commit, statements, tested))
    .concat(listNewSignatures(patch).filter((name) => tested.includes(`${name}(`)))
    .filter((word) => !new RegExp(`(?<!\\w)${escapePattern(word)}`).test(message));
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
            `The tests use ${formatList(needed, 5)}, which the fix introduces or changes and its message does not name.`,
            { at, next: 'Mention those in task.prompt, since the agent cannot guess them.' },
          ),
        ]
      : []),
  ];
}

/** The names, numbers and quoted texts that the fix and its tests share, and that the parent has nowhere. */
async function listNewWords(
  root: string,
  { code, parent = '' }: Commit,
  added: string[],
  tested: string,
): Promise<string[]> {
  const listWords = (text: string): string[] => text.match(/[A-Za-z_]\w{3,}|(?<![\w.])\d{2,}\b/g) ?? [];
  // A source file may hold tests too.
  const statements = added.filter((line) => !/^assert/.test(line));
  const quoted = statements.flatMap((line) =>
    [...line.matchAll(/(['"`])([^'"`\\$]{3,}?)\1/g)].map(([, , text = '']) => text.trim()),
  );
  const inTests = new Set(listWords(tested));
  const locals = new Set(tested.match(DECLARED));
  const files = code.flatMap((path) => (PROSE_PATH.test(path) ? [] : listWords(posix.parse(path).name)));
  const names = [...listWords(statements.join('\n')).filter((word) => !locals.has(word)), ...files];
  const shared = new Set([
    ...names.filter((word) => inTests.has(word)),
    ...quoted.filter((text) => /\w{2}/.test(text) && tested.includes(text)),
  ]);
  const search = ['grep', '-ohwIF', '-f', '-', parent, '--'];
  // Git exits 1 when it finds none.
  const found = shared.size > 0 ? await readGit(root, search, [...shared].join('\n')).catch(() => '') : '';
  const old = new Set(found.split('\n'));
  return [...shared].filter((word) => !old.has(word));
}

/** The functions to which a patch gives another number of parameters. */
function listNewSignatures(patch: string): string[] {
  const declared = Map.groupBy(patch.matchAll(FUNCTION), ([, name = '']) => name);
  const count = ([, , parameters]: RegExpExecArray): number => parameters?.match(/[^,\s][^,]*/g)?.length ?? 0;
  const isChanged = (lines: RegExpExecArray[]): boolean =>
    new Set(lines.map(([line]) => line[0])).size > 1 && new Set(lines.map(count)).size > 1;
  return [...declared].flatMap(([name, lines]) => (isChanged(lines) ? name : []));
}
