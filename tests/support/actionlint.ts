import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { findExecutable } from '../../runner/process/executable.ts';
import { REPOSITORY } from './project.ts';

const PACKAGE = 'actionlint=1.7.12';

/** Git ignores this folder. */
const PREFIX = join(REPOSITORY, 'node_modules/.cache', PACKAGE.replace('=', '-'));

/** The path of actionlint: from PATH, or else conda-forge's build, installed once. */
export async function findActionlint() {
  const installed = join(PREFIX, 'bin/actionlint');
  const found = findExecutable('actionlint') ?? (existsSync(installed) ? installed : undefined);
  if (found) return found;
  if (!findExecutable('micromamba')) {
    throw new Error(
      'The tests need actionlint. Put it on PATH (brew install actionlint, or a release of rhysd/actionlint on GitHub), ' +
        'or put micromamba on PATH and they fetch it from conda-forge.',
    );
  }
  await execa('micromamba', ['create', '-y', '-q', '-p', PREFIX, '--override-channels', '-c', 'conda-forge', PACKAGE]);
  return installed;
}
