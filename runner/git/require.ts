import { EnvironmentError, error } from '../common/diagnostic.ts';
import { findExecutable } from '../process/executable.ts';

export function requireGit(): void {
  if (findExecutable('git')) return;
  const next = 'Install git, and check that git --version works in this terminal.';
  throw new EnvironmentError(error('git-unavailable', 'git was not found on PATH', { next }));
}
