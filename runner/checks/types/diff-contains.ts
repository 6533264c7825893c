import { z } from 'zod';
import { formatList } from '../../common/units.ts';
import type { Match } from '../../schema/check-result.ts';
import type { CheckContext, Finding } from '../context.ts';
import { defineCheck } from '../definition.ts';
import { coversPath } from '../globs.ts';
import { common, globs, textSearch } from '../keys.ts';
import { asksAboutLineEnds, describePlaces, describeSearch, type Search, searchText, Tally } from '../search.ts';
import { UncheckableWork } from '../unchecked.ts';

const schema = z.strictObject({
  type: z.literal('diff-contains'),
  ...common,
  paths: globs.optional().describe('Globs of the files to look at; all changed files when absent'),
  side: z.enum(['added', 'removed']).optional().describe('Which lines to search; the added ones by default'),
  ...textSearch,
});

/** Added lines that follow each other, from `line` of the new file, or removed ones, from that of the old. */
interface Block {
  path: string;
  line: number;
  lines: string[];
}

export const diffContains = defineCheck({
  schema,
  since: '0.2',
  needs: ({ paths = ['**'] }) => ({ searched: paths }),
  grade,
  describe: (check) =>
    `${check.negate ? 'no' : 'some'} ${check.side ?? 'added'} line${describeScope(check)} ${describeSearch(check, true)}`,
  explain(evidence, passed) {
    const search = describeSearch(evidence, true);
    if (!evidence.matchCount)
      return `no ${evidence.side ?? 'added'} line${describeScope(evidence)} ${search}${evidence.moved ? ', other than moved ones' : ''}`;
    return `${evidence.side ? 'a removed' : 'an added'} line ${search}${describePlaces(evidence)}${passed ? '' : ', which is not allowed'}`;
  },
  advice: 'Read the diff to see what the agent added and removed.',
  listUnwanted: ({ matches = [] }) => matches.flatMap(({ path }) => path ?? []),
});

async function grade(check: z.output<typeof schema>, context: CheckContext): Promise<Finding> {
  const { paths } = check;
  const isWanted = (path: string): boolean => paths?.some((glob) => coversPath(glob, path)) ?? true;
  const isRemoved = check.side === 'removed';
  const [own, other] = isRemoved ? ['-', '+'] : ['+', '-'];
  const { joinRenames, readDiff } = await import('../diff.ts');
  const diff = readDiff(context, { deletions: isRemoved, lineEnds: asksAboutLineEnds(check) });
  const wanted = diff.files.filter(({ path }) => isWanted(path));
  const files = joinRenames(wanted, context);
  // A line that was only moved or indented was neither added nor removed, if it matched before too. A move to another
  // file may be the very task, so that counts unless the pattern is forbidden.
  const identify = (path: string, line: string): string => `${check.negate ? '' : path}\0${line.trim()}`;
  const opposite = files.flatMap(({ path, oldPath = path, hunks }) =>
    hunks.flatMap(({ lines }) =>
      lines.flatMap((line) =>
        line.startsWith(other) ? { path: isRemoved ? oldPath : path, text: line.slice(1) } : [],
      ),
    ),
  );
  const spare = Map.groupBy(opposite, ({ path, text }) => identify(path, text));
  const takeTwin = (path: string, line: string): string | undefined => {
    const twins = spare.get(identify(path, line)) ?? [];
    return twins.splice(
      twins.findLastIndex(({ text }) => text === line),
      1,
    )[0]?.text;
  };

  const tally = new Tally(check);
  let moved = false;
  const search = { ...check, flags: `m${check.flags ?? ''}` };
  for (const { path, line, lines } of files.flatMap(({ path, oldPath = path, hunks }) =>
    hunks.flatMap(({ start, oldStart, lines }) =>
      isRemoved ? toBlocks(oldPath, oldStart, lines, own) : toBlocks(path, start, lines, own),
    ),
  )) {
    const twins = lines.map((text) => takeTwin(path, text));
    const before = lines.map((text, at) => twins[at] ?? text).join('\n');
    const matched = before === lines.join('\n') ? undefined : await listMatchedLines(search, before, context);
    const isNew = ({ line: first, endLine }: Match): boolean => {
      const counts = twins.slice(first - 1, endLine).includes(undefined) || matched?.has(first) === false;
      moved ||= !counts;
      return counts;
    };
    const { evidence } = await searchText(search, lines.join('\n'), context, isNew);
    const matches = evidence.matches?.map((match) => ({
      ...match,
      line: match.line + line - 1,
      endLine: match.endLine + line - 1,
    }));
    tally.add(path, matches, evidence.matchCount);
  }

  const { verdict, evidence } = tally.finish();
  const lost = diff.lost.find(isWanted);
  if (lost && !evidence.matchCount) throw new UncheckableWork(`the diff is too large to hold ${lost}`);
  return {
    verdict,
    evidence: {
      ...evidence,
      paths,
      fileCount: wanted.length,
      ...(isRemoved && { side: 'removed' }),
      moved: moved || undefined,
    },
  };
}

async function listMatchedLines(search: Search, text: string, context: CheckContext): Promise<Set<number>> {
  const lines = new Set<number>();
  await searchText(search, text, context, ({ line }) => !lines.add(line));
  return lines;
}

function toBlocks(path: string, start: number, marked: string[], mark: string): Block[] {
  const blocks: Block[] = [];
  for (const [index, text] of marked.filter((line) => line.startsWith(mark) || line.startsWith(' ')).entries()) {
    if (!text.startsWith(mark)) continue;
    const [line, last] = [start + index, blocks.at(-1)];
    const added = text.slice(1);
    if (last && last.line + last.lines.length === line) last.lines.push(added);
    else blocks.push({ path, line, lines: [added] });
  }
  return blocks;
}

function describeScope({ paths }: { paths?: string[] }): string {
  return paths ? ` in ${formatList(paths)}` : '';
}
