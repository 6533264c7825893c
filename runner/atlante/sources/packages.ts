import { basename, dirname, join } from 'node:path';
import { error, InputError, type Place, suggestNear } from '../../common/diagnostic.ts';
import { isWithin } from '../../common/safe-path.ts';
import { findRealPath, inspect } from '../../disk/disk.ts';
import { readDocument } from '../../document/document.ts';
import { findNode, findText, type JsonNode, locate, membersOf } from '../../document/json-node.ts';

export const FIRST_PARTY = '@atlante/pack';

const UNREADABLE = 'package-metadata-unreadable';
const VERSION = /^\d+\.\d+\.\d+(-[\w.-]+)?(\+[\w.-]+)?$/;

/** The package.json of a folder, if it has one. */
export function readPackage(folder: string): JsonNode | undefined {
  const file = join(folder, 'package.json');
  if (!inspect(file)) return undefined;
  if (!isWithin(folder, findRealPath(file) ?? file)) {
    const next = 'Replace the link with the file itself.';
    throw new InputError(error('unsafe-path', `${file} is a link that leaves its package.`, { at: { file }, next }));
  }
  return readDocument(file, { unreadable: UNREADABLE, syntax: UNREADABLE, repeats: true, lenient: true });
}

/** The name and version of the pack whose root preset is `preset`; undefined for a folder that is no pack. */
export function identifyPack(folder: string, preset: JsonNode): { name: string; version: string } | undefined {
  const document = readPackage(folder);
  const name = findText(document, ['name']);
  const isPack = findNode(document, ['atlante', 'format']) ?? findNode(preset, ['eval', 'report']);
  return name && isPack ? { name, version: findText(document, ['version']) ?? '0.0.0' } : undefined;
}

/** Looks as Node does, which covers hoisting by a workspace and the links of pnpm. Returns a real path. */
export function findInstalled(name: string, from: string): string | undefined {
  return listAncestors(from)
    .filter((folder) => basename(folder) !== 'node_modules')
    .map((folder) => findRealPath(join(folder, 'node_modules', name)))
    .find(Boolean);
}

/** The packages that a pack may use, or with `development`, that a project may. */
export function listDependencies(folder: string, development: boolean): string[] {
  const document = readPackage(folder);
  const keys = ['dependencies', 'optionalDependencies', development ? 'devDependencies' : 'peerDependencies'];
  return keys.flatMap((key) => [...membersOf(findNode(document, [key])).keys()]);
}

/** Throws unless one of the folders of `users` depends on `name`, and it was `found`. `own` is for the project. */
export function requireInstalled(
  name: string,
  found: string | undefined,
  users: string[],
  own: boolean,
  at: Place,
): void {
  // A workspace often declares shared tools once, at its root.
  const declaring = own ? users.flatMap(listAncestors) : users;
  if (!declaring.some((folder) => listDependencies(folder, own).includes(name))) {
    const near = suggestNear(name, listDependencies(users[0] ?? '', own));
    const remedy = own ? `Run: npm install --save-dev ${name}` : 'Its author must add it to the dependencies.';
    const next = near ?? `${remedy}${own ? '  (a folder is written as ./path)' : ''}`;
    const message = `The package "${name}" is not a dependency in ${join(users[0] ?? '', 'package.json')}.`;
    throw new InputError(error('package-not-declared', message, { at, next }));
  }
  if (found) return;
  const next = "Install the project's dependencies, for example with: npm install";
  throw new InputError(error('package-not-installed', `The package "${name}" is not installed.`, { at, next }));
}

/** Throws unless `folder` holds the pack `name`, in the one format that there is. */
export function requirePack(folder: string, name: string, at: Place): void {
  const document = readPackage(folder);
  const refuse = (fault: string, key: string, next: string): InputError => {
    const { line } = document ? locate(document, [key]) : { line: undefined };
    const file = `${join(folder, 'package.json')}${line ? `:${line}` : ''}`;
    return new InputError(error(UNREADABLE, `"${name}" ${fault} (${file}).`, { at, next }));
  };
  if (!document) throw refuse('has no package.json', '', 'Install it again.');
  if (findText(document, ['name']) !== name) {
    throw refuse('has a different name in its package.json', 'name', 'Install it under its own name.');
  }
  if (!VERSION.test(findText(document, ['version']) ?? '')) {
    throw refuse('has no version such as 1.0.0', 'version', 'Its author must give it one.');
  }
  if (findNode(document, ['atlante', 'format'])?.value !== 1) {
    throw refuse('is not a pack of format 1', 'atlante', 'A pack has "atlante": { "format": 1 } in its package.json.');
  }
}

/** `folder`, then each folder above it. */
export function listAncestors(folder: string): string[] {
  return folder === dirname(folder) ? [folder] : [folder, ...listAncestors(dirname(folder))];
}
