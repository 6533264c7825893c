import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { LIMITS } from '../common/limits.ts';
import { runGitWithoutSettings } from '../git/blind.ts';
import { clearPath, layFiles } from './overlay.ts';
import { removeLater } from './remove.ts';
import type { Workspace } from './workspace.ts';

export interface FileVersion {
  /** For a link, its target. */
  content: Buffer;
  link: boolean;
  executable: boolean;
}

export interface FilePair {
  path: string;
  before?: FileVersion;
  after?: FileVersion;
}

export interface Diff {
  content: Buffer;
  cut: boolean;
}

/** Git's patch for the pairs, with binary files, modes and links. */
export async function diffFiles(workspace: Workspace, pairs: FilePair[]): Promise<Diff> {
  if (pairs.length === 0) return { content: Buffer.alloc(0), cut: false };
  const cwd = workspace.createFolder();
  try {
    for (const name of ['a', 'b']) mkdirSync(join(cwd, name));
    for (const { path, before, after } of pairs) {
      place(join(cwd, 'a'), path, before);
      place(join(cwd, 'b'), path, after);
    }
    const args = ['diff', '--no-index', '--no-renames', '--binary', '--no-prefix', 'a', 'b'];
    const { exitCode, stdout, stderr, cut } = await runGitWithoutSettings(workspace, args, {
      cwd,
      maxBytes: LIMITS.patchBytes,
    });
    if (!cut && (exitCode === undefined || exitCode > 1)) throw new Error(`git diff failed: ${stderr.trim()}`);
    const text = stdout.toString('latin1');
    const whole = cut ? text.slice(0, text.lastIndexOf('\ndiff --git ') + 1) : text;
    // For a new or deleted file git names one folder twice.
    const named = whole.replace(/(?<=^|\n)diff --git ("?)[ab]\/([^\n]*) \1[ab]\/\2\n/g, 'diff --git $1a/$2 $1b/$2\n');
    return { content: Buffer.from(named, 'latin1'), cut };
  } finally {
    removeLater(cwd);
  }
}

function place(root: string, path: string, version: FileVersion | undefined): void {
  if (version?.link) symlinkSync(version.content, clearPath(root, path));
  else if (version) layFiles(root, [{ path, ...version }]);
}
