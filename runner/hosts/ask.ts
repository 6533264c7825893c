import { LIMITS } from '../common/limits.ts';
import { type ProcessOptions, type ProcessResult, runProcess } from '../process/run.ts';

/** Runs one of a host's own commands that calls no model, such as `--version`. */
export function askHost(
  argv: string[],
  options: Pick<ProcessOptions, 'cwd' | 'env' | 'signal' | 'confinement' | 'input'>,
): Promise<ProcessResult> {
  return runProcess({ argv, timeoutMs: 120_000, maxOutputBytes: LIMITS.outputBytes, ...options });
}
