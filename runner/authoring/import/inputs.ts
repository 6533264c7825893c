import { dirname, join, relative } from 'node:path';
import { findPathFault, isWithin, normalizePath } from '../../common/safe-path.ts';
import { findNode, findText, itemsOf, type JsonNode } from '../../document/json-node.ts';
import type { Source } from './source.ts';

/** A word of a prompt that is a relative path, and no address. */
const PATH = /(?<![\w/:.@~$-])(?:\.\/)?[\w-][\w.-]*(?:\/[\w.-]*[\w-])+(?![\w:(-])/g;

/**
 * Each keeps the path that is written, since the prompt may quote it. One from outside the skill's folder gets its path in
 * the project, which is the last of `folders`. Undefined if one is missing.
 */
export function readInputs(
  source: Source,
  item: JsonNode,
  prompt: string,
  folders: string[],
): Map<string, Buffer> | undefined {
  const files = new Map<string, Buffer>();
  for (const entry of itemsOf(findNode(item, ['files']))) {
    const typed = findText(entry, []) ?? findText(entry, ['path']) ?? findText(entry, ['name']) ?? '';
    const isOutside = typed.startsWith('../');
    const wanted =
      isOutside && !prompt.includes(typed) ? relative(folders.at(-1) ?? '', join(folders[0] ?? '', typed)) : typed;
    const path = findPathFault(wanted) ? '' : normalizePath(wanted);
    const content = findText(entry, ['content']);
    const isAnswer = (folder: string) => (other: string) => join(folder, other) === source.path;
    const found = !path
      ? undefined
      : content === undefined
        ? folders
            .slice(isOutside ? -1 : 0)
            .values()
            .map((folder) => source.readTree(folder, path, isAnswer(folder)))
            .find(({ size }) => size > 0)
        : new Map([[path, Buffer.from(content)]]);
    if (!found) {
      source.refuse(
        `A case needs the file "${typed}", which ${path ? 'is not there' : 'a sandbox cannot hold at that path'}.`,
        'Write its path from the skill\'s folder, without "..".',
        entry.at,
      );
      return undefined;
    }
    for (const [name, bytes] of found) files.set(name, bytes);
  }
  return files;
}

/**
 * The original tool ran in the skill's own repository, where a prompt may name any of the suite's files. Those that it
 * names are put where it says. `folders` are where its paths may start.
 */
export function addNamedFiles(source: Source, prompt: string, files: Map<string, Buffer>, folders: string[]): void {
  const suite = dirname(source.path);
  for (const path of new Set(prompt.match(PATH)?.map(normalizePath))) {
    if (findPathFault(path) || files.keys().some((file) => isWithin(path, file))) continue;
    const isAnswer = (folder: string) => (other: string) =>
      dirname(join(folder, other)) === suite && other.endsWith('.json');
    const places = folders.filter((folder) => isWithin(suite, join(folder, path)) && join(folder, path) !== suite);
    const found = places.map((folder) => source.readTree(folder, path, isAnswer(folder))).find(({ size }) => size > 0);
    for (const [name, bytes] of found ?? []) files.set(name, bytes);
  }
}
