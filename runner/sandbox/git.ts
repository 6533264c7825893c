import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { EnvironmentError, error } from '../common/diagnostic.ts';
import { plainGitEnvironment } from '../process/environment.ts';
import { findExecutable } from '../process/executable.ts';
import type { Workspace } from './workspace.ts';

export function requireGit(): void {
  if (findExecutable('git')) return;
  const next = 'Install git, and check that git --version works in this terminal.';
  throw new EnvironmentError(error('git-unavailable', 'git was not found on PATH', { next }));
}

interface GitCall {
  cwd: string;
  input?: Buffer;
  env?: Record<string, string>;
  /** Output beyond this ends the call, with `cut` true. */
  maxBytes: number;
}

const blindRepositories = new WeakMap<Workspace, string>();

/** Runs git on plain files: with no repository's or user's settings, and with every attribute turned off. */
export async function runBlindGit(
  workspace: Workspace,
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

function createBlindRepository(folder: string): string {
  for (const name of ['objects', 'refs', 'info']) mkdirSync(join(folder, name));
  writeFileSync(join(folder, 'HEAD'), 'ref: refs/heads/main\n');
  writeFileSync(join(folder, 'config'), '[core]\n\tbare = true\n\tfileMode = true\n');
  writeFileSync(join(folder, 'info/attributes'), '* -text -eol -filter -ident -working-tree-encoding !diff\n');
  return folder;
}
