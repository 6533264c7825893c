import { rmdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { EnvironmentError, error, messageOf } from '../../common/diagnostic.ts';
import { ignoreFailure } from '../../common/failures.ts';
import { changeFiles } from '../../disk/draft.ts';
import type { Change } from './plan.ts';

/** Makes all of the changes, or none. */
export function publish(root: string, changes: Change[]): void {
  if (changes.length === 0) return;
  try {
    changeFiles(
      root,
      changes.map(({ path, content }) => ({ path, content, mode: 0o644 })),
    );
  } catch (thrown) {
    const message = `The build could not be written to ${root}: ${messageOf(thrown)}`;
    const next = 'Fix that and build again. The earlier files are unchanged.';
    throw new EnvironmentError(error('materialization-publication-failed', message, { next }));
  }
  for (const { path, content } of changes) {
    if (!content && path.endsWith('/SKILL.md')) ignoreFailure(() => rmdirSync(dirname(join(root, path))));
  }
}
