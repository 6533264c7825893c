import { dirname, join } from 'node:path';
import { type Diagnostic, error, warning } from '../common/diagnostic.ts';
import { findPathFault, normalizePath } from '../common/safe-path.ts';
import { findLink } from '../disk/disk.ts';
import type { JsonNode } from '../document/json-node.ts';
import { findMatches, isAnswerFolder, isLeftover, type Match } from './walk.ts';

/** How the files of each kind are usually named. */
const USUAL_NAMES = { scenario: '*.eval.json*', checks: '*.checks.json*' };

/** The absolute paths of the files that a glob of the configuration names. `content` is the folder of stored runs. */
export function findDocuments(
  kind: keyof typeof USUAL_NAMES,
  { root, glob, content }: { root: string; glob: JsonNode; content?: string },
  diagnostics: Diagnostic[],
): string[] {
  const { at } = glob;
  const typed = String(glob.value);
  const fault = findPathFault(typed);
  if (fault) {
    diagnostics.push(
      error(`invalid-${kind}-glob`, `"${typed}" ${fault}.`, { at, next: `Write it relative to ${root}.` }),
    );
    return [];
  }
  const skip = (path: string): boolean =>
    isAnswerFolder(path) || path === '.trialbook' || path === '.atlante' || join(root, path) === content;
  const find = (pattern: string): Match[] =>
    findMatches(root, pattern, { follow: false, skip }).filter(({ path }) => !isLeftover(path));
  const matches = find(normalizePath(typed));
  if (matches.length === 0) {
    const other = find(`**/${USUAL_NAMES[kind]}`)[0]?.path;
    const next = other
      ? `Did you mean "${join(dirname(other), USUAL_NAMES[kind])}"?`
      : `The glob is relative to ${root}, and only *, ** and ? are special.`;
    diagnostics.push(error(`empty-${kind}-glob`, `No file matches "${typed}".`, { at, next }));
  }
  return matches.flatMap(({ path, kind: found }) => {
    if (found === 'file') return [join(root, path)];
    const next = 'Replace it with a regular file or folder.';
    if (found === 'escape')
      diagnostics.push(error('unsafe-path', `${path} is a link that leaves ${root}.`, { at, next }));
    else {
      // Atlante skips links, so a project that has one beside its real scenarios must still run.
      const isSkipped = findLink(root, path) && matches.some((match) => match.kind === 'file');
      const report = isSkipped ? warning : error;
      diagnostics.push(report(`${kind}-unreadable`, `${path} is not a regular file, so it is not read.`, { at, next }));
    }
    return [];
  });
}
