import { z } from 'zod';
import { checkSchema } from '../checks/registry.ts';
import { collectErrors } from '../common/collect-errors.ts';
import { type Diagnostic, error } from '../common/diagnostic.ts';
import { LIMITS } from '../common/limits.ts';
import { formatNumber, plural } from '../common/units.ts';
import { readDocument } from '../document/document.ts';
import { findNode, itemsOf, type JsonNode } from '../document/json-node.ts';
import { checkNode } from '../document/problems.ts';
import { findDocuments } from './documents.ts';
import type { Project } from './types.ts';

const CODE = 'invalid-checks-file';

const listSchema = z.array(checkSchema);

/** A list has no place for `$schema`, so it may also stand in an object. */
export const checksFileSchema = z.union([
  listSchema,
  z.strictObject({ $schema: z.string().min(1).optional(), checks: listSchema }),
]);

/** The project's `eval.checks`, with each glob replaced by what its files hold. */
export interface SharedChecks {
  /** Each fits `checkSchema`, and knows the file and line where it is written. */
  checks: JsonNode[];
  /** The absolute paths of the files that the globs match. */
  files: string[];
}

/** A file with a mistake gives no checks, and the mistake is added to `diagnostics`. */
export function readSharedChecks({ root, content, settings }: Project, diagnostics: Diagnostic[]): SharedChecks {
  const entries = findNode(settings, ['eval', 'checks']);
  const files = new Set<string>();
  const checks = itemsOf(entries).flatMap((entry) => {
    if (typeof entry.value !== 'string') return entry;
    const unread = findDocuments('checks', { root, glob: entry, content }, diagnostics).filter(
      (file) => !files.has(file),
    );
    for (const file of unread) files.add(file);
    return unread.flatMap((file) => readChecksFile(file, diagnostics));
  });
  if (checks.length <= LIMITS.sharedChecks) return { checks, files: [...files] };
  const message = `eval.checks has ${plural(checks.length, 'check')}, and the limit is ${formatNumber(LIMITS.sharedChecks)}.`;
  diagnostics.push(error(CODE, message, { at: entries?.at, next: 'Move some into the scenarios that need them.' }));
  return { checks: [], files: [...files] };
}

function readChecksFile(file: string, diagnostics: Diagnostic[]): JsonNode[] {
  const document = collectErrors(diagnostics, () => readDocument(file, { unreadable: 'checks-unreadable' }));
  if (!document) return [];
  if (findNode(document, ['type']) || findNode(document, ['task'])) {
    const next = findNode(document, ['type'])
      ? 'Put the check in [ ].'
      : 'Narrow the glob, so that it matches no scenario.';
    diagnostics.push(error(CODE, 'A file of eval.checks must hold a list of checks.', { at: document.at, next }));
    return [];
  }
  const checked = checkNode(checksFileSchema, document, CODE);
  diagnostics.push(...checked.diagnostics);
  return checked.data ? itemsOf(findNode(document, ['checks']) ?? document) : [];
}
