import { z } from 'zod';
import type { Typo } from '../../common/pattern.ts';
import { decodeText, isBinary } from '../../common/text.ts';
import { formatList } from '../../common/units.ts';
import type { Evidence } from '../../schema/check-result.ts';
import { type CheckContext, type Finding, LISTED, passIf } from '../context.ts';
import { defineCheck } from '../definition.ts';
import { exampleOf, findChoiceTypo, listFiles, listRoots } from '../globs.ts';
import { common, globs, path, textSearch } from '../keys.ts';
import { readChecked } from '../look.ts';
import type { Search } from '../search.ts';
import { describeMatches, describePlaces, describeSearch, searchText, Tally } from '../search.ts';

/** How many of the files that match are kept as evidence. */
const KEPT = 10;

const schema = z.strictObject({
  type: z.literal('file-contains'),
  ...common,
  path: path.optional(),
  paths: globs.optional().describe('Globs in place of "path": some file has the pattern, or with "negate" none has'),
  every: z.boolean().optional().describe('Every file that matches "paths" must have the pattern'),
  changed: z.boolean().optional().describe('Look only at those of "paths" that the agent added or changed'),
  ...textSearch,
});

type FileSearch = z.output<typeof schema>;

export const fileContains = defineCheck({
  schema,
  needs: ({ path = '', paths }) =>
    paths
      ? { read: listRoots(paths), searched: paths, outputs: paths.map(exampleOf) }
      : { read: [path], outputs: [path] },
  grade: (check, context) =>
    check.paths ? searchFiles(check, check.paths, context) : searchFile(check, check.path ?? '', context),
  describe: (check) =>
    check.paths
      ? `${check.negate ? 'no' : check.every ? 'every' : 'some'} ${nameFile(check.changed)} in ${formatList(check.paths)} ${describeSearch(check, true)}`
      : `${check.path} ${describeSearch(check, !check.negate)}`,
  explain: (evidence, passed) =>
    evidence.paths ? describeFiles(evidence, passed) : `${evidence.path} ${describeMatches(evidence, passed)}`,
  advice: 'Read the file to see whether the agent missed the point or put it in other words.',
  findTypos: (check) => [
    [[check.paths ? 'paths' : 'type'], findChoiceTypo(check, 'path', 'paths')],
    [[check.every ? 'every' : 'changed'], findScopeTypo(check)],
  ],
});

/** A missing file fails a negated check too: missing evidence never passes. */
async function searchFile(search: Search, path: string, context: CheckContext): Promise<Finding> {
  const { content, evidence } = readChecked(path, context);
  if (!content) return { verdict: 'fail', evidence: { ...evidence, pattern: search.pattern } };
  const found = await searchText(search, decodeText(content, { keepLineEnds: true }), context);
  return { verdict: found.verdict, evidence: { ...evidence, ...found.evidence } };
}

async function searchFiles(search: FileSearch, paths: string[], context: CheckContext): Promise<Finding> {
  const hidden = new Set(context.hidden.map((file) => file.path));
  const tally = new Tally(search);
  let [fileCount, kept] = [0, 0];
  let unread: Evidence | undefined;
  const lacking: string[] = [];
  const changed = new Set([...context.frozen.changes, ...context.frozen.ignoredChanges].map(({ path }) => path));
  for (const path of listFiles(paths, context)) {
    if (hidden.has(path) || (search.changed && !changed.has(path))) continue;
    const { content, evidence } = readChecked(path, context, { keep: false });
    if (!content && evidence.exists) unread ??= evidence;
    if (!content || isBinary(content)) continue;
    fileCount++;
    const found = await searchText(search, decodeText(content, { keepLineEnds: true }), context);
    tally.add(path, found.evidence.matches, found.evidence.matchCount);
    if (!found.evidence.matchCount) lacking.push(path);
    if (Boolean(found.evidence.matchCount) !== Boolean(search.every) && kept++ < KEPT)
      context.keepFile({ path, content, bytes: content.length });
  }
  const { verdict, evidence } = tally.finish();
  if (unread && (search.every || !evidence.matchCount))
    return { verdict: 'fail', evidence: { ...evidence, ...unread } };
  const scope = { ...evidence, paths, fileCount, ...(search.changed && { onlyChanged: true }) };
  if (fileCount === 0) {
    const isRule = search.changed && (search.every || search.negate);
    return isRule
      ? { verdict: 'not-applicable', evidence: { ...scope, cause: `no text file in ${formatList(paths)} changed` } }
      : { verdict: 'fail', evidence: scope };
  }
  if (!search.every) return { verdict, evidence: scope };
  const lack = { lacking: lacking.slice(0, LISTED), lackingCount: lacking.length };
  return { verdict: passIf(lacking.length === 0), evidence: { ...scope, ...lack, matches: [] } };
}

function findScopeTypo({ path, every, changed, negate }: FileSearch): Typo | undefined {
  if (path && (every || changed))
    return { message: '"every" and "changed" choose among several files', next: `Write "paths": ["${path}"].` };
  return every && negate
    ? { message: 'With "negate", no file may have the pattern, so "every" adds nothing', next: 'Leave out "every".' }
    : undefined;
}

function nameFile(onlyChanged: boolean | undefined): string {
  return onlyChanged ? 'changed file' : 'file';
}

function describeFiles(evidence: Evidence, passed: boolean): string {
  const { paths = [], fileCount = 0, matchCount, lacking, lackingCount = 0 } = evidence;
  const [file, search] = [nameFile(evidence.onlyChanged), describeSearch(evidence, true)];
  if (fileCount === 0) return `no text file ${evidence.onlyChanged ? 'changed' : 'is'} in ${formatList(paths)}`;
  if (lacking && passed) return `every ${file} in ${formatList(paths)} ${search}, of ${fileCount} searched`;
  if (lacking)
    return `not every ${file} ${search}: ${formatList(lacking, 3, lackingCount)} ${lackingCount === 1 ? 'does' : 'do'} not`;
  if (!matchCount) return `no ${file} in ${formatList(paths)} ${search}, of ${fileCount} searched`;
  return `a file ${search}${describePlaces(evidence)}${passed ? '' : ', which is not allowed'}`;
}
