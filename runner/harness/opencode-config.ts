import { join, posix } from 'node:path';
import { attempt } from '../project/attempt.ts';
import { parseDocument } from '../schema/document.ts';
import type { FileContent } from '../schema/files.ts';
import { findNode, itemsOf, type JsonNode, membersOf, toPlain } from '../schema/json-node.ts';
import { findPathFault, normalizePath } from '../schema/safe-path.ts';
import { decodeText } from '../schema/text.ts';
import type { Collector } from './collector.ts';
import { OPENCODE_CONFIGS } from './conventions.ts';

const HARNESS_KEYS = ['instructions', 'agent', 'agents', 'default_agent', 'skills'];

/** OpenCode's rules and agents may be declared in its settings. Adds those keys alone, with the files that they name. */
export function addOpenCodeRules(collector: Collector): void {
  for (const file of collector.add(OPENCODE_CONFIGS.flatMap((path) => collector.find(path)))) {
    collector.files.delete(file.path);
    const document = attempt(collector.diagnostics, () => parseConfig(file, collector.root));
    const members = [...membersOf(document)].filter(([key]) => key !== '$schema');
    const kept = members.filter(([key]) => HARNESS_KEYS.includes(key));
    if (kept.length === 0) continue;
    const text = JSON.stringify(Object.fromEntries(kept.map(([key, node]) => [key, toPlain(node)])), null, 2);
    collector.files.set(file.path, { ...file, content: Buffer.from(`${text}\n`) });
    const dropped = members.flatMap(([key]) => (HARNESS_KEYS.includes(key) ? [] : [`"${key}"`]));
    if (dropped.length > 0) {
      collector.leftOut.push(`${dropped.join(', ')} of ${file.path}: they count only when harness.files lists it`);
    }
    const named = [...text.matchAll(/\{file:([^}]+)\}/g)].map(([, path = '']) =>
      /^[~/]/.test(path) ? path : posix.join(posix.dirname(file.path), path),
    );
    for (const path of [...listTexts(document, ['instructions']), ...listSkillFolders(document), ...named]) {
      if (findPathFault(path) || /^~|:\/\//.test(path)) {
        collector.leftOut.push(`${path}, which ${file.path} names: it is not one of the project's own files`);
      } else collector.add(collector.find(normalizePath(path)));
    }
  }
}

/** The further folders of skills that OpenCode's settings name: a list in version 2, and under `paths` in version 1. */
export function listSkillFolders(document: JsonNode | undefined): string[] {
  return [...listTexts(document, ['skills']), ...listTexts(document, ['skills', 'paths'])];
}

/** The paths and globs in `instructions`, in the settings among these files. */
export function listNamedInstructions(files: FileContent[]): string[] {
  return files
    .filter(({ path }) => OPENCODE_CONFIGS.includes(path))
    .flatMap((file) =>
      listTexts(
        attempt([], () => parseConfig(file)),
        ['instructions'],
      ),
    )
    .map(normalizePath);
}

function listTexts(document: JsonNode | undefined, path: string[]): string[] {
  return itemsOf(findNode(document, path)).flatMap(({ value }) => (typeof value === 'string' ? [value] : []));
}

export function parseConfig({ path, content }: FileContent, root = ''): JsonNode {
  return parseDocument(join(root, path), decodeText(content), { repeats: true });
}
