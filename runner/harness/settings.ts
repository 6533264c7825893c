import { readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { collectErrors } from '../common/collect-errors.ts';
import { findPathFault, normalizePath } from '../common/safe-path.ts';
import { decodeText } from '../common/text.ts';
import { findRealPath, inspect } from '../disk/disk.ts';
import { parseDocument } from '../document/document.ts';
import { findNode, itemsOf, type JsonNode, membersOf, toPlain } from '../document/json-node.ts';
import type { SettingsFiles } from '../hosts/definition.ts';
import { findHostFiles } from '../hosts/registry.ts';
import { nameKind } from '../project/host.ts';
import type { Project } from '../project/types.ts';
import type { FileContent } from '../schema/files.ts';
import type { Collector } from './collector.ts';
import { addImports } from './imports.ts';
import { coversPath, findExclusion, findPlace, isForeign, usesDefaults } from './paths.ts';

/** A host's rules and agents may be declared in its settings. Adds those keys alone, with the files that they name. */
export function addDeclared(collector: Collector, settings: SettingsFiles): void {
  for (const file of collector.add(settings.paths.flatMap((path) => collector.find(path)))) {
    collector.files.delete(file.path);
    const document = collectErrors(collector.diagnostics, () => parseSettings(file, collector.root));
    const members = [...membersOf(document)].filter(([key]) => key !== '$schema');
    const kept = members.filter(([key]) => settings.keys.includes(key));
    if (kept.length === 0) continue;
    const text = JSON.stringify(Object.fromEntries(kept.map(([key, node]) => [key, toPlain(node)])), null, 2);
    collector.files.set(file.path, { ...file, content: Buffer.from(`${text}\n`) });
    const dropped = members.flatMap(([key]) => (settings.keys.includes(key) ? [] : [`"${key}"`]));
    if (dropped.length > 0) {
      collector.leftOut.push(`${dropped.join(', ')} of ${file.path}: they are used only when harness.files lists it`);
    }
    const named = [...(settings.reference ? text.matchAll(settings.reference) : [])].map(([, path = '']) =>
      /^[~/]/.test(path) ? path : posix.join(posix.dirname(file.path), path),
    );
    for (const path of [...listTexts(findAll(document, [...settings.instructions, ...settings.skills])), ...named]) {
      if (findPathFault(path) || /^~|:\/\//.test(path)) {
        collector.leftOut.push(`${path}, which ${file.path} names: it is not one of the project's own files`);
      } else {
        const nested = settings.inEachFolder ? collector.find(`**/${normalizePath(path)}`, isForeign) : [];
        const added = collector.add([...collector.find(normalizePath(path)), ...nested]);
        if (settings.imports) addImports(collector, added);
      }
    }
  }
}

/** What the host's settings among these files declare of one kind. */
export function findDeclared(
  files: FileContent[],
  host: string,
  kind: 'instructions' | 'skills' | 'agents',
): JsonNode[] {
  const { settings } = findHostFiles(host);
  if (!settings) return [];
  return files
    .filter(({ path }) => settings.paths.includes(path))
    .flatMap((file) =>
      findAll(
        collectErrors([], () => parseSettings(file)),
        settings[kind],
      ),
    );
}

export function listDeclaredPaths(files: FileContent[], host: string, kind: 'instructions' | 'skills'): string[] {
  return listTexts(findDeclared(files, host, kind)).map(normalizePath);
}

/**
 * Whether today's settings would have the host read a commit's file at a path, though the harness may lack it.
 * A file that they name outright is laid over the commit's, as long as the project has it.
 */
export function createDeclaredTest(project: Project, name: string): (path: string) => boolean {
  const host = nameKind(project, name);
  const { paths = [], inEachFolder } = findHostFiles(host).settings ?? {};
  const isUsed = (path: string): boolean =>
    !findExclusion(project, path) && Boolean(inspect(findRealPath(join(project.root, path)) ?? '')?.isFile());
  const files = (usesDefaults(project) ? paths : [])
    .filter(isUsed)
    .map((path) => ({ path, content: readFileSync(join(project.root, path)), executable: false }));
  const declared = (['instructions', 'skills'] as const)
    .flatMap((kind) => listDeclaredPaths(files, host, kind))
    .filter((path) => !findPathFault(path));
  if (inEachFolder) return (path) => findPlace(path, declared) !== undefined;
  return (path) => declared.some((pattern) => (pattern === path ? !isUsed(path) : coversPath(pattern, path)));
}

function findAll(document: JsonNode | undefined, paths: string[][]): JsonNode[] {
  return paths.flatMap((path) => findNode(document, path) ?? []);
}

function listTexts(lists: JsonNode[]): string[] {
  return lists
    .flatMap((list) => [list, ...itemsOf(list)])
    .flatMap(({ value }) => (typeof value === 'string' ? [value] : []));
}

function parseSettings({ path, content }: FileContent, root = ''): JsonNode {
  return parseDocument(join(root, path), decodeText(content), { repeats: true });
}
