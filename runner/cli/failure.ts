import { codeOf, error, InputError, messageOf, Refusal } from '../common/diagnostic.ts';
import { findFullFolder, refuseFullDisk } from '../disk/space.ts';
import { printDiagnostics } from './terminal.ts';

const REMEDIES = new Map([
  ['ENOSPC', 'Free some space on that disk, and try again.'],
  ['EDQUOT', 'Free some space on that disk, and try again.'],
  ['EACCES', 'Check the permissions of that path.'],
  ['EPERM', 'Check the permissions of that path.'],
  ['EROFS', 'Choose a folder that can be written to.'],
]);

/** Prints why a command ended early, and returns its exit status: 2 for invalid input, else 3. */
export function reportFailure(thrown: unknown): number {
  if (thrown instanceof Refusal) {
    printDiagnostics(thrown.diagnostics);
    return thrown instanceof InputError ? 2 : 3;
  }
  const full = findFullFolder(thrown);
  if (full) return reportFailure(refuseFullDisk(full));
  if (thrown instanceof Error && 'syscall' in thrown) {
    const next = REMEDIES.get(codeOf(thrown) ?? '') ?? 'Check that path, and try again.';
    printDiagnostics([error('system-error', thrown.message, { next })]);
  } else {
    const detail = (thrown instanceof Error && thrown.stack) || messageOf(thrown);
    printDiagnostics([error('internal-error', detail, { next: 'This is a bug in Trialbook. Please report it.' })]);
  }
  return 3;
}
