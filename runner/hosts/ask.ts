import { LIMITS } from '../common/limits.ts';
import { type Launcher, LOCAL } from '../machine/launcher.ts';
import type { ProcessOptions, ProcessResult } from '../process/run.ts';

/** Runs one of a host's own commands that calls no model, such as `--version`. */
export function askHost(
  argv: string[],
  options: Pick<ProcessOptions, 'cwd' | 'env' | 'signal' | 'input'>,
  launcher: Launcher = LOCAL,
): Promise<ProcessResult> {
  return launcher.run({ argv, timeoutMs: 120_000, maxOutputBytes: LIMITS.outputBytes, ...options });
}
