import { basename, dirname, join } from 'node:path';
import { error, InputError, type Place } from '../schema/diagnostic.ts';
import { readDocument } from '../schema/document.ts';
import { findNode, findText, type JsonNode, locate, membersOf } from '../schema/json-node.ts';
import { isWithin } from '../schema/safe-path.ts';
import { findRealPath, inspect } from './disk.ts';

export const FIRST_PARTY = '@atlante/pack';

const UNREADABLE = 'package-metadata-unreadable';
const VERSION = /^\d+\.\d+\.\d+(-[\w.-]+)?(\+[\w.-]+)?$/;

/** The package.json of a folder, if it has one. */
export function readPackage(folder: string): JsonNode | undefined {
  const file = join(folder, 'package.json');
  if (!inspect(file)) return undefined;
  if (!isWithin(folder, findRealPath(file) ?? file)) {
    const next = 'Put the file itself there.';
    throw new InputError(error('unsafe-path', `${file} is a link that leaves its package.`, { at: { file }, next }));
  }
  return readDocument(file, { unreadable: UNREADABLE, syntax: UNREADABLE });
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
    throw refuse('calls itself by another name', 'name', 'Install it under its own name.');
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
