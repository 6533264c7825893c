import { readFileSync } from 'node:fs';
import { parsePatch } from 'diff';
import { type Diagnostic, error } from '../common/diagnostic.ts';
import { ignoreFailure } from '../common/failures.ts';
import { clip, isBinary } from '../common/text.ts';
import type { Scenario } from '../project/types.ts';
import { type FileContent, pickLaid } from '../schema/files.ts';

export const PROSE_PATH = /\.(md|mdx|rst|txt)$|^(docs?|\.github|\.changeset)\//;

/** A shorter line could be in the instructions by chance. */
const TELLING_LENGTH = 12;
const ENOUGH_LINES = 3;

const texts = new WeakMap<FileContent, string>();

/** The statements of code that a patch adds, and that it does not show to have been there. */
export function listNewStatements(patch: string): string[] {
  const files = (ignoreFailure(() => parsePatch(patch)) ?? []).filter(
    ({ newFileName = '' }) => !PROSE_PATH.test(newFileName.slice(2)),
  );
  const lines = files.flatMap(({ hunks }) => hunks.flatMap((hunk) => hunk.lines));
  const old = new Set(lines.flatMap((line) => (line.startsWith('+') ? [] : squeeze(line.slice(1)))));
  const added = lines.flatMap((line) => (line.startsWith('+') ? line.slice(1).trim() : []));
  return [...new Set(added)].filter((line) => line && !/^(\/\/|#|\/?\*)/.test(line) && !old.has(squeeze(line)));
}

/** Code without what a quotation of it may change. */
export function squeeze(code: string): string {
  return code.replace(/[\s;]|[,{]\s*$/g, '').replace(/["`]/g, "'");
}

/** How the harness would give an agent the fix in this patch, if it would. */
export function findFixInHarness(patch: string, files: readonly FileContent[]): string | undefined {
  const old = new Set(patch.match(/(?<=^--- a\/)[^\t\r\n]+/gm));
  const harness = pickLaid(files, (path) => old.has(path));
  const changed = new Set(patch.match(/(?<=^\+\+\+ b\/)[^\t\r\n]+/gm));
  const laid = harness.find(({ path }) => changed.has(path) && !PROSE_PATH.test(path));
  if (laid) return `it lays today's ${laid.path} over the file that is to be fixed`;
  const telling = listNewStatements(patch).filter(
    (line) => squeeze(line).length >= TELLING_LENGTH && !/^(import|from|use) |require\(/.test(line),
  );
  for (const file of telling.length > 0 ? harness : []) {
    const text = texts.get(file) ?? (isBinary(file.content) ? '' : squeeze(file.content.toString()));
    texts.set(file, text);
    const quoted = telling.filter((line) => text.includes(squeeze(line)));
    if (quoted.length >= Math.min(telling.length / 2, Math.max(ENOUGH_LINES, telling.length / 4)))
      return `${file.path} quotes it: ${clip(quoted[0] ?? '', 120)}`;
  }
  return undefined;
}

/** Refuses a task from a past commit whose fix the harness holds, since a trial of it would show nothing. */
export function checkFixesInHarness(scenarios: Scenario[], harness: readonly FileContent[]): Diagnostic[] {
  return scenarios.flatMap(({ name, task, tags, samples, locate }) => {
    const fix =
      typeof task.fixture === 'object' &&
      tags?.includes('commit') &&
      samples.find((sample) => sample.name === 'pass-fix' && sample.kind === 'patch');
    const how = fix && findFixInHarness(readFileSync(fix.path, 'utf8'), harness);
    const next = 'Take the fix out of the harness, or delete the scenario.';
    return how
      ? error('harness-holds-fix', `The harness holds the fix of ${name}: ${how}`, {
          at: locate(['task', 'fixture']),
          next,
        })
      : [];
  });
}
