import { z } from 'zod';
import { formatList, plural } from '../../common/units.ts';
import type { Evidence } from '../../schema/check-result.ts';
import { type CheckContext, type Finding, LISTED, passIf } from '../context.ts';
import { defineCheck } from '../definition.ts';
import { coversPath } from '../globs.ts';
import { common, globs } from '../keys.ts';
import { UncheckableWork } from '../unchecked.ts';

const schema = z.strictObject({
  type: z.literal('diff-size'),
  ...common,
  maxLines: z.int().min(0).optional().describe('The most lines that may be added and removed, together'),
  maxFiles: z.int().min(0).optional().describe('The most files that may be added, changed or deleted'),
  paths: globs.optional().describe('Globs of the files to count; all changed files when absent'),
});

const NO_LIMIT = { message: 'With no limit, this check cannot fail', next: 'Add "maxLines" or "maxFiles".' };

export const diffSize = defineCheck({
  schema,
  needs: ({ paths = ['**'] }) => ({ searched: paths }),
  grade,
  describe: (check) => `at most ${describeLimits(check)} change${describeScope(check)}`,
  explain(evidence, passed) {
    const { lines, fileCount = 0 } = evidence;
    const size = `${lines === undefined ? '' : `${plural(lines, 'line')} in `}${plural(fileCount, 'file')}`;
    return `${size} changed${describeScope(evidence)}${passed ? '' : `, and the limit is ${describeLimits(evidence)}`}`;
  },
  advice: 'Read the diff to see what the agent changed beyond its task.',
  findTypos: ({ maxLines, maxFiles }) => [[['type'], (maxLines ?? maxFiles) === undefined ? NO_LIMIT : undefined]],
});

async function grade({ maxLines, maxFiles, paths }: z.output<typeof schema>, context: CheckContext): Promise<Finding> {
  const isWanted = (path: string): boolean => paths?.some((glob) => coversPath(glob, path)) ?? true;
  const changed = context.frozen.changes.map(({ path }) => path).filter(isWanted);
  const { joinRenames, readDiff } = await import('../diff.ts');
  const { files, lost } = readDiff(context, { deletions: true, lineEnds: true });
  const uncounted = lost.find(isWanted);
  if (uncounted && maxLines !== undefined) throw new UncheckableWork(`the diff is too large to hold ${uncounted}`);
  const lines = joinRenames(
    files.filter(({ path }) => isWanted(path)),
    context,
  )
    .flatMap(({ hunks }) => hunks.flatMap((hunk) => hunk.lines))
    .filter((line) => /^[+-]/.test(line)).length;
  const size = { lines: uncounted ? undefined : lines, fileCount: changed.length, changed: changed.slice(0, LISTED) };
  return {
    verdict: passIf(lines <= (maxLines ?? Infinity) && changed.length <= (maxFiles ?? Infinity)),
    evidence: { ...size, maxLines, maxFiles, paths },
  };
}

function describeLimits({ maxLines, maxFiles }: Evidence): string {
  const limits = [
    maxLines !== undefined && plural(maxLines, 'line'),
    maxFiles !== undefined && plural(maxFiles, 'file'),
  ];
  return limits.filter(Boolean).join(' and ');
}

function describeScope({ paths }: Evidence): string {
  return paths ? ` within ${formatList(paths)}` : '';
}
