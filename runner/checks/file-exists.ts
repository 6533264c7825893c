import type { CheckOf } from '../schema/check.ts';
import { type CheckContext, type Finding, passIf } from './context.ts';
import { look, readChecked } from './look.ts';

/** A folder counts. A link or a FIFO fails both checks: it is not the file that was asked for, nor its absence. */
export function checkFileExists(
  { type, path }: CheckOf<'file-exists' | 'file-absent'>,
  context: CheckContext,
): Finding {
  const { stats, cause } = look(context.sandbox, path);
  const expectExists = type === 'file-exists';
  const exists = stats !== undefined || cause !== undefined;
  const stored = stats?.isFile() ? readChecked(path, context).evidence.stored : undefined;
  return {
    verdict: passIf(!cause && exists === expectExists),
    evidence: { path, exists, expectExists, cause, stored },
  };
}
