import { accessSync, constants, existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { error, InputError, throwIfErrors } from '../../common/diagnostic.ts';
import { succeeds } from '../../common/failures.ts';
import type { OutcomeFlags } from './outcome.ts';

/** Refuses, before any trial is paid for, an output that could not be written afterwards. */
export function checkOutcomeFlags({ junit, summary, out, write }: OutcomeFlags & { write?: string }): void {
  if (junit && summary && resolve(junit) === resolve(summary)) {
    throw new InputError(
      error('bad-output', `--junit and --summary both name ${junit}`, { next: 'Give each a different file.' }),
    );
  }
  throwIfErrors(
    Object.entries({ junit, summary, out, write }).flatMap(([flag, path]) => {
      const isFolder = flag === 'out' || flag === 'write';
      const fault = path && findFault(path, isFolder);
      const next = `Give the path of ${isFolder ? '' : 'a file in '}a folder that can be written to.`;
      return fault ? [error('bad-output', `--${flag} cannot write ${path}: ${fault}`, { next })] : [];
    }),
  );
}

/** Replaces the file, unless it is GitHub's job summary, which other commands of the step write to as well. */
export function writeOutput(path: string, content: string): void {
  const file = resolve(path);
  const shared = process.env.GITHUB_STEP_SUMMARY;
  mkdirSync(dirname(file), { recursive: true });
  if (shared && resolve(shared) === file) writeFileSync(file, `\n${content}`, { flag: 'a' });
  else writeFileSync(file, content);
}

function findFault(path: string, wantsFolder: boolean): string | undefined {
  const file = resolve(path);
  let nearest = file;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  const isFolder = statSync(nearest).isDirectory();
  if (!wantsFolder && (path.endsWith('/') || (nearest === file && isFolder))) return 'it is a folder';
  if ((wantsFolder || nearest !== file) && !isFolder) return `${nearest} is not a folder`;
  return succeeds(() => accessSync(nearest, constants.W_OK)) ? undefined : `${nearest} is read-only`;
}
