import { z } from 'zod';
import { formatList } from '../../common/units.ts';
import type { Evidence } from '../../schema/check-result.ts';
import type { Change } from '../../schema/trial.ts';
import type { CheckContext, Finding } from '../context.ts';
import { LISTED, passIf } from '../context.ts';
import { defineCheck } from '../definition.ts';
import { coversPath, exampleOf, findChoiceTypo, listRoots, pickPaths } from '../globs.ts';
import { common, globs, path } from '../keys.ts';
import { look, readChecked } from '../look.ts';

const keys = {
  ...common,
  path: path.optional(),
  added: globs.optional().describe('Globs in place of "path", for the files that the agent made'),
};

export const fileExists = defineCheck({
  schema: z.strictObject({ type: z.literal('file-exists'), ...keys }),
  needs: ({ path = '', added }) =>
    added ? { read: listRoots(added), outputs: added.map(exampleOf) } : { read: [path], outputs: [path] },
  grade: ({ path = '', added }, context): Finding | Promise<Finding> =>
    added ? gradeAdded(added, true, context) : grade(path, true, context),
  describe: ({ path, added }) => (added ? `some new file is in ${formatList(added)}` : `${path} exists`),
  explain,
  advice: 'See whether the agent wrote the file under another name, or only gave a final answer.',
  findTypos: (check) => [[[check.added ? 'added' : 'type'], findChoiceTypo(check, 'path', 'added')]],
});

export const fileAbsent = defineCheck({
  schema: z.strictObject({ type: z.literal('file-absent'), ...keys }),
  needs: ({ path = '', added }) => (added ? { read: listRoots(added), outputs: [] } : { read: [path] }),
  grade: ({ path = '', added }, context): Finding | Promise<Finding> =>
    added ? gradeAdded(added, false, context) : grade(path, false, context),
  describe: ({ path, added }) => (added ? `no new file is in ${formatList(added)}` : `${path} does not exist`),
  explain,
  advice: 'Read the transcript to see why the agent made or kept the file.',
  listUnwanted: ({ added = [] }) => added,
  findTypos: (check) => [[[check.added ? 'added' : 'type'], findChoiceTypo(check, 'path', 'added')]],
});

/** A folder counts. A link or a FIFO fails both checks: it is not the file that was asked for, nor its absence. */
function grade(path: string, expectExists: boolean, context: CheckContext): Finding {
  const { stats, cause } = look(context.sandbox, path);
  const exists = stats !== undefined || cause !== undefined;
  const stored = stats?.isFile() ? readChecked(path, context).evidence.stored : undefined;
  return {
    verdict: passIf(!cause && exists === expectExists),
    evidence: { path, exists, expectExists, cause, stored },
  };
}

async function gradeAdded(paths: string[], expectExists: boolean, context: CheckContext): Promise<Finding> {
  const { frozen } = context;
  const list = (changes: readonly Change[]): string[] =>
    changes.flatMap(({ path, change }) => (change === 'added' ? path : []));
  const sources = [...frozen.tree].flatMap(([path, { ignored }]) => (ignored ? [] : path));
  const made = new Set(list([...frozen.changes, ...frozen.ignoredChanges]));
  const renamed = await listRenamed(paths, context);
  const added = pickPaths(paths, sources, list(frozen.ignoredChanges)).filter(
    (path) => made.has(path) && !renamed.has(path),
  );
  return {
    verdict: passIf(added.length > 0 === expectExists),
    evidence: { paths, added: added.slice(0, LISTED), fileCount: added.length },
  };
}

/** A file that only has another name within the globs is not new. */
async function listRenamed(paths: string[], context: CheckContext): Promise<Set<string>> {
  const isWanted = ({ path }: { path: string }): boolean => paths.some((glob) => coversPath(glob, path));
  if (!context.frozen.changes.some((one) => one.change === 'deleted' && isWanted(one))) return new Set();
  const { joinRenames, readDiff } = await import('../diff.ts');
  const files = readDiff(context).files.filter(isWanted);
  return new Set(joinRenames(files, context).flatMap(({ path, oldPath }) => (oldPath ? path : [])));
}

function explain({ path, paths, added = [], fileCount }: Evidence, passed: boolean): string {
  if (!paths) return `${path} exists`;
  if (added.length === 0) return `no new file is in ${formatList(paths)}`;
  return `${formatList(added, 3, fileCount)} ${added.length === 1 ? 'was' : 'were'} added${passed ? '' : ', and must not be'}`;
}
