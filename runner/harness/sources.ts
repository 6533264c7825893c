import { join } from 'node:path';
import { describeCheck } from '../checks/describe.ts';
import { type Diagnostic, warning } from '../common/diagnostic.ts';
import { clip, decodeText, unifyLineEnds } from '../common/text.ts';
import { readSmallFile } from '../hosts/files.ts';
import type { PlacedCheck } from '../project/placed-checks.ts';
import { createLocator, type InstructionFile } from '../rules/coverage.ts';
import { listInstructionFiles } from '../rules/instruction-files.ts';
import type { FileContent } from '../schema/files.ts';

/** The instructions that a project's rules are about, and a warning for each rule whose words the host does not get. */
export function readRuleSources(
  root: string,
  harness: readonly FileContent[],
  checks: PlacedCheck[],
): { files: InstructionFile[]; warnings: Diagnostic[] } {
  const quoted = [...new Set(checks.flatMap(({ check }) => check.source?.file ?? []))];
  const files = listInstructionFiles(harness, quoted);
  const locate = createLocator(files);
  const others = new Map<string, InstructionFile>();
  const warnings = checks.flatMap(({ check, locate: place }) => {
    const { source } = check;
    if (!source || locate(source)) return [];
    const [name, at] = [clip(describeCheck(check), 80), place(['source'])];
    const content = readSmallFile(join(root, source.file));
    const file = content && { path: source.file, text: unifyLineEnds(decodeText(content)) };
    if (file && !files.some(({ path }) => path === file.path) && createLocator([file])(source)) {
      others.set(file.path, file);
      const next = 'Add the file to harness.files, or import it from the instructions.';
      return warning('rule-not-given', `"${name}" quotes ${source.file}, which the host is not given`, { at, next });
    }
    const fault = file ? `its quote is no longer in ${source.file}` : `there is no ${source.file}`;
    const next = 'Quote the words as they are now, or remove the rule.';
    return warning('stale-rule', `"${name}" is stale: ${fault}`, { at, next });
  });
  return { files: [...files, ...others.values()], warnings };
}
