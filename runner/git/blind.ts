import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { plainGitEnvironment } from '../process/environment.ts';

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

/** Runs git on plain files, as every trial does: with no settings of a repository or the user, and no attributes. */
export async function runGitWithoutSettings(
  workspace: Scratch,
  args: string[],
  { cwd, input = Buffer.alloc(0), env, maxBytes }: GitCall,
): Promise<{ exitCode?: number; stdout: Buffer; stderr: string; cut: boolean }> {
  const repository = blindRepositories.get(workspace) ?? createBlindRepository(workspace.createFolder());
  blindRepositories.set(workspace, repository);
  const result = await execa('git', ['-c', 'core.quotePath=false', ...args], {
    cwd,
    input,
    env: { ...plainGitEnvironment(), ...env, GIT_DIR: repository },
    extendEnv: false,
    // Ctrl-C must not cost a finished trial its patch.
    detached: true,
    encoding: 'buffer',
    stripFinalNewline: false,
    maxBuffer: maxBytes,
    timeout: 120_000,
    reject: false,
  });
  const { exitCode, stdout, stderr, isMaxBuffer, timedOut } = result;
  return {
    exitCode,
    stdout: Buffer.from(stdout),
    stderr: Buffer.from(stderr).toString(),
    cut: isMaxBuffer || timedOut,
  };
}

/** Makes an empty folder a repository with no files, settings or attributes. */
export function createBlindRepository(folder: string): string {
  for (const name of ['objects', 'refs', 'info']) mkdirSync(join(folder, name));
  writeFileSync(join(folder, 'HEAD'), 'ref: refs/heads/main\n');
  writeFileSync(join(folder, 'config'), '[core]\n\tbare = true\n\tfileMode = true\n');
  writeFileSync(join(folder, 'info/attributes'), '* -text -eol -filter -ident -working-tree-encoding !diff\n');
  return folder;
}
