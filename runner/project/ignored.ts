import { join, relative } from 'node:path';
import type { Diagnostic } from '../common/diagnostic.ts';
import { warning } from '../common/diagnostic.ts';
import { createIgnoreTest, findIgnoreRules } from '../git/ignored.ts';

/** Warns of samples that git ignores, as a rule for `*.patch` does. They would be missing in every other clone. */
export function checkIgnoredSamples(root: string, files: string[]): Diagnostic[] {
  const ignored = files.map((file) => relative(root, file)).filter(createIgnoreTest(root));
  const rules = (ignored.length > 0 && findIgnoreRules(root, ignored)) || [];
  // A rule for a whole folder is meant, and leaves out the scenario too.
  const [path, rule] = [...rules].find(([, pattern]) => /.\.\w+$/.test(pattern)) ?? [];
  if (!path) return [];
  const details = { at: { file: join(root, path) }, next: 'Add this line to .gitignore: !**/*.samples/**' };
  return [
    warning(
      'sample-ignored-by-git',
      `Git ignores this sample, by the rule "${rule}", so it will be missing from other clones.`,
      details,
    ),
  ];
}
