import { writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { toIgnoreRule } from '../common/glob.ts';
import { LIMITS } from '../common/limits.ts';
import { runGitWithoutSettings } from '../git/blind.ts';
import { askIgnoreRules, readIgnoreRules } from '../git/ignored.ts';
import { readStartOrNothing } from '../process/open-file.ts';
import type { FileContent } from '../schema/files.ts';
import { layFiles } from './overlay.ts';
import type { Item } from './scan.ts';
import type { Workspace } from './workspace.ts';

/** Returns those of the paths that are ignored. */
export type IgnoreRules = (paths: readonly string[]) => Promise<Set<string>>;

/** Copies a sandbox's ignore files as they are now, so that a rule which the agent adds later hides nothing. */
export function saveIgnoreRules(workspace: Workspace, root: string, items: Item[], extra: string[]): IgnoreRules {
  const readRules = (path: string): Buffer => readStartOrNothing(join(root, path), LIMITS.documentBytes);
  const files = items
    .filter(({ path, kind }) => kind === 'file' && basename(path) === '.gitignore')
    .map(({ path }) => ({ path, content: readRules(path), executable: false }));
  const exclude = Buffer.concat([Buffer.from(formatRules(extra)), readRules('.git/info/exclude')]);
  if (files.length === 0 && exclude.length === 0) return async () => new Set();

  const cwd = workspace.createFolder();
  const excludeFile = join(workspace.createFolder(), 'exclude');
  layFiles(cwd, files);
  writeFileSync(excludeFile, exclude);
  const settings = ['-c', `core.excludesFile=${excludeFile}`, '--work-tree=.'];
  return async (paths) => {
    if (paths.length === 0) return new Set();
    const { args, input } = askIgnoreRules(paths);
    const { exitCode, stdout, stderr } = await runGitWithoutSettings(workspace, [...settings, ...args], {
      cwd,
      input,
      maxBytes: 2 ** 30,
    });
    if (exitCode !== 0 && exitCode !== 1) throw new Error(`git check-ignore failed: ${stderr.trim()}`);
    return new Set(readIgnoreRules(stdout.toString()).keys());
  };
}

/** Python leaves a cache beside each script that it imports, and a fixture has no reason to ignore a skill's. */
export function listHarnessRules(harness: readonly FileContent[]): string[] {
  const caches = harness
    .filter(({ path }) => path.endsWith('.py'))
    .map(({ path }) => join(dirname(path), '__pycache__'));
  return [...new Set(caches)].map((folder) => `${toIgnoreRule(folder)}/`);
}

export function formatRules(rules: string[]): string {
  return rules.map((rule) => `${rule}\n`).join('');
}
