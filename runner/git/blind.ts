import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runUtility, type UtilityResult } from '../process/utility.ts';

/** Gives empty folders, and removes them in the end. */
interface Scratch {
  createFolder(): string;
}

interface GitCall {
  cwd: string;
  input?: string | Buffer;
  env?: Record<string, string>;
  /** Output beyond this ends the call, with `cut` true. */
  maxBytes: number;
}

const blindRepositories = new WeakMap<Scratch, string>();

let inputs = 0;

/** Runs git on plain files, as every trial does: with no settings of a repository or the user, and no attributes. */
export async function runGitWithoutSettings(
  workspace: Scratch,
  args: string[],
  { cwd, input, env, maxBytes }: GitCall,
): Promise<UtilityResult> {
  const repository = blindRepositories.get(workspace) ?? createBlindRepository(workspace.createFolder());
  blindRepositories.set(workspace, repository);
  const stdin = input ? join(repository, `input-${++inputs}`) : undefined;
  try {
    if (stdin) writeFileSync(stdin, input ?? '');
    const argv = ['git', '-C', cwd, '-c', 'core.quotePath=false', ...args];
    return await runUtility(argv, { env: { ...env, GIT_DIR: repository }, stdin, maxBytes });
  } finally {
    if (stdin) rmSync(stdin, { force: true });
  }
}

/** Makes an empty folder a repository with no files, settings or attributes. */
export function createBlindRepository(folder: string): string {
  for (const name of ['objects', 'refs', 'info']) mkdirSync(join(folder, name));
  writeFileSync(join(folder, 'HEAD'), 'ref: refs/heads/main\n');
  writeFileSync(join(folder, 'config'), '[core]\n\tbare = true\n\tfileMode = true\n');
  writeFileSync(join(folder, 'info/attributes'), '* -text -eol -filter -ident -working-tree-encoding !diff\n');
  return folder;
}
