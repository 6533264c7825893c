import { rmdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findPathFault } from '../common/safe-path.ts';
import { decodeText } from '../common/text.ts';
import { runGitWithoutSettings } from '../git/blind.ts';
import { claimFolder } from './overlay.ts';
import { walkFolder } from './scan.ts';
import type { Workspace } from './workspace.ts';

/** Applies a patch to a sandbox, or returns git's reason not to. Git keeps it out of `.git` and behind no link. */
export async function applyPatch(workspace: Workspace, folder: string, patch: Buffer): Promise<string | undefined> {
  if (patch.length === 0) return undefined;
  const args = ['--work-tree=.', 'apply', '--whitespace=nowarn', '-'];
  const { exitCode, stderr } = await runGitWithoutSettings(workspace, args, {
    cwd: folder,
    input: patch,
    maxBytes: 1 << 20,
  });
  return exitCode === 0
    ? undefined
    : (stderr
        .trim()
        .split('\n')
        .at(-1)
        ?.replace(/^\w+: /, '') ?? '');
}

/** A patch knows nothing of empty folders, though `file-exists` and `file-absent` do. */
export function restoreEmptyFolders(
  folder: string,
  wanted: readonly string[],
  isOthers: (path: string) => boolean,
): void {
  const { empty = [], taken = [] } = Object.groupBy(walkFolder(folder, isOthers), ({ kind }) =>
    kind === 'empty-folder' ? 'empty' : 'taken',
  );
  const tree = new Set(taken.map(({ path }) => path));
  for (const { path } of empty) if (!wanted.includes(path)) removeWhileEmpty(folder, path);
  for (const path of wanted) {
    const steps = path.split('/').map((_, index, segments) => segments.slice(0, index + 1).join('/'));
    if (findPathFault(path.replaceAll('node_modules', '_')) || steps.some((step) => tree.has(step))) continue;
    for (const step of steps) claimFolder(join(folder, step));
  }
}

function removeWhileEmpty(root: string, path: string): void {
  try {
    for (let folder = path; folder !== '.'; folder = dirname(folder)) rmdirSync(join(root, folder));
  } catch {
    // This parent holds something else.
  }
}

/** The same for a patch that a person saved. */
export async function applySavedPatch(
  workspace: Workspace,
  folder: string,
  patch: Buffer,
): Promise<string | undefined> {
  const tidy = tidyPatch(patch);
  const fault = await applyPatch(workspace, folder, tidy);
  if (fault === undefined || tidy.equals(patch)) return fault;
  // A checkout that converted the patch's line ends has converted the fixture's too.
  return (await applyPatch(workspace, folder, patch)) && fault;
}

/** An editor or a shell may have saved it with a BOM, CRLF, UTF-16 or no last line end. Under clean headers a CR is content. */
function tidyPatch(patch: Buffer): Buffer {
  const isResaved = /^(\xef\xbb\xbf|\xff\xfe|\xfe\xff|[^\n]*\r\n)/.test(patch.toString('latin1', 0, 4096));
  const plain = isResaved ? Buffer.from(decodeText(patch)) : patch;
  return plain.length === 0 || plain.at(-1) === 10 ? plain : Buffer.concat([plain, Buffer.from('\n')]);
}
